//go:build !linux

package probe

import "os"

// lockFile does nothing where no program is recorded.
func lockFile(*os.File) {}
