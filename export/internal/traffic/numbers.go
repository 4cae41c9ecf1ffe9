package traffic

import (
	"maps"
	"slices"

	"github.com/weft/weft/internal/trace/messages"
)

// mostWaiting is how many receives and probes may wait for their numbers. With any
// more, a [messages.Order] would guess.
const mostWaiting = messages.MostHeld

// numbers gives receives and probes the sequence numbers of their sends. Where it cannot
// be sure it gives none, since a wrong one would tie a receive to another's send.
type numbers struct {
	order *messages.Order[*Op]
	// probes wait for the receives of their messages, in the order in which they were made.
	probes    map[messages.Envelope][]*Op
	waiting   int
	isForced  bool // the order is being made to settle all that it holds
	onSettled func(*Op)
}

func newNumbers(onSettled func(*Op)) *numbers {
	n := &numbers{probes: make(map[messages.Envelope][]*Op), onSettled: onSettled}
	n.order = messages.NewOrder(n.settleReceive)
	return n
}

func (n *numbers) post(receive *Op)      { n.order.Post(receive.Request, receive.Envelope) }
func (n *numbers) cancel(request uint64) { n.order.Cancel(request) }
func (n *numbers) isFull() bool          { return n.waiting >= mostWaiting }

func (n *numbers) receive(e *messages.Event, op *Op) {
	n.waiting++
	n.order.Receive(e, op)
}

func (n *numbers) find(probe *Op) {
	if n.isFull() { // a program may probe for ever, and receive nothing
		n.dropProbes()
	}
	n.waiting++
	n.probes[probe.Envelope] = append(n.probes[probe.Envelope], probe)
}

// settleReceive also settles the probes that found its message. That went to the first receive to
// be posted after them, and those of one envelope are settled in the order of their posts.
func (n *numbers) settleReceive(receive *Op, sequence uint64) {
	if n.isForced || receive.isDoubtful {
		sequence = 0
	}
	probes := n.probes[receive.Envelope]
	for len(probes) > 0 && probes[0].order < receive.order {
		n.settle(probes[0], sequence)
		probes = probes[1:]
	}
	if len(probes) > 0 {
		n.probes[receive.Envelope] = probes
	} else {
		delete(n.probes, receive.Envelope)
	}
	n.settle(receive, sequence)
}

func (n *numbers) settle(op *Op, sequence uint64) {
	n.waiting--
	op.Sequence = sequence
	n.onSettled(op)
}

func (n *numbers) dropProbes() {
	all := slices.Concat(slices.Collect(maps.Values(n.probes))...)
	clear(n.probes)
	slices.SortFunc(all, byOrder)
	for _, probe := range all {
		n.settle(probe, 0)
	}
}

// restart settles all that waits, with no numbers. The pending receives keep their places, so those
// that complete from now on are numbered rightly. Their own numbers may be among the ones just dropped.
func (n *numbers) restart(pending []*Op) {
	n.isForced = true
	n.order.Flush()
	n.isForced = false
	n.dropProbes()
	for _, op := range pending {
		if op.Side == Receive {
			op.isDoubtful = true
			n.post(op)
		}
	}
}
