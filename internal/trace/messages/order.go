package messages

import (
	"cmp"
	"maps"
	"slices"
)

// MostHeld is how many receives may wait for their numbers. Past that they are taken to have completed in order.
const MostHeld = 1 << 14

// Order gives the receives of one process the sequence numbers of their sends.
//
// Messages of one envelope go to receives in the order in which those were posted, but a process counts
// them as they complete. So a receive is held while an earlier one that could have taken its message is
// still pending. Those of one envelope are settled in the order of their numbers. Nearly all are settled at once.
type Order[T any] struct {
	settle  func(data T, sequence uint64)
	posted  uint64
	pending map[uint64]*posting // by request
	queues  map[Envelope]queue  // the same, by what they ask for
	held    map[Envelope]*backlog[T]
	holding int
	spare   *posting
}

// posting is a receive that has not completed.
type posting struct {
	asks       Envelope
	number     uint64 // in the order of posting
	prev, next *posting
	blocks     []Envelope
}

type queue struct{ first, last *posting }

// backlog is the held receives of one envelope in the order of posting, and their numbers in that of completion.
type backlog[T any] struct {
	receives  []heldReceive[T]
	sequences []uint64
	blocker   *posting
}

type heldReceive[T any] struct {
	number uint64
	data   T
}

// NewOrder returns an order that calls settle once for each receive that has completed.
func NewOrder[T any](settle func(data T, sequence uint64)) *Order[T] {
	return &Order[T]{settle: settle, pending: make(map[uint64]*posting), queues: make(map[Envelope]queue), held: make(map[Envelope]*backlog[T])}
}

// Post takes a receive that has been posted, or a probe that has taken its message out of the queue.
func (o *Order[T]) Post(request uint64, asks Envelope) {
	o.Cancel(request) // in case the end of an earlier one was lost
	p := o.spare
	if p == nil {
		p = new(posting)
	} else {
		o.spare = p.next
	}
	o.posted++
	q := o.queues[asks]
	*p = posting{asks: asks, number: o.posted, prev: q.last}
	if q.last == nil {
		q.first = p
	} else {
		q.last.next = p
	}
	q.last = p
	o.queues[asks] = q
	o.pending[request] = p
}

// Cancel takes a request that will receive nothing. It need not be a receive.
func (o *Order[T]) Cancel(request uint64) {
	if p := o.pending[request]; p != nil {
		o.releaseAll(o.remove(request, p))
	}
}

// Receive takes a receive that has completed.
func (o *Order[T]) Receive(e *Event, data T) {
	number := o.posted + 1
	var unblocked []Envelope
	if p := o.pending[e.Request]; p != nil {
		number = p.number
		unblocked = o.remove(e.Request, p)
	} else if e.Request != 0 { // it was posted before the trace, or in a gap
		number = 0
	} else {
		o.posted++
	}

	isAlone := len(o.pending) == 0 && len(o.held) == 0
	if isAlone || o.held[e.Envelope] == nil && o.rival(e.Envelope, number) == nil {
		o.settle(data, e.Sequence)
	} else {
		o.hold(e, heldReceive[T]{number, data})
		o.release(e.Envelope)
	}
	o.releaseAll(unblocked)
	if o.holding > MostHeld {
		o.Flush()
	}
}

// Flush settles all that is held, and forgets what is pending. Call it at a gap, and at the end.
func (o *Order[T]) Flush() {
	clear(o.pending)
	clear(o.queues)
	o.releaseAll(slices.SortedFunc(maps.Keys(o.held), func(a, b Envelope) int {
		return cmp.Or(cmp.Compare(a.Comm, b.Comm), cmp.Compare(a.Peer, b.Peer), cmp.Compare(a.Tag, b.Tag))
	}))
}

// remove returns the envelopes whose receives p was holding up.
func (o *Order[T]) remove(request uint64, p *posting) []Envelope {
	delete(o.pending, request)
	q := o.queues[p.asks]
	if p.prev == nil {
		q.first = p.next
	} else {
		p.prev.next = p.next
	}
	if p.next == nil {
		q.last = p.prev
	} else {
		p.next.prev = p.prev
	}
	if q.first == nil {
		delete(o.queues, p.asks)
	} else {
		o.queues[p.asks] = q
	}
	blocks := p.blocks
	*p = posting{next: o.spare}
	o.spare = p
	return blocks
}

// rival returns a pending receive that was posted before number and could match a message, or nil.
func (o *Order[T]) rival(message Envelope, number uint64) *posting {
	for _, asks := range [...]Envelope{message, {message.Comm, Any, message.Tag}, {message.Comm, message.Peer, Any}, {message.Comm, Any, Any}} {
		if first := o.queues[asks].first; first != nil && first.number < number {
			return first
		}
	}
	return nil
}

func (o *Order[T]) hold(e *Event, r heldReceive[T]) {
	b := o.held[e.Envelope]
	if b == nil {
		b = new(backlog[T])
		o.held[e.Envelope] = b
	}
	at, _ := slices.BinarySearchFunc(b.receives, r.number+1, func(other heldReceive[T], number uint64) int { return cmp.Compare(other.number, number) })
	b.receives = slices.Insert(b.receives, at, r)
	b.sequences = append(b.sequences, e.Sequence)
	o.holding++
}

func (o *Order[T]) releaseAll(messages []Envelope) {
	for _, message := range messages {
		if b := o.held[message]; b != nil {
			b.blocker = nil
			o.release(message)
		}
	}
}

// release settles the held receives of an envelope, up to the first that still has a rival.
func (o *Order[T]) release(message Envelope) {
	b := o.held[message]
	for len(b.receives) > 0 {
		if rival := o.rival(message, b.receives[0].number); rival != nil {
			if b.blocker != rival {
				b.blocker = rival
				rival.blocks = append(rival.blocks, message)
			}
			return
		}
		o.settle(b.receives[0].data, b.sequences[0])
		b.receives = b.receives[1:]
		b.sequences = b.sequences[1:]
		o.holding--
	}
	delete(o.held, message)
}
