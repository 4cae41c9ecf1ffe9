package traits

import (
	"maps"
	"slices"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// Marks says how a program marks moments of its own through a runtime.
type Marks struct {
	// Named are the kinds of signal that the program names. The runtime's other signals are no marks.
	Named []stream.Kind
	// Numbered is nil unless the program can mark a moment with a number.
	Numbered *NumberedMarks
}

// NumberedMarks are the calls of a function that takes a command.
type NumberedMarks struct {
	Function string
	Kind     stream.Kind
	Key      metadata.Key // holds the command
	// First is the least command that has no other effect.
	First uint64
	// WhyMissing tells the user how a mark may fail to reach the trace.
	WhyMissing string
}

// CanMark reports whether a signal of a kind is a mark that the program named.
func (r *Runtime) CanMark(kind stream.Kind) bool {
	if r.Kinds[kind].InstantRole.IsFromOutside() {
		return false
	}
	return r.Marks == nil || slices.Contains(r.Marks.Named, kind)
}

// OfNumberedMarks returns the first stream, by name, that has numbered marks, or nil if none has.
func OfNumberedMarks() (streamName string, _ *NumberedMarks) {
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		if marks := declared[name].Marks; marks != nil && marks.Numbered != nil {
			return name, marks.Numbered
		}
	}
	return "", nil
}
