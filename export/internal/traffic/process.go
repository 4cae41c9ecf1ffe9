package traffic

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/internal/trace/messages"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/subscriber"
)

// mostPending is how many requests are followed at a time. Some programs never complete theirs.
const mostPending = 1 << 17

// Process follows the operations of one process. Its memory follows those that are under way.
type Process struct {
	// Member has a rank once the process has described a communicator. No operation comes before that.
	*Member

	jobs *Jobs
	to   time.Duration // the end of the window
	done func(*Op)

	sizes   map[uint64]int    // of communicators
	calls   map[uint64][]Step // the open ones, by their IDs
	pending map[uint64]*Op    // by request
	posted  uint64
	numbers *numbers
}

// Concerns reports whether an event is a call of a library that passes messages, or an instant inside one.
func Concerns(e *spans.Event) bool { return e.Class.Role.IsLibraryCall() || e.Class.Role.IsMessaging() }

// NewProcess takes the first event that [Concerns] a process, which must then be told of it. Unless
// done is nil, it is called once for each operation, when nothing more will be known of that.
func NewProcess(first *spans.Event, jobs *Jobs, selection subscriber.Selection, done func(*Op)) *Process {
	p := &Process{
		Member: &Member{identity: first.Track.Process, first: first.Notified, last: first.Notified},
		jobs:   jobs, done: done,
		sizes: make(map[uint64]int), calls: make(map[uint64][]Step), pending: make(map[uint64]*Op),
	}
	_, p.to = selection.Window()
	p.numbers = newNumbers(p.advance)
	return p
}

// Instant takes any instant of the process. Those after the window count for nothing, since
// a replay may stop anywhere there.
func (p *Process) Instant(e *spans.Event) {
	switch role := e.Class.Role; {
	case e.Notified > p.to:
	case role == traits.Loss:
		p.Flush()
	case role == traits.Communicator:
		p.define(e)
	case role.IsMessaging() && p.HasRank():
		p.take(e.Parent, messages.Read(role, e.Attrs))
	}
}

func (p *Process) define(e *spans.Event) {
	c, ok := messages.ReadCommunicator(e.Attrs)
	if !ok {
		return
	}
	p.sizes[c.ID] = c.Size()
	if !p.HasRank() {
		p.Rank = c.WorldRank
		p.launch = launch{c.Job, c.WorldSize}
		p.jobs.Add(p.Member)
	}
}

// take takes an instant inside a call.
func (p *Process) take(call uint64, e messages.Event) {
	switch e.Role {
	case traits.MessageSent:
		p.post(call, p.newOp(Send, e))
	case traits.CollectiveEntered:
		op := p.newOp(Collective, e)
		op.Ranks = p.sizes[e.Comm]
		p.post(call, op)
	case traits.ReceivePosted:
		if op := p.pending[e.Request]; op == nil || op.Role != traits.MessageFound { // or else the probe has posted it
			p.postReceive(call, e)
		}
	case traits.MessageFound:
		p.find(call, e)
	case traits.MessageReceived:
		p.receive(call, e)
	case traits.RequestCompleted:
		p.complete(call, e)
	case traits.RequestCancelled:
		p.cancel(call, e)
	case traits.RequestAwaited:
		p.await(call, e)
	}
}

func (p *Process) newOp(side Side, e messages.Event) *Op {
	p.posted++
	op := &Op{Event: e, Side: side, order: p.posted}
	if side == Receive || side == Probe {
		op.Sequence = 0
	}
	return op
}

func (p *Process) add(call uint64, step Step) {
	step.Op.awaits++
	p.calls[call] = append(p.calls[call], step)
}

func (p *Process) post(call uint64, op *Op) {
	p.add(call, Step{Role: op.Role, Op: op, posts: true, completes: op.Request == 0})
	if op.Request == 0 {
		return
	}
	p.abandon(op.Request) // in case the end of an earlier one was lost
	if len(p.pending) >= mostPending {
		p.Flush()
	}
	op.awaits++
	p.pending[op.Request] = op
}

