package sampler

import (
	"sync/atomic"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/sampled"
)

// entry is a record that has yet to be encoded.
type entry struct {
	time  int64
	tid   int
	track uint32
	kind  record.Kind
	args  uint8 // how many of its records' are its own; a sample has only its weight
	blob  string
	stack *atomic.Pointer[stack] // of a sample; empty until it has been unwound
}

// unlink is the kind of an entry that is no record: its thread has ended, and its ID may be used again.
const unlink record.Kind = 0

// size is a guess at the bytes in the file, with a sample's share of the definitions.
func (e *entry) size() int {
	const ofSample, ofAny = 48, 6
	if e.stack != nil {
		return ofSample
	}
	return ofAny + 2*int(e.args) + len(e.blob)/4
}

// records are those of one process, in order.
type records struct {
	entries []entry
	args    []uint64
	count   int // less the unlinks
	samples int // of those, with the counts of missed ones
}

func (r *records) add(e entry, args []uint64) {
	e.args = uint8(len(args))
	r.entries = append(r.entries, e)
	r.args = append(r.args, args...)
	if e.kind != unlink {
		r.count++
	}
	if e.isSample() {
		r.samples++
	}
}

func (e *entry) isSample() bool { return e.stack != nil || e.kind == sampled.Missed }

// dropFirst returns the time of the last sample among them, or 0.
func (r *records) dropFirst(n int) (latest int64) {
	for _, e := range r.entries[:n] {
		r.args = r.args[e.args:]
		if e.kind != unlink {
			r.count--
		}
		if e.isSample() {
			r.samples--
			latest = e.time
		}
	}
	r.entries = r.entries[n:]
	return latest
}

// links say which of a probe's tracks each thread has.
type links struct {
	byThread map[int]link

	isChecked bool
	innerIDs  map[int]int // by the ID that is seen here; nil unless the process has a PID namespace of its own
}

type link struct {
	track uint32
	since int64
}

// Link says that from some time on, a thread has a track of a probe's. The thread's ID is the one that it knows itself by.
func (p *Process) Link(tid int, track uint32, since int64) {
	l := &p.links
	if !l.isChecked {
		l.isChecked = true
		l.byThread = make(map[int]link)
		if inner := innerID(p.PID, p.PID); inner != p.PID && inner != 0 {
			l.innerIDs = make(map[int]int)
		}
	}
	l.byThread[tid] = link{track, since}
}

// Unlink forgets the tracks, for a process whose records now go with another probe's, or with none.
func (p *Process) Unlink() { clear(p.links.byThread) }

// link fills in the tracks of the next entries.
func (p *Process) link(entries []entry) {
	l := &p.links
	if !l.isChecked {
		return
	}
	for i := range entries {
		e := &entries[i]
		id := l.idOf(p.PID, e.tid)
		if known, ok := l.byThread[id]; ok && known.since <= e.time {
			e.track = known.track
		}
		if e.kind != unlink && e.kind != sampled.ThreadEnd {
			continue
		}
		delete(l.innerIDs, e.tid)
		if e.track != 0 {
			delete(l.byThread, id)
		}
	}
}

func (l *links) idOf(pid, tid int) int {
	if l.innerIDs == nil {
		return tid
	}
	id, isKnown := l.innerIDs[tid]
	if !isKnown {
		id = innerID(pid, tid)
		l.innerIDs[tid] = id
	}
	return id
}

// Chunk has the records of all processes from between two instalments.
type Chunk struct {
	parts []part
	work  *batch // the last that has a sample of theirs, or nil
}

type part struct {
	track *Track
	records
}

// Collect moves a process's records to the next chunk, for a track.
func (s *Sampler) Collect(p *Process, to *Track) {
	p.link(p.records.entries)
	if p.HasRecords() {
		s.chunk.parts = append(s.chunk.parts, part{to, p.records})
	}
	p.records = records{}
}

// Cut returns the chunk of what has been collected, or nil for nothing, and has its samples unwound.
func (s *Sampler) Cut() *Chunk {
	work := s.stacks.submit()
	c := s.chunk
	if len(c.parts) == 0 {
		return nil
	}
	c.work = work
	s.chunk = new(Chunk)
	return c
}

var closed = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// Ready returns a channel that is closed once all samples have their stacks.
func (c *Chunk) Ready() <-chan struct{} {
	if c.work == nil {
		return closed
	}
	return c.work.done
}

// IsReady reports whether they have.
func (c *Chunk) IsReady() bool {
	select {
	case <-c.Ready():
		return true
	default:
		return false
	}
}
