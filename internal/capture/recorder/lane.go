package recorder

import (
	"github.com/weft/weft/internal/capture/goprobe"
	"github.com/weft/weft/internal/capture/ring"
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/tracefile"
)

// track cuts the records of one track into blocks.
type track struct {
	process  *Process
	encoder  tracefile.Encoder
	id       uint32
	sequence uint32
	lost     uint64 // of the ring's total, what has been marked
}

// blockLimit starts small and doubles, so that a short trace that is cut still
// has whole blocks.
func (t *track) blockLimit() int { return 64 << min(t.sequence, 16) }

func (t *track) add(r *record.Record) {
	t.encoder.Add(r)
	t.finishIfFull()
}

func (t *track) finishIfFull() {
	if t.encoder.Full() || t.encoder.Len() >= t.blockLimit() {
		t.finishBlock()
	}
}

// mark adds a record of the recorder's own.
func (t *track) mark(kind record.Kind, time int64, args ...uint64) {
	t.add(&record.Record{Header: record.NewHeader(kind, len(args), 0), Time: time, Args: args})
}

// markLost takes a ring's total. It marks the loss as early as it can have been,
// so that spans which it cuts are not made longer than they were.
func (t *track) markLost(total uint64) {
	if recorder := t.process.recorder; total > t.lost {
		recorder.totals.Lost += total - t.lost
		t.mark(record.Lost, recorder.scale.Nanos(0), total-t.lost)
		t.lost = total
	}
}

func (t *track) markOverwritten() {
	recorder := t.process.recorder
	recorder.totals.Overwritten = true
	t.mark(record.Overwritten, recorder.scale.Nanos(0))
}

func (t *track) finishBlock() {
	if t.encoder.Len() == 0 {
		return
	}
	g := t.process.recorder.current
	block := t.encoder.Finish(tracefile.Block{
		Type: tracefile.Records, Process: t.process.number, Track: t.id, Sequence: t.sequence,
	})
	g.blocks, g.size = append(g.blocks, block), g.size+len(block.Body)
	t.sequence++
	t.process.active = true
}

// lane is a ring, with the track of the thread that now owns it.
type lane struct {
	track
	ring       *ring.Reader
	running    bool   // its track has not ended
	intact     bool   // the last snapshot was good
	lostBefore uint64 // the ring's total just before that snapshot
	earliest   uint64 // a stamp that this ring has had
}

// maxSkew is how far, in ticks, a stamp may lie before an earlier one or after the
// present, before it is taken for garbage. That is milliseconds.
const maxSkew = 1 << 24

// drain reports whether much is left.
func (l *lane) drain() (backlog bool) {
	if p := l.process; p.control.Damaged() { // what this ring's records refer to may be missing
		p.own.markOverwritten()
	}
	if l.intact {
		backlog = l.take()
		l.ring.Publish()
	}
	if l.ring.Damaged() {
		if l.id == 0 {
			l.startTrack()
		}
		l.markOverwritten()
	}
	return backlog
}

// canBe reports whether a probe can have given a record that stamp. One in the future
// would hold up the ring, and its thread, until then.
func (l *lane) canBe(kind record.Kind, ticks uint64) bool {
	r := l.process.recorder
	if ticks > r.cut.Ticks {
		return ticks <= r.clock.Ticks()+maxSkew
	}
	l.earliest = max(l.earliest, ticks)
	return ticks+maxSkew >= l.earliest || kind == record.Lost
}

func (l *lane) take() (backlog bool) {
	recorder := l.process.recorder
	scale, cut := recorder.scale, recorder.cut.Ticks
	var r record.Record
	for {
		before := l.encoder.Len()
		if taken := l.encoder.AddRun(l.ring.Run(), scale, cut, l.blockLimit()); taken > 0 {
			recorder.totals.Events += uint64(l.encoder.Len() - before)
			l.ring.Consume(taken)
			l.finishIfFull()
			continue
		}
		ticks, size, status := l.ring.Peek(&r)
		switch {
		case status == ring.Empty:
			if l.id == 0 && l.lostBefore > 0 { // track 0 is the process's own
				l.startTrack()
			}
			l.markLost(l.lostBefore) // no record may ever follow the loss
			return false
		case status == ring.Invalid || !l.canBe(r.Kind(), ticks):
			l.ring.Skip()
			return false
		case ticks >= cut && !l.process.exited:
			return l.ring.HalfFull()
		}
		r.Time = scale.Nanos(min(ticks, cut))
		if r.Kind().Source() != record.Transport && l.id != 0 {
			if r.Kind() != goprobe.Reading {
				recorder.totals.Events++
			}
			l.add(&r)
		} else if !l.addControl(&r) {
			l.ring.Skip()
			return false
		}
		l.ring.Consume(size)
	}
}

// addControl returns false for a record that no probe writes.
func (l *lane) addControl(r *record.Record) bool {
	switch r.Kind() {
	case record.TrackStart:
		l.startTrack()
		l.process.noteStart(trackStart{tid: int(int32(r.Arg(0))), track: l.id, time: r.Time})
	case record.Lost:
		l.markLost(l.ring.LostBy(r.Arg(0)))
		return true
	case record.TrackEnd:
		l.running = false
	case record.Stall:
	default:
		return false
	}
	l.add(r)
	return true
}

func (l *lane) startTrack() {
	if l.running { // its end was dropped, and readers would count it as alive
		l.mark(record.TrackEnd, l.process.recorder.scale.Nanos(0))
	}
	l.running = true
	l.finishBlock()
	l.process.lastTrack++
	l.id, l.sequence = l.process.lastTrack, 0
}
