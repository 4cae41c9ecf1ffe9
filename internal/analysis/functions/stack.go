package functions

import (
	"slices"

	"github.com/weft/weft/internal/analysis/functions/code"
	"github.com/weft/weft/payload"
)

// mostPlaces bounds the cache of a collector.
const mostPlaces = 1 << 16

// mostStartFrames is how many may come before the last that starts a process. Stripped ones have no names.
const mostStartFrames = 3

// stack is that of the sample in hand, from the outermost frame in.
type stack struct {
	frames    []frame
	lacksRoot bool
}

type frame struct {
	*line
	isInlined bool
}

func (f frame) owner() code.Owner { return f.function.class.Owner }

func (c *Collector) read(innermost *payload.Frame, lacksRoot bool) stack {
	frames := c.frames[:0]
	for f := innermost; f != nil; f = f.Caller {
		frames = append(frames, frame{c.lineOf(f.Place), f.Inlined})
	}
	slices.Reverse(frames)
	c.frames = frames
	if !lacksRoot {
		frames = withoutStart(frames)
	}
	return stack{frames, lacksRoot}
}

func (c *Collector) lineOf(place *payload.Interned) *line {
	if known := c.places[place]; known != nil {
		return known
	}
	if len(c.places) == mostPlaces {
		clear(c.places)
	}
	c.places[place] = c.profile.lineAt(place.Payload())
	return c.places[place]
}

// withoutStart leaves out what only starts a process or a thread. It keeps the innermost frame.
func withoutStart(frames []frame) []frame {
	callers := frames[:len(frames)-1]
	first := 0
	for i, f := range callers[:min(len(callers), mostStartFrames)] {
		if f.function.class.Starts {
			first = i + 1
		}
	}
	past := slices.IndexFunc(frames[first:], func(f frame) bool { return f.owner() != code.System })
	return frames[first+max(past, 0):]
}

func (s stack) innermost() frame { return s.frames[len(s.frames)-1] }

// body returns how many frames there are before those of the runtimes and the system that it ends with.
func (s stack) body() int {
	end := len(s.frames)
	for end > 0 && (s.frames[end-1].owner() == code.Threading || s.frames[end-1].owner() == code.System) {
		end--
	}
	return end
}

// upTo returns the frames before an index.
func (s stack) upTo(end int) stack { return stack{s.frames[:end], s.lacksRoot} }

// pastRuntime returns the frames that a runtime has last called, or all if it has called none.
func (s stack) pastRuntime() stack {
	for i := s.body() - 1; i >= 0; i-- {
		if s.frames[i].owner() == code.Threading {
			return stack{frames: s.frames[i+1:]}
		}
	}
	return s
}

// beforeFork returns the frames that led to the innermost fork. One fork may have several frames, of a probe and of its runtime.
func (s stack) beforeFork() (_ stack, hasFork bool) {
	for i, f := range slices.Backward(s.frames) {
		if f.function.class.Forks {
			return s.upTo(s.upTo(i).body()), true
		}
	}
	return stack{}, false
}

// library returns the index of the outermost frame that passes messages, or -1.
func (s stack) library() int {
	return slices.IndexFunc(s.frames, func(f frame) bool { return f.owner() == code.Messaging })
}

// shown yields the frames but for those of a runtime that has only called on to the program.
func (s stack) shown(yield func(frame) bool) {
	body := s.body()
	for i, f := range s.frames {
		isPassage := i < body && f.owner() == code.Threading
		if !isPassage && !yield(f) {
			return
		}
	}
}

func (s stack) has(owner code.Owner) bool {
	return slices.ContainsFunc(s.frames, func(f frame) bool { return f.owner() == owner })
}

// own returns the line that a finding names: that of the innermost of the program's own functions.
// A name says more than an offset, even if it is only that of the way into a library.
func (s stack) own() *line {
	for _, f := range slices.Backward(s.frames) {
		if f.function.isNamed(code.Program) {
			return f.line
		}
	}
	for _, f := range s.frames {
		if f.function.isNamed(code.Library) {
			return f.line
		}
	}
	for _, f := range slices.Backward(s.frames) {
		if f.owner() == code.Program {
			return f.line
		}
	}
	return s.innermost().line
}

// waitedIn returns the function that best says what a thread waited for.
func (s stack) waitedIn() *function {
	if i := s.library(); i >= 0 {
		return s.frames[i].function
	}
	for _, f := range slices.Backward(s.frames) {
		if !f.isInlined && f.owner() != code.System {
			return f.function
		}
	}
	return s.innermost().function
}

// isProbeAtWork reports whether a sample is of weft's own code, which does not spin even if it runs inside a wait.
func (s stack) isProbeAtWork() bool {
	for _, f := range slices.Backward(s.frames) {
		if class := f.function.class; class.Waits || class.Owner != code.System {
			return class.IsProbe && !class.Waits
		}
	}
	return false
}

// pathOf may add some stand-ins as the innermost functions.
func (c *Collector) pathOf(s stack, standIns ...identity) *path {
	functions := c.functions[:0]
	if s.lacksRoot {
		functions = append(functions, c.profile.standIn(unknownCallers))
	}
	for f := range s.shown {
		functions = append(functions, f.function)
	}
	for _, id := range standIns {
		functions = append(functions, c.profile.standIn(id))
	}
	c.functions = functions
	return c.profile.pathOf(functions)
}
