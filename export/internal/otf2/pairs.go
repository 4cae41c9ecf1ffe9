package otf2

// The second pass over messages and collectives.

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"github.com/weft/weft/export/internal/otf2/wire"
)

func (t *transcriber) writeMessage(l *lane, e *entry) {
	switch e.op {
	case opSend:
		t.send(l, e)
	case opReceive:
		t.receive(l, e)
	case opPost:
		delete(t.unsent, e.request)
		l.mark(e.marks)
		l.IrecvRequest(e.request)
	case opSendDone, opCancel:
		t.endRequest(l, e)
	default:
		t.collective(l, e)
	}
}

func (t *transcriber) send(l *lane, e *entry) {
	if e.hindsight == withdrawn && e.request == 0 { // only a request can be cancelled
		return
	}
	m, ok := t.message(e)
	switch {
	case !ok && e.request != 0:
		t.unsent[e.request] = true
	case !ok:
	case e.request == 0:
		l.Send(m)
	default:
		delete(t.unsent, e.request)
		l.Isend(m, e.request)
	}
}

func (t *transcriber) receive(l *lane, e *entry) {
	switch m, ok := t.message(e); {
	case !ok:
	case e.request == 0:
		l.Recv(m)
	default:
		l.Irecv(m, e.request)
	}
}

func (t *transcriber) endRequest(l *lane, e *entry) {
	switch {
	case t.unsent[e.request]:
		delete(t.unsent, e.request)
	case e.op == opCancel:
		l.RequestCancelled(e.request)
	default:
		l.IsendComplete(e.request)
	}
}

// message returns false for a send or a receive that is left out.
func (t *transcriber) message(e *entry) (m wire.Message, ok bool) {
	r, ok := t.admit(e, e.hindsight)
	if !ok {
		return m, false
	}
	peer := t.comms[e.comm].peers().Index(int32(e.peer))
	if peer < 0 {
		t.tally.undescribed++
		return m, false
	}
	switch {
	case e.hindsight == withdrawn:
	case e.op == opSend:
		t.tally.balance += r.hash()
	default:
		t.tally.balance -= r.hash()
	}
	return wire.Message{Peer: uint32(peer), Comm: r.comm, Tag: uint32(e.tag), Bytes: e.bytes}, true
}

// admit returns false for what cannot be written, or would make a reader pair others wrongly.
func (t *transcriber) admit(e *entry, sequence uint64) (r route, ok bool) {
	r, isKnown := t.routeOf(channelOf(e))
	isInGap := sequence == inDoubt || t.catalog.gaps.has(r, sequence)
	switch {
	case e.op == opCollectiveDone: // it was counted at its start
	case !isKnown:
		t.tally.undescribed++
	case isInGap:
		t.tally.unpaired++
	}
	return r, isKnown && !isInGap
}

func (t *transcriber) collective(l *lane, e *entry) {
	r, ok := t.admit(e, e.sequence)
	if !ok {
		return
	}
	if e.op == opCollectiveStart {
		l.CollectiveRequest(e.request)
		return
	}
	view, operation := &t.comms[e.comm], wire.Operation(e.operation)
	c := wire.Collective{
		Operation: operation, Comm: r.comm, Root: view.root(operation, int32(e.peer), t.rank), Sent: e.bytes, Received: e.received,
	}
	if e.op == opCollectiveDone {
		l.CollectiveComplete(c, e.request)
	} else if call := &l.open[len(l.open)-1]; !call.inCollective {
		l.CollectiveBegin()
		call.collective = c
		call.inCollective = true
	}
	t.tally.balance += r.hash() * t.shareOf(view)
}

// shareOf returns a weight for a rank's share of a collective. Those of all its ranks add up to 0.
func (t *transcriber) shareOf(v *commView) uint64 {
	c := &t.catalog.jobs.comms.list[v.id]
	if v.isSelf {
		return 0
	}
	size := c.a.ranks.Len()
	if c.b != nil {
		size += c.b.ranks.Len()
	}
	if isFirst := c.a.ranks.Index(t.rank) == 0; isFirst {
		return uint64(1 - size)
	}
	return 1
}

func (r route) hash() uint64 {
	var room [4*4 + 1]byte
	for i, n := range [...]uint32{r.comm, r.from, r.to, r.tag} {
		binary.LittleEndian.PutUint32(room[4*i:], n)
	}
	if r.isCollective {
		room[len(room)-1] = 1
	}
	return xxhash.Sum64(room[:])
}
