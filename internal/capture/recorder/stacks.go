package recorder

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/tracefile"
)

const (
	// patience is how long after a generation has ended the writer waits for the stacks of its last samples.
	patience = time.Second
	// finalPatience is that for the last generation, when no program is left to hold up.
	finalPatience = time.Minute

	// urgentGenerations end any wait, when so many are queued. A full queue would stall the program.
	urgentGenerations = 6
)

// addSamples encodes the samples and scheduling of a generation, or of an instalment.
func (w *writer) addSamples(g *generation, queue <-chan *generation) {
	if n := len(g.chunks); n > 0 && !g.chunks[n-1].IsReady() {
		w.awaitStacks(g, queue)
	}
	definitions, records := w.samples.Encode(g.chunks)
	if w.share.admits(g, slices.Concat(definitions, records)) {
		g.stacks = definitions
		g.sampled = records
	}
	g.chunks = nil
	if g.seal != noSeal {
		w.samples.EndGeneration()
		w.noteDamage(g)
	}
}

// share keeps samples from filling a small file before a program that starts slowly has raised an event.
type share struct {
	limit   int64 // 0 for none
	used    int64
	isSpent atomic.Bool // the draining goroutine reads it
}

// shareOf returns the bytes that samples and scheduling may take of a file that stops at a size.
func shareOf(size int64) int64 {
	const keptForEvents = 64 << 10
	return max(size/4, size-keptForEvents)
}

// admits reports whether there is room for blocks of g. The first time that there is not, it gives g a note.
func (s *share) admits(g *generation, blocks []tracefile.Block) bool {
	if s.limit == 0 {
		return true
	}
	for _, b := range blocks {
		s.used += int64(len(b.Append(nil)))
	}
	if s.used <= s.limit {
		return true
	}
	if wasSpent := s.isSpent.Swap(true); !wasSpent {
		g.own = append(g.own, &definition{kind: record.Note, text: "samples and scheduling stop early, to leave the rest of --max-size to events"})
	}
	return false
}

// noteDamage does so in each generation, since any may be dropped.
func (w *writer) noteDamage(g *generation) {
	const mostNamed = 8
	paths := w.samples.Damaged
	for _, path := range paths[:min(len(paths), mostNamed)] {
		text := "some stacks are partial, since " + path + " has a damaged unwind table or was written to while it ran"
		g.own = append(g.own, &definition{kind: record.Note, text: text})
	}
	if len(paths) > mostNamed {
		g.own = append(g.own, &definition{kind: record.Note, text: "more files than are named have damaged unwind tables"})
	}
}

func (w *writer) awaitStacks(g *generation, queue <-chan *generation) {
	wait := patience
	if g.seal == tracefile.FinalSeal {
		wait = finalPatience
	}
	deadline := time.NewTimer(time.Until(g.sentAt.Add(wait)))
	defer deadline.Stop()
	for len(queue) < urgentGenerations {
		select {
		case <-g.chunks[len(g.chunks)-1].Ready():
			return
		case <-deadline.C:
			return
		case <-w.queued:
		}
	}
}
