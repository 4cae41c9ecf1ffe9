package spans

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// Class says how a track's time counts.
type Class uint8

// The classes.
const (
	Work Class = iota
	Waiting
	Overhead
	Idle
	classes
)

// Tracks past these limits are forgotten whenever nothing is open on them, since
// goroutines signal no exit.
const maxTracks, maxGoroutines = 4096, 256

// Process is a process that has been heard from.
type Process struct {
	*stream.Process
	Index       int
	first, last time.Duration
}

// Track is a thread, a goroutine or a lane of a device.
type Track struct {
	stream.Track
	// Last is the open span that began last, unless that is in the background.
	Last    *Span
	updated time.Duration
	spent   [2 * classes]time.Duration // inside the selection, then outside it

	Of *Process
	// Index passes to another track when this one is forgotten, unless it is Kept.
	Index int
	Kept  bool
	First time.Duration
	// UnitEnded is when its last region, kernel or task ended, or negative.
	UnitEnded time.Duration

	bare      Class // where the time outside any span goes in spent
	selected  bool
	unindexed bool
	name      string
}

// Advance gives the time since the last event to the span that began last. So
// self times add up to the time covered, even where spans do not nest.
func (k *Track) Advance(now time.Duration) {
	if passed := now - k.updated; passed > 0 {
		bin := k.bare
		if s := k.Last; s != nil {
			s.Self, bin = s.Self+passed, s.bin
		}
		k.spent[bin%(2*classes)] += passed
		k.updated = now
	}
}

// Stall advances to the end of a wait for the recorder. That stays in the self time
// of its span, but is no work of the program's, and must not look like imbalance.
func (k *Track) Stall(now, length time.Duration) {
	k.Advance(now - length)
	if stalled := now - k.updated; stalled > 0 {
		bin := k.bare
		if k.Last != nil {
			bin = k.Last.bin
		}
		k.Advance(now)
		k.spent[bin] -= stalled
		k.spent[bin-bin%classes+Waiting] += stalled
	}
}

// Latest returns the time of the last advance.
func (k *Track) Latest() time.Duration { return k.updated }

// Spent returns the time of a class, up to the last advance.
func (k *Track) Spent(c Class) time.Duration { return k.spent[c] + k.spent[classes+c] }

// SpentInSelection is like Spent, within the selected spans.
func (k *Track) SpentInSelection(c Class) time.Duration { return k.spent[c] }

// Busy returns the time in which it was neither waiting nor idle.
func (k *Track) Busy() time.Duration { return k.Spent(Work) + k.Spent(Overhead) }

// Name returns what the track is called.
func (k *Track) Name() string {
	switch k.Kind {
	case stream.GoroutineTrack:
		return fmt.Sprint("goroutine ", k.ID)
	case stream.DeviceTrack:
		return fmt.Sprint("device track ", k.ID)
	default:
		return fmt.Sprint(cmp.Or(k.name, "thread"), " ", k.ID)
	}
}

// Process returns what is known of a process.
func (t *Table) Process(id *stream.Process) *Process {
	if t.recent != nil && t.recent.Process == id {
		return t.recent.Of
	}
	if t.byProcess[id] == nil {
		t.byProcess[id] = &Process{Process: id, Index: len(t.Processes), first: t.Now, last: t.Now}
		t.Processes = append(t.Processes, t.byProcess[id])
	}
	return t.byProcess[id]
}

// Find returns a track, or nil if it is not known.
func (t *Table) Find(id stream.Track) *Track {
	slot := &t.nearby[id.ID%uint64(len(t.nearby))]
	if k := *slot; k == nil || k.ID != id.ID || k.Process != id.Process || k.Kind != id.Kind {
		*slot = t.tracks[id]
	}
	return *slot
}

func (t *Table) newTrack(id stream.Track) *Track {
	k := &Track{Index: t.trackIndexes}
	if last := len(t.spareTracks) - 1; last >= 0 {
		k, t.spareTracks = t.spareTracks[last], t.spareTracks[:last]
	} else {
		t.trackIndexes++
	}
	*k = Track{
		Track: id, Of: t.Process(id.Process), Index: k.Index, unindexed: k.unindexed,
		First: t.Now, updated: t.Now, UnitEnded: -1, bare: Idle,
		Kept: len(t.Kept) < maxTracks && (id.Kind != stream.GoroutineTrack || t.goroutines < maxGoroutines),
	}
	// Between its spans a thread runs the program's own code, as the first one has
	// since the start. Of a goroutine nothing is known.
	if id.Kind == stream.ThreadTrack {
		if k.bare = Work; len(t.Kept) == 0 && !t.Resumed {
			k.updated = t.from
		}
	}
	if !t.root.selected {
		k.bare += classes
	}
	if k.Kept {
		if t.Kept = append(t.Kept, k); id.Kind == stream.GoroutineTrack {
			t.goroutines++
		}
	}
	t.tracks[id] = k
	return k
}

func (t *Table) forget(k *Track) {
	for bin, spent := range k.spent {
		t.others[bin] += spent
	}
	k.Of.last = max(k.Of.last, k.updated)
	delete(t.tracks, k.Track)
	t.nearby[k.ID%uint64(len(t.nearby))], t.spareTracks = nil, append(t.spareTracks, k)
}

// Tracks yields the tracks that are known, in any order.
func (t *Table) Tracks() iter.Seq[*Track] { return maps.Values(t.tracks) }

// Forgetful reports whether there have been more tracks than are kept.
func (t *Table) Forgetful() bool { return t.trackIndexes > len(t.Kept) }

// Shown returns the kept tracks that ran a selected span, by process and number.
func (t *Table) Shown() []*Track {
	shown := slices.DeleteFunc(slices.Clone(t.Kept), func(k *Track) bool { return !k.selected })
	slices.SortFunc(shown, func(a, b *Track) int { return cmp.Or(cmp.Compare(a.Of.Index, b.Of.Index), cmp.Compare(a.ID, b.ID)) })
	return shown
}

// Threads splits a window of the given length for each track.
func (t *Table) Threads(window time.Duration) []model.Thread {
	all := []model.Thread{}
	for _, k := range t.Shown() {
		thread := model.Thread{
			PID: k.Process.PID, Track: k.ID, Name: k.Name(), Work: k.spent[Work], Wait: k.spent[Waiting], Overhead: k.spent[Overhead],
		}
		if thread.Idle = window - thread.Work - thread.Wait - thread.Overhead; !t.root.selected {
			thread.Idle, thread.Elsewhere = k.spent[Idle], thread.Idle-k.spent[Idle]
		}
		all = append(all, thread)
	}
	if o := t.others; o[Work]+o[Waiting]+o[Overhead] > 0 {
		all = append(all, model.Thread{Name: "all other tracks", Others: true, Work: o[Work], Wait: o[Waiting], Overhead: o[Overhead]})
	}
	return all
}

// Overlap returns how much of a window is left without the gaps between processes, as
// between runs in separate files; and how many ran at a time in that, on average and at least 1.
func (t *Table) Overlap(window time.Duration) (active time.Duration, processes float64) {
	last := make([]time.Duration, len(t.Processes))
	for _, k := range t.tracks {
		last[k.Of.Index] = max(last[k.Of.Index], k.updated)
	}
	var lives, reached time.Duration
	for i, p := range t.Processes {
		if i > 0 && p.first > reached {
			window -= p.first - reached
		}
		end := max(p.last, last[i])
		lives, reached = lives+end-p.first, max(reached, end)
	}
	return window, max(1, float64(lives)/float64(max(window, 1)))
}