func (p *Process) postReceive(call uint64, e messages.Event) {
	if e.Request != 0 {
		op := p.newOp(Receive, e)
		p.post(call, op)
		p.numbers.post(op)
	}
}

// find takes a probe. One that has a request has taken the message out of the queue, as a receive would.
func (p *Process) find(call uint64, e messages.Event) {
	probe := p.newOp(Probe, e)
	probe.Request = 0
	p.post(call, probe)
	probe.awaits++
	p.numbers.find(probe)
	p.postReceive(call, e)
}

func (p *Process) receive(call uint64, e messages.Event) {
	op := p.pending[e.Request]
	if op != nil && op.Side == Receive {
		delete(p.pending, e.Request) // it now awaits its number in place of that
		op.Envelope = e.Envelope
		op.Bytes = e.Bytes
	} else {
		op = p.newOp(Receive, e)
		op.awaits++
	}
	p.add(call, Step{Role: e.Role, Op: op, posts: e.Request == 0, completes: true})
	p.numbers.receive(&e, op)
	if p.numbers.isFull() {
		p.numbers.restart(p.pendingInOrder())
	}
}

func (p *Process) complete(call uint64, e messages.Event) {
	op := p.pending[e.Request]
	if op != nil && op.Side != Receive {
		p.add(call, Step{Role: e.Role, Op: op, completes: true})
	}
	p.abandon(e.Request)
}

// cancel voids a send that is known to have sent nothing, since the next may have its number. Only such a one has an envelope.
func (p *Process) cancel(call uint64, e messages.Event) {
	op := p.pending[e.Request]
	for _, step := range p.calls[call] {
		if e.Request == 0 && step.Role == traits.MessageSent {
			op = step.Op
		}
	}
	if op != nil && op.Side == Send && op.Envelope == e.Envelope {
		op.IsVoid = true
	}
	p.abandon(e.Request)
}

func (p *Process) await(call uint64, e messages.Event) {
	if op := p.pending[e.Request]; op != nil {
		p.add(call, Step{Role: e.Role, Op: op})
	} else if e.Request == 0 {
		op = p.newOp(Receive, e)
		op.IsVoid = true
		p.add(call, Step{Role: e.Role, Op: op})
	}
}

// abandon stops following a request.
func (p *Process) abandon(request uint64) {
	op := p.pending[request]
	if op == nil {
		return
	}
	delete(p.pending, request)
	if op.Side == Receive {
		op.IsVoid = true
		p.numbers.cancel(request)
	}
	p.advance(op)
}

// advance takes one of the things that an operation awaits.
func (p *Process) advance(op *Op) {
	op.awaits--
	if op.awaits == 0 && !op.IsVoid && p.done != nil {
		p.done(op)
	}
}

// End takes any span of the process, and returns what it did.
func (p *Process) End(e *spans.Event) []Step {
	if e.Class.Role == traits.Paused { // requests may have completed meanwhile
		p.Flush()
	}
	if !e.Class.Role.IsLibraryCall() {
		return nil
	}
	p.last = max(p.last, e.Notified)
	steps := p.calls[e.ID]
	delete(p.calls, e.ID)
	call := Call{Point: e.Point, ID: e.ID, Begin: e.Begin, End: e.End, Truncated: e.Truncated, Shown: e.Shown}
	for _, step := range steps {
		if step.posts {
			step.Op.Post = call
		}
		if step.completes {
			step.Op.Complete = call
		}
		p.advance(step.Op)
	}
	return steps
}

// Flush gives up on all that is under way. Call it when the process has ended.
func (p *Process) Flush() {
	p.numbers.restart(nil)
	for _, op := range p.pendingInOrder() {
		p.abandon(op.Request)
	}
}

func (p *Process) pendingInOrder() []*Op {
	return slices.SortedFunc(maps.Values(p.pending), byOrder)
}

func byOrder(a, b *Op) int { return cmp.Compare(a.order, b.order) }
