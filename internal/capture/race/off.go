//go:build !race

package race

// Enabled says whether the program has the detector.
const Enabled = false

// Hide does nothing without the detector.
func Hide() {}

// Show does nothing without the detector.
func Show() {}
