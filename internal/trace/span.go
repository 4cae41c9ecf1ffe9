package trace

import (
	"time"

	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// Span is valid from its begin until it is removed. It is then used again.
type Span[T any] struct {
	Class *traits.Class
	Track *Track[T]
	// Before is the open span beneath it on its track, or nil.
	Before *Span[T]
	after  *Span[T]
	end    *stream.Point

	ID, Parent uint64
	// Begin is held within the window. Self is the time for which it has been the last on its track.
	Begin, Self time.Duration
	// Depth is how many spans it is inside, or -1 in the background.
	Depth int32
	bin   bin

	// Truncated says that the trace or the window lacks its begin or its end.
	Truncated bool
	// BeginMissing says that the trace lacks its begin, which was at some earlier time.
	BeginMissing bool
	// Outside says that none of it is in the window. It is final once the span has ended.
	Outside bool

	// Apart says that it is of an instrumented stream, and names a parent other than the span that it began inside.
	Apart bool

	// isCovered says that such a span began right above it. notOwn is the time that others had taken from it by then.
	isCovered bool
	notOwn    time.Duration

	indexed  bool
	shadowed *Span[T] // an earlier one with the same key

	// Data is the reader's own. At a begin it is as some earlier span left it.
	Data T
}

// Outer returns the open span that s is inside, or nil. Those in the background do not count.
func (s *Span[T]) Outer() *Span[T] {
	if s.Depth < 0 || s.Before == nil || s.Before.Class.Background || s.IsOutermost() {
		return nil
	}
	return s.Before
}

// IsOutermost reports whether s began before the trace, and so before all that is open on its track.
func (s *Span[T]) IsOutermost() bool { return s.BeginMissing && s.Class.Role == traits.InitialTask }

// Use returns how its self time counts. At first that is as its class says.
func (s *Span[T]) Use() traits.Use { return s.bin.use() }

// Selected reports whether its self time counts as inside the selection. At first it does.
func (s *Span[T]) Selected() bool { return s.bin.selected() }

// CountAs changes how its self time counts from now on.
func (s *Span[T]) CountAs(use traits.Use, selected bool) { s.bin = binOf(use, selected) }

// MergeAttrs returns the attributes of a begin, with those of its end in their place or after them.
// It may change begin.
func MergeAttrs(begin, end metadata.Set) metadata.Set {
	for _, attr := range end {
		i := len(begin) - 1 // of two with one key, the last counts
		for i >= 0 && begin[i].Key != attr.Key {
			i--
		}
		if i >= 0 {
			begin[i] = attr
		} else {
			begin = append(begin, attr)
		}
	}
	return begin
}
