package code

import (
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/samples"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// State is what a thread that was on a CPU was doing.
type State uint8

// The states, and how many there are.
const (
	Working  State = iota
	Spinning       // waiting for a lock, for other threads or for work
	InCall         // of a library that passes messages, or on a thread of that library's
	States
)

// mostClasses bounds a judge's memory.
const mostClasses = 1 << 16

// Judge remembers the classes of places. The zero value is ready, and is not safe for concurrent use.
type Judge struct{ classes map[*payload.Interned]Class }

// Class is [Classify].
func (j *Judge) Class(place *payload.Interned) Class {
	class, isKnown := j.classes[place]
	if isKnown {
		return class
	}
	if j.classes == nil || len(j.classes) == mostClasses {
		j.classes = make(map[*payload.Interned]Class)
	}
	class = Classify(place.Payload())
	j.classes[place] = class
	return class
}

// SpanOf returns the innermost span that is open on the thread of a sample, or nil. It passes over
// what does not say what the thread is doing: a pause, and polls, whose end is notified late.
func SpanOf(table *spans.Table, sample *stream.Occurrence) *spans.Span {
	track, exists := samples.ThreadTrack(sample)
	if !exists {
		return nil
	}
	k := table.Find(track)
	if k == nil {
		return nil
	}
	s := k.Last
	for s != nil && (s.Class.Declared.Polls || s.Class.Role == traits.Paused) {
		s = s.Before
	}
	return s
}

// State judges a sample by its stack and by what [SpanOf] says. Either may be nil.
func (j *Judge) State(stack *payload.Frame, in *spans.Span) State {
	switch {
	case in != nil && in.Class.Role.IsLibraryCall(), j.passesMessages(stack):
		return InCall
	case in != nil && (in.Use() == traits.Waiting || in.Class.Use == traits.Idle):
		return Spinning
	case j.spins(stack, in != nil && !in.Class.Background && in.Use() == traits.Work):
		return Spinning
	default:
		return Working
	}
}

func (j *Judge) passesMessages(stack *payload.Frame) bool {
	for f := stack; f != nil; f = f.Caller {
		if j.Class(f.Place).Owner == Messaging {
			return true
		}
	}
	return false
}

// spins looks outwards as far as the first function that is neither the system's nor a runtime's.
// A runtime's code that has no name is taken to wait, unless a span says that the thread has work.
func (j *Judge) spins(stack *payload.Frame, hasWork bool) bool {
	for f := stack; f != nil; f = f.Caller {
		switch class := j.Class(f.Place); {
		case class.Waits, class.Owner == Threading && !hasWork && !class.IsProbe:
			return true
		case class.Owner != System && class.Owner != Threading && !f.Inlined:
			return class.pool != nil && j.isThreadLoop(f)
		}
	}
	return false
}

// PoolOf returns the library that started the thread of a stack, or nil. The stack may be nil.
func (j *Judge) PoolOf(stack *payload.Frame) *Pool {
	var outermost Class
	var reachesSystem bool
	for f := stack; f != nil; f = f.Caller {
		class := j.Class(f.Place)
		reachesSystem = class.Owner == System
		if !reachesSystem {
			outermost = class
		}
	}
	if !reachesSystem { // the program may have called it
		return nil
	}
	return outermost.pool
}

// isThreadLoop reports whether a frame is that of a thread's own function, in code without symbols.
func (j *Judge) isThreadLoop(f *payload.Frame) bool {
	hasName := f.Place.Payload().Address == 0
	return !hasName && f.Caller != nil && j.Class(f.Caller.Place).Owner == System
}
