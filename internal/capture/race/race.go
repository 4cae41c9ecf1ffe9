// Package race keeps recording out of sight of the race detector.
//
// The detector takes two accesses to be ordered if any synchronisation lies between them, whoever
// made it. A ring that two goroutines write in turn would order all that they do, and so hide the
// program's own races. So a goroutine that records publishes nothing that the detector can see:
//
//  1. Its atomic stores, locks and sends are between [Hide] and [Show].
//  2. The memory that those guard is touched only in functions marked go:norace, and
//     not through copy, append or a map, which the runtime reports on their behalf.
//  3. Memory that it allocates for others is the exception, since the detector takes allocating
//     for a write. That is published in the open, and where possible before recording starts.
package race

import "sync"

// HiddenMutex is a mutex that orders nothing for the detector.
type HiddenMutex struct{ mu sync.Mutex }

// Lock locks m.
func (m *HiddenMutex) Lock() {
	Hide()
	m.mu.Lock()
	Show()
}

// Unlock unlocks m.
func (m *HiddenMutex) Unlock() {
	Hide()
	m.mu.Unlock()
	Show()
}
