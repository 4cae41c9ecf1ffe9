package spans

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// Tracks past these limits of a process are forgotten whenever nothing is open on them,
// and their times are added up.
const maxTracks, maxGoroutines = 4096, 256

type tracks struct {
	byIndex    []track
	kept       []*Track          // in order of first appearance
	goroutines int               // of those
	start      time.Duration     // of the first of those
	names      map[uint64]string // that the program gave its threads, by their IDs
	devices    map[uint64]string // by their numbers

	// These are of the tracks that have been forgotten.
	spentByOthers [traits.Uses]time.Duration
	lastOfOthers  time.Duration
}

type track struct {
	first time.Duration
	name  string
}

func (t *Table) addTrack(k *Track) {
	t.HasGoroutines = t.HasGoroutines || k.Kind == stream.GoroutineTrack
	all := &t.tracks
	if k.Index == len(all.byIndex) {
		all.byIndex = append(all.byIndex, track{})
	}
	all.byIndex[k.Index] = track{first: t.Now}

	// Between its spans a thread runs the program's own code, as the first one has
	// since the start. Of a goroutine nothing is known.
	gaps, since := traits.Idle, t.Now
	if k.Kind == stream.ThreadTrack {
		gaps = traits.Work
	}
	if len(all.kept) == 0 {
		if k.Kind == stream.ThreadTrack && !t.Resumed {
			since = min(all.start, t.Now)
		}
		all.start = since
	}
	k.CountGapsAs(gaps, !t.Rows.Narrowed(), since)

	isGoroutine := k.Kind == stream.GoroutineTrack
	if len(all.kept) == maxTracks || isGoroutine && all.goroutines == maxGoroutines {
		return
	}
	k.Kept = true
	all.kept = append(all.kept, k)
	if isGoroutine {
		all.goroutines++
	}
}

func (all *tracks) forget(k *Track) {
	for use := range traits.Uses {
		all.spentByOthers[use] += k.SpentInSelection(use)
	}
	all.lastOfOthers = max(all.lastOfOthers, k.Latest())
}

// First returns the time of a track's first span.
func (t *Table) First(k *Track) time.Duration { return t.tracks.byIndex[k.Index].first }

// Startup returns for how long a track is taken to have run before its first span.
func (t *Table) Startup(k *Track) time.Duration {
	if k != t.tracks.kept[0] {
		return 0
	}
	return t.First(k) - t.tracks.start
}

// SetName takes the name that the program gave a thread, which may have had no span yet.
func (t *Table) SetName(thread stream.Track, name string) {
	all := &t.tracks
	if all.names == nil {
		all.names = make(map[uint64]string)
	}
	if _, isNamed := all.names[thread.ID]; isNamed || len(all.names) < maxTracks {
		all.names[thread.ID] = name
	}
}

// Name returns what a track is called.
func (t *Table) Name(k *Track) string { return t.nameOf(k.Track, t.tracks.byIndex[k.Index].name) }

// NameOf is Name for a track that may have been forgotten.
func (t *Table) NameOf(id stream.Track) string {
	if k := t.Find(id); k != nil {
		return t.Name(k)
	}
	return t.nameOf(id, "")
}

// nameOf takes what the runtime calls a thread, or "".
func (t *Table) nameOf(k stream.Track, announced string) string {
	switch k.Kind {
	case stream.GoroutineTrack:
		return fmt.Sprint("goroutine ", k.ID)
	case stream.DeviceTrack:
		return cmp.Or(t.deviceName(k.ID), numberedDevice(k.ID))
	default:
		return fmt.Sprint(cmp.Or(t.tracks.names[k.ID], announced, "thread"), " ", k.ID)
	}
}

// HasForgotten reports whether there have been more tracks than are kept.
func (t *Table) HasForgotten() bool { return len(t.tracks.byIndex) > len(t.tracks.kept) }

// Shown returns the kept tracks that ran a selected span, by number.
func (t *Table) Shown() []*Track {
	shown := slices.DeleteFunc(slices.Clone(t.tracks.kept), func(k *Track) bool { return !k.Shown })
	slices.SortStableFunc(shown, func(a, b *Track) int { return cmp.Compare(a.ID, b.ID) })
	return shown
}

// Threads returns what each shown track spent in the selection, and what those that were forgotten did.
func (t *Table) Threads() (shown []model.Thread, others model.Thread) {
	for _, k := range t.Shown() {
		thread := model.Thread{
			PID: t.Process.PID, Rank: words.Rank(t.Process), Host: t.Process.Host, Track: k.ID, Name: t.Name(k),
			Work: k.SpentInSelection(traits.Work), Wait: k.SpentInSelection(traits.Waiting),
			Overhead: k.SpentInSelection(traits.Overhead), Idle: k.SpentInSelection(traits.Idle),
		}
		if k.Kind == stream.DeviceTrack {
			thread.Name, thread.Device = numberedDevice(k.ID), t.deviceName(k.ID)
		}
		shown = append(shown, thread)
	}
	spent := t.tracks.spentByOthers
	return shown, model.Thread{Work: spent[traits.Work], Wait: spent[traits.Waiting], Overhead: spent[traits.Overhead]}
}

// Life is the time from a process's start to its last span.
type Life struct{ First, Last time.Duration }

// Life returns false if the process has had no span.
func (t *Table) Life() (life Life, hasSpans bool) {
	if len(t.tracks.kept) == 0 {
		return Life{}, false
	}
	life.First = t.tracks.start
	life.Last = max(life.First, t.tracks.lastOfOthers)
	for k := range t.Tracks() {
		life.Last = max(life.Last, k.Latest())
	}
	return life, true
}
