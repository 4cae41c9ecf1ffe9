package otf2

// The first pass over messages and collectives.

import (
	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/export/internal/traffic"
	"github.com/weft/weft/internal/trace/messages"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/subscriber"
)

// messaging is what one process knows of its messages.
type messaging struct {
	// place is told only of calls and communicators, from which it knows the job. It is nil until the first.
	place         *traffic.Process
	communicators []communicator
	byID          map[uint64]uint64 // their indexes
	started       map[uint64]start  // the logged starts of the requests that are active
	probed        map[uint64]bool   // the requests of messages that a probe has taken out of the queue
	order         *messages.Order[receipt]
	sequences     sequences
	early         map[uint64]earlyPost // by request
	posts         uint64               // that have been early
	isClosing     bool
}

// start is the entry that began a request, and where it is in the log.
type start struct {
	entry
	at int64
}

// communicator is one as a process described it.
type communicator struct {
	messages.Communicator
	membersText, remoteText string
}

func newMessaging(settle func(receipt, uint64)) messaging {
	return messaging{
		byID: make(map[uint64]uint64), started: make(map[uint64]start), probed: make(map[uint64]bool),
		early: make(map[uint64]earlyPost), order: messages.NewOrder(settle), sequences: newSequences(),
	}
}

// beginCall takes a call of MPI, or an instant in one.
func (r *recorder) beginCall(e *spans.Event) {
	r.tracks.sawCall(e.Track, e.Class.Role == traits.JoinJob)
	if r.messaging.place == nil {
		r.messaging.place = traffic.NewProcess(e, new(traffic.Jobs), subscriber.Selection{}, nil)
	}
}

// end takes any span.
func (m *messaging) end(e *spans.Event) {
	if e.Class.Role == traits.Paused { // requests may have completed meanwhile
		m.order.Flush()
	}
	if m.place != nil {
		m.place.End(e)
	}
}

func (m *messaging) close() {
	m.isClosing = true
	m.order.Flush()
}

func (m *messaging) member() *traffic.Member {
	if m.place == nil {
		return nil
	}
	return m.place.Member
}

// message takes an instant whose role is one of messaging, whether it is shown or not.
func (r *recorder) message(e *spans.Event) {
	if r.now.isLate { // a replay may stop anywhere there
		return
	}
	if e.Class.Role == traits.Communicator {
		r.defineCommunicator(e)
		return
	}
	m := messages.Read(e.Class.Role, e.Attrs)
	switch m.Role {
	case traits.MessageSent:
		r.send(e, &m)
	case traits.ReceivePosted:
		if !r.messaging.probed[m.Request] {
			r.post(e, &m)
		}
	case traits.MessageFound:
		if m.Request != 0 { // it matches the message now, as a receive would
			r.post(e, &m)
			r.messaging.probed[m.Request] = true
		}
	case traits.MessageReceived:
		r.receive(e, &m)
	case traits.CollectiveEntered:
		r.enterCollective(e, &m)
	case traits.RequestCompleted:
		r.complete(e, m.Request)
	case traits.RequestCancelled:
		r.cancel(e, &m)
	default: // what a call that never returned was waiting for has no event, but is a request with no end
	}
}

func (r *recorder) defineCommunicator(e *spans.Event) {
	c, isValid := messages.ReadCommunicator(e.Attrs)
	if !isValid {
		return
	}
	defined := communicator{Communicator: c, membersText: e.Attrs.Get(messages.KeyMembers).String()}
	if c.Remote.Len() > 0 {
		defined.remoteText = e.Attrs.Get(messages.KeyRemote).String()
	}
	r.beginCall(e)
	m := &r.messaging
	m.place.Instant(e)
	if i, isKnown := m.byID[c.ID]; isKnown && m.communicators[i].hasRanksOf(&defined) {
		return
	}
	m.byID[c.ID] = uint64(len(m.communicators))
	m.communicators = append(m.communicators, defined)
}

func (c *communicator) hasRanksOf(other *communicator) bool {
	return c.membersText == other.membersText && c.remoteText == other.remoteText
}

// entryOf returns false for what is not shown, or is on a communicator that the trace does not describe.
func (r *recorder) entryOf(as op, e *spans.Event, m *messages.Event) (_ entry, ok bool) {
	comm, isKnown := r.messaging.byID[m.Comm]
	if e.Shown && !isKnown {
		r.result.tally.undescribed++
	}
	return entry{
		op: as, comm: comm, request: m.Request, sequence: m.Sequence,
		peer: uint64(uint32(m.Peer)), tag: uint64(uint32(m.Tag)), bytes: m.Bytes,
	}, e.Shown && isKnown
}

// start logs what is shown, and remembers it if it has a request.
func (r *recorder) start(e *spans.Event, first entry) (at int64) {
	if !e.Shown {
		return 0
	}
	at = r.addOn(&first, e.Track, e.Begin)
	if first.request != 0 {
		r.messaging.started[first.request] = start{first, at}
	}
	return at
}

// take returns the start of a request that ends, if that was logged.
func (m *messaging) take(request uint64) (started start, isLogged bool) {
	started, isLogged = m.started[request]
	delete(m.started, request)
	delete(m.probed, request)
	delete(m.early, request)
	return started, isLogged
}

func (r *recorder) send(e *spans.Event, m *messages.Event) {
	sent, ok := r.entryOf(opSend, e, m)
	if !ok {
		return
	}
	r.messaging.sequences.see(channelOf(&sent), m.Sequence)
	sent.hindsight = m.Sequence
	at := r.start(e, sent)
	if call := r.openCall(e); call != nil && m.Request == 0 {
		call.Data.sendAt = at
	}
}

func (r *recorder) complete(e *spans.Event, request uint64) {
	switch started, isLogged := r.messaging.take(request); {
	case !isLogged || !e.Shown:
	case started.op == opSend:
		r.addOn(&entry{op: opSendDone, request: request}, e.Track, e.Begin)
	case started.op == opCollectiveStart:
		started.op = opCollectiveDone
		r.messaging.sequences.see(channelOf(&started.entry), started.sequence)
		r.addOn(&started.entry, e.Track, e.Begin)
	}
}

// withdrawFrom takes a call, or nil, whose own send failed.
func (r *recorder) withdrawFrom(call *spans.Span[span]) {
	if call != nil && call.Data.sendAt != 0 {
		r.log.revise(call.Data.sendAt, withdrawn)
	}
}

// cancel takes a request that came to nothing, or whose outcome is unknown. It has an envelope only if it is a send that sent nothing.
func (r *recorder) cancel(e *spans.Event, m *messages.Event) {
	r.messaging.order.Cancel(m.Request)
	started, isLogged := r.messaging.take(m.Request)
	isWithdrawn := m.Comm != 0
	if isWithdrawn && m.Request == 0 && e.Shown {
		r.withdrawFrom(r.openCall(e))
	}
	if !isLogged || !e.Shown {
		return
	}
	end := entry{op: opCancel, request: m.Request}
	switch {
	case started.op != opSend:
	case isWithdrawn:
		r.log.revise(started.at, withdrawn)
	default: // the program freed it. The message still goes, and OTF2 calls that complete
		end.op = opSendDone
	}
	r.addOn(&end, e.Track, e.Begin)
}
