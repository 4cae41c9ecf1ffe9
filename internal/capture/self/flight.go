package self

// Invariants of a Flight:
//
//  1. mu guards the fields after it. The recorder's writing goroutine takes it, and so does a
//     snapshot, but never a goroutine that records, and nobody waits for anything while holding it.
//  2. kept has consecutive generations, and open the spans that were open where the first of them begins.
//  3. The bytes of a generation never change, so snapshots share them.

import (
	"bytes"
	"sync"
	"time"

	"github.com/weft/weft/internal/capture/recorder"
	"github.com/weft/weft/internal/capture/ring"
	"github.com/weft/weft/internal/format/tracefile"
	"github.com/weft/weft/stream"
)

// Flight keeps the end of a recording in memory.
type Flight struct {
	recording *Recording
	last      time.Duration
	maxSize   int64
	header    bytes.Buffer // written before the first generation

	mu       sync.Mutex
	kept     []recorder.Sealed
	size     int64
	evicted  evicted
	open     openSpans
	hasEnded bool // so the last generation, which ends a file, is in no snapshot
}

// evicted sums up the generations that are no longer kept.
type evicted struct {
	generations uint32
	events      uint64
	until       time.Duration
}

// StartFlight keeps the events of the last stretch of time, or as many of the newest as fit maxSize.
func StartFlight(streams *stream.Registry, settings ring.Settings, last time.Duration, maxSize int64) *Flight {
	f := &Flight{last: last, maxSize: maxSize}
	r := recorder.New(&f.header, settings.Clock, settings.Clock.Sample())
	r.Limit(recorder.Limits{Size: maxSize, Last: last})
	r.Divert(f.keep)
	f.recording = Start(streams, r, settings, nil, nil)
	f.recording.WatchRuntime()
	return f
}

func (f *Flight) keep(g recorder.Sealed) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.kept = append(f.kept, g)
	f.size += int64(len(g.Data))
	f.evict(g.Last)
}

// evict needs mu.
func (f *Flight) evict(now time.Duration) {
	for len(f.kept) > 0 && (f.kept[0].Last <= now-f.last || f.size > f.maxSize) {
		oldest := f.kept[0]
		f.kept[0] = recorder.Sealed{}
		f.kept = f.kept[1:]
		f.size -= int64(len(oldest.Data))
		f.evicted = evicted{generations: oldest.Number + 1, events: f.evicted.events + oldest.Events, until: oldest.Last}
		f.open.follow(oldest)
	}
}

// Snapshot returns a whole trace that ends now, in parts that must not be changed. It returns
// false once f has stopped.
func (f *Flight) Snapshot() (parts [][]byte, ok bool) {
	f.recording.watch.Read()
	now, ok := f.recording.local.Sync()
	if !ok {
		return nil, false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.hasEnded {
		return nil, false
	}
	f.evict(now)
	parts = [][]byte{f.header.Bytes(), f.beginning(now)}
	next, end := f.evicted.generations, max(now, f.evicted.until)
	for _, g := range f.kept {
		parts = append(parts, g.Data)
		next, end = g.Number+1, max(end, g.Last)
	}
	seal := tracefile.Block{Type: tracefile.FinalSeal, Generation: next, First: int64(end), Last: int64(end)}
	return append(parts, seal.Append(nil)), true
}

// beginning returns what stands for all that came before the kept generations. It needs mu.
func (f *Flight) beginning(now time.Duration) []byte {
	from := now - f.last
	if len(f.kept) > 0 {
		from = min(from, f.kept[0].First)
	}
	from = max(from, f.evicted.until) // nothing happened between two generations
	if f.evicted.generations == 0 {
		if from == 0 {
			return nil
		}
		return tracefile.Resumption{From: int64(from)}.Append(nil)
	}
	number := f.evicted.generations - 1 // the open spans take the place of the last to be evicted
	out := tracefile.Resumption{Generation: number, From: int64(from), Events: f.evicted.events}.Append(nil)
	return f.open.appendGeneration(out, number, from)
}

// Stop ends the recording and frees what was kept. Call it once.
func (f *Flight) Stop() {
	f.mu.Lock()
	f.hasEnded = true
	f.mu.Unlock()
	_ = f.recording.Stop() // nothing is written that could fail
	f.mu.Lock()
	defer f.mu.Unlock()
	f.kept, f.size, f.open = nil, 0, openSpans{}
}
