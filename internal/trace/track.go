package trace

import (
	"time"

	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

// Track is a thread, a goroutine or a lane of a device.
type Track[T any] struct {
	stream.Track
	// Last is the open span that began last, unless that is in the background.
	Last *Span[T]
	// Index is small and unique. It passes to another track when this one is forgotten.
	Index int
	// Kept, if the reader sets it, keeps the track from being forgotten when nothing is open on it.
	Kept bool
	// Shown is for the reader to set, once the track has run a selected span.
	Shown bool
	// InCalls, if the reader adds to it, is the time in calls of a library that passes messages.
	// BusyInCalls is the part of that which was not waiting.
	InCalls, BusyInCalls time.Duration
	// Queued, if the reader adds to it, is the time outside those in which it waited for a CPU.
	// QueuedBusy is the part that interrupted its work or a runtime's overhead, and QueuedWork its work.
	Queued, QueuedBusy, QueuedWork time.Duration

	unindexed bool // it may have spans that are not in the index
	bare      bin  // of the time outside any span
	updated   time.Duration
	spent     [bins]time.Duration
}

// bin is a use of time, inside the selection or outside it.
type bin uint8

const bins = 2 * bin(traits.Uses)

func binOf(use traits.Use, selected bool) bin {
	if selected {
		return bin(use)
	}
	return bin(use + traits.Uses)
}

func (b bin) use() traits.Use { return traits.Use(b) % traits.Uses }
func (b bin) selected() bool  { return b < bin(traits.Uses) }

// CountGapsAs says how the time outside any span counts, from a moment on that has no span yet.
func (k *Track[T]) CountGapsAs(use traits.Use, selected bool, since time.Duration) {
	k.bare = binOf(use, selected)
	k.updated = since
}

// Advance gives the time since the last event to the span that began last. So self
// times add up to the time covered, even where spans do not nest.
func (k *Track[T]) Advance(now time.Duration) {
	passed := now - k.updated
	if passed <= 0 {
		return
	}
	into := k.bare
	if s := k.Last; s != nil {
		s.Self += passed
		into = s.bin
	}
	k.spent[into%bins] += passed
	k.updated = now
}

// Stall advances to the end of a wait for the recorder. That stays in the self time of
// its span, but is no work of the program's, and must not look like imbalance.
func (k *Track[T]) Stall(now, length time.Duration) {
	k.Advance(now - length)
	stalled := now - k.updated
	if stalled <= 0 {
		return
	}
	from := k.bare
	if k.Last != nil {
		from = k.Last.bin
	}
	k.Advance(now)
	k.spent[from] -= stalled
	k.spent[binOf(traits.Waiting, from.selected())] += stalled
}

// LastEndedBy returns the last span of k if that is its end, or else nil. k may be nil.
func (k *Track[T]) LastEndedBy(end *stream.Point, id uint64) *Span[T] {
	if k != nil {
		if s := k.Last; s != nil && s.end == end && s.ID == id {
			return s
		}
	}
	return nil
}

// Latest returns the time of the last advance.
func (k *Track[T]) Latest() time.Duration { return k.updated }

// Spent returns the time of one use, up to the last advance.
func (k *Track[T]) Spent(use traits.Use) time.Duration {
	return k.spent[use] + k.spent[use+traits.Uses]
}

// SpentInSelection is like Spent, within the selected spans.
func (k *Track[T]) SpentInSelection(use traits.Use) time.Duration { return k.spent[use] }

// Busy returns the time in which it was not waiting, idle, in calls or queued.
func (k *Track[T]) Busy() time.Duration {
	return k.Spent(traits.Work) + k.Spent(traits.Overhead) - k.BusyInCalls - k.QueuedBusy
}

// isInTeamRuntime reports whether a span of a runtime that has teams is open, other than in the background.
func (k *Track[T]) isInTeamRuntime() bool {
	for s := k.Last; s != nil && !s.Class.Background; s = s.Before {
		if s.Class.HasTeams {
			return true
		}
	}
	return false
}

// insert puts s between two neighbours, either of which may be nil.
func (k *Track[T]) insert(s, before, after *Span[T]) {
	s.Before, s.after = before, after
	if before != nil {
		before.after = s
	}
	if after != nil {
		after.Before = s
	} else {
		k.Last = s
	}
}

func (k *Track[T]) unlink(s *Span[T]) {
	if s.Before != nil {
		s.Before.after = s.after
	}
	if s.after != nil {
		s.after.Before = s.Before
	} else {
		k.Last = s.Before
	}
}
