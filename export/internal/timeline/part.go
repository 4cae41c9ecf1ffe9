package timeline

import (
	"fmt"

	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/export/internal/spool"
)

// part is what is left of a file's own timeline once that is in a spool.
type part struct {
	spool     *spool.Spool
	processes []*Process
	madeUpIDs int
	unlinked  int
	anyShown  bool
}

// NewPart returns the share of a file after the first, which has a number from 1. It is laid out
// as if it were alone, so no limit adds up over the files.
func (t *Timeline) NewPart(number int) spans.Part {
	body := t.spools.New()
	own := newTimeline(t.writer.NewPart(number, body), t.selection, number)
	return spans.Part{Subscriber: own, Close: func() func() error {
		own.flush()
		p := part{body, own.inOrder, own.lastID - firstMadeUpID, own.flows.unlinked, own.AnyShown}
		return func() error { return t.merge(p) }
	}}
}

func (t *Timeline) merge(p part) error {
	t.flush()
	t.AnyShown = t.AnyShown || p.anyShown
	t.flows.unlinked += p.unlinked

	shift := t.lastID - firstMadeUpID
	t.lastID += p.madeUpIDs
	pids := make(map[int]int, len(p.processes))
	ranks := make(map[int]*rank) // by their PIDs in the part
	for _, process := range p.processes {
		inPart := process.PID
		t.identify(process)
		pids[inPart] = process.PID
		if process.described {
			t.writer.Process(process)
		}
		if r := process.rank; r != nil && r.HasRank() {
			t.jobs.Add(r.Member)
			t.ledger.add(r)
			ranks[inPart] = r
		}
	}
	if err := p.spool.Drain(&renumbered{t.writer, shift, pids, ranks}); err != nil {
		return fmt.Errorf("cannot keep a part of the export in a temporary file: %w", err)
	}
	return nil
}

// renumbered takes the content of a part, and gives it the IDs of the whole.
type renumbered struct {
	spool.Consumer
	shift int // of the IDs of threads
	pids  map[int]int
	ranks map[int]*rank
}

func (r *renumbered) Flow(flow spool.Flow) { r.Consumer.Flow(r.ranks[flow.PID].inJob(flow)) }

func (r *renumbered) Thread(thread spool.Thread) {
	pid := r.pids[thread.PID]
	if thread.ID == thread.PID { // it stands for the whole process
		thread.ID = pid
	} else {
		thread.ID += r.shift
	}
	thread.PID = pid
	r.Consumer.Thread(thread)
}

func (r *renumbered) PlacedSample(s spool.Sample) {
	s.PID = r.pids[s.PID]
	s.ID += r.shift
	r.Consumer.PlacedSample(s)
}
