// Package shortcut lets package xpti take two paths through package stream that are no part of its API.
// Each does what a few exported calls would, and the benchmark that it names shows what that saves.
package shortcut

// Paths has stream's own types as its parameters, since this package cannot import them.
type Paths[Stream, Origin, Point any] struct {
	// NotifyEvent notifies the point of s for o, with the instance as the only attribute. See stream's BenchmarkNotifyEvent.
	NotifyEvent func(s *Stream, o Origin, id, instance, parent uint64)
	// Begin notifies p with a new ID, which it returns. See goprobe's BenchmarkSpanByExportedCalls.
	Begin func(p *Point) uint64
}

// OfStream is a Paths. Package stream sets it as it is initialised.
var OfStream any
