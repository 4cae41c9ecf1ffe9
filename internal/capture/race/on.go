//go:build race

package race

import "runtime"

// Enabled says whether the program has the detector.
const Enabled = true

// Hide has the detector ignore the calling goroutine's synchronisation until Show.
func Hide() { runtime.RaceDisable() }

// Show undoes Hide.
func Show() { runtime.RaceEnable() }
