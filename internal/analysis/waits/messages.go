package waits

// Matching sends with receives.

import (
	"math/bits"

	"github.com/weft/weft/internal/analysis/waits/msglog"
	"github.com/weft/weft/internal/analysis/waits/sorted"
	"github.com/weft/weft/internal/trace/spill"
)

// end is one of a log, with the indexes of its two ranks.
type end struct {
	msglog.End
	sender, receiver int32
}

func (e *end) isSend() bool     { return e.Flags.Has(msglog.IsSend) }
func (e *end) isNumbered() bool { return e.Sequence < msglog.Unnumbered }

func (e *end) rank() int32 {
	if e.isSend() {
		return e.sender
	}
	return e.receiver
}

func (e *end) origin() origin { return origin{e.rank(), e.Start} }
func (e *end) target() target { return target{e.rank(), e.In} }

func (e *end) hasEnvelopeOf(other *end) bool {
	return e.sender == other.sender && e.receiver == other.receiver && e.Tag == other.Tag && e.Comm == other.Comm
}

// key brings the ends of an envelope together, in their order.
func (e *end) key() sorted.Key {
	hash := mix(mix(mix(e.Comm)^uint64(e.Tag)) ^ uint64(e.sender)<<32 ^ uint64(e.receiver))
	return sorted.Key{Major: int64(hash), Minor: e.Sequence}
}

// mix spreads each bit over all, and maps no two numbers to one.
func mix(n uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	n = (n ^ n>>32) * odd
	n = (n ^ n>>29) * odd
	return n ^ n>>32
}

// matcher is given ends in order of time. Most meet their counterparts in a small table. The
// rest are sorted, which needs no memory however far apart the two ends of a message are.
type matcher struct {
	job   *job
	edges edges
	sums  *totals

	recent          []end // by hash; a free slot has the Sequence 0
	sends, receives *sorted.Sorter[end]
}

func matchMessages(j *job, all edges, sums *totals, limits sorted.Limits) {
	m := &matcher{
		job: j, edges: all, sums: sums, recent: make([]end, slotsFor(j, limits)),
		sends: sorted.NewSorter[end](limits), receives: sorted.NewSorter[end](limits),
	}
	inOrderOfTime(j, func(log *msglog.Log) []*spill.Stream { return log.Ends }, m.take)
	for i := range m.recent {
		m.setAside(&m.recent[i])
	}
	m.recent = nil
	m.join()
}

// slotsFor returns a power of two.
func slotsFor(j *job, limits sorted.Limits) int {
	const slotsPerRank = 32
	ends := 0
	for _, log := range j.logs {
		ends += log.EndCount
	}
	return 1 << bits.Len(uint(min(ends, max(limits.Items/2, slotsPerRank*len(j.logs)-1))))
}

func (m *matcher) take(rank int32, logged *msglog.End) {
	e := end{End: *logged, sender: m.job.indexOf(logged.Peer), receiver: rank}
	if e.isSend() {
		e.sender, e.receiver = e.receiver, e.sender
	}
	if e.sender == absent || e.receiver == absent {
		m.leaveUnmatched(&e)
		return
	}
	if !e.isNumbered() {
		m.setAside(&e)
		return
	}
	key := e.key()
	slot := &m.recent[(uint64(key.Major)+key.Minor)&uint64(len(m.recent)-1)]
	if slot.Sequence != e.Sequence || slot.isSend() == e.isSend() || !slot.hasEnvelopeOf(&e) {
		m.setAside(slot)
		*slot = e
		return
	}
	if e.isSend() {
		m.pair(&e, slot)
	} else {
		m.pair(slot, &e)
	}
	slot.Sequence = 0
}

func (m *matcher) setAside(e *end) {
	switch {
	case e.Sequence == 0:
	case e.isSend():
		m.sends.Add(e.key(), e)
	default:
		m.receives.Add(e.key(), e)
	}
}

// join pairs those that were set aside: by their numbers where both have them, and otherwise in order.
func (m *matcher) join() {
	m.sends.Sort()
	m.receives.Sort()
	for {
		send, receive := m.sends.First(), m.receives.First()
		switch {
		case send == nil && receive == nil:
			return
		case send != nil && receive != nil && arePair(&send.Value, &receive.Value):
			m.pairInOrder(&send.Value, &receive.Value)
			m.sends.Drop()
			m.receives.Drop()
		case receive == nil || send != nil && send.Less(receive.Key):
			m.leaveUnmatched(&send.Value)
			m.sends.Drop()
		default:
			m.leaveUnmatched(&receive.Value)
			m.receives.Drop()
		}
	}
}

func arePair(send, receive *end) bool {
	haveNumbers := send.isNumbered() && receive.isNumbered()
	return send.hasEnvelopeOf(receive) && (!haveNumbers || send.Sequence == receive.Sequence)
}

// pairInOrder does not trust an order that has gaps. It still counts the two ends as one message.
func (m *matcher) pairInOrder(send, receive *end) {
	haveNumbers := send.isNumbered() && receive.isNumbered()
	if haveNumbers || !(send.Flags | receive.Flags).Has(msglog.AfterGap) {
		m.pair(send, receive)
		return
	}
	m.leaveUnmatched(send)
	m.edges.dependOnUnknown(receive.target())
	if receive.Flags.Has(counted) {
		m.sums.unmatched.Receives++
	}
}

// counted are the flags of an operation that is in the selection.
const counted = msglog.InWindow | msglog.Selected

func (m *matcher) pair(send, receive *end) {
	if flags := send.Flags | receive.Flags&msglog.Selected; flags.Has(counted) {
		m.sums.matched++
		m.sums.addTraffic(receive.Peer, send.Peer, send.Bytes)
		if m.sums.drawn != nil {
			m.drawMessage(send, receive)
		}
	}
	m.edges.depend(lateSender, send.origin(), receive.target())

	switch posted := receive.Start; {
	case posted.Call == 0:
		m.edges.dependOnUnknown(send.target())
	case send.In.Begin+leastBlocked <= posted.Time && posted.Time <= send.In.End:
		m.edges.depend(lateReceiver, receive.origin(), send.target())
	}
	if send.Bytes >= leastRendezvous {
		m.dependOnProgress(lateReceiver, receive, send)
		m.dependOnProgress(lateSender, send, receive)
	}
}

// leastRendezvous is the smallest message that a library may leave where it is until both ranks are in calls.
const leastRendezvous = 4 << 10

// dependOnProgress is for an end that was started in good time, but moved only once its rank came to wait for it.
func (m *matcher) dependOnProgress(kind waitKind, late, held *end) {
	if came := late.In; came.Call > late.Start.Call && isEvidentlyHeld(max(held.In.Begin, late.Start.Time), came.Begin, held.In.End) {
		start := msglog.Start{Call: came.Call, Time: came.Begin}
		m.edges.add(came.Begin, &edge{kind: kind, isWeak: true, from: late.rank(), start: start, to: held.rank(), episode: held.In})
	}
}

func (m *matcher) leaveUnmatched(e *end) {
	m.edges.dependOnUnknown(e.target())
	if !e.Flags.Has(counted) || e.Peer < 0 {
		return
	}
	own := m.job.logs[e.rank()].Rank
	if e.isSend() {
		m.sums.unmatched.Sends++
		m.sums.addTraffic(own, e.Peer, e.Bytes)
	} else {
		m.sums.unmatched.Receives++
		m.sums.addTraffic(e.Peer, own, e.Bytes)
	}
}
