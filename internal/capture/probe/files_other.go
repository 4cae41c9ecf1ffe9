//go:build !linux

package probe

import (
	"io/fs"
	"os"
)

// Only Linux records programs, so nothing is loaded from a cache elsewhere.

func lockFile(*os.File)                   {}
func isNoexec(string) bool                { return false }
func isOurs(fs.FileInfo) bool             { return false }
func haveSameOwner(_, _ fs.FileInfo) bool { return false }
func isSystems(fs.FileInfo) bool          { return false }
func othersCanWrite(fs.FileInfo) bool     { return true }
