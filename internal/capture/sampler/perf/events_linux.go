package perf

import (
	"slices"
	"time"
)

// Events are those of one program. One goroutine at a time may call their methods.
type Events struct {
	starter int   // the thread that they were opened on
	period  int64 // of samples, or 0
	isBlind bool
	room    Room
	slack   time.Duration

	samples  []*buffer // one for each CPU
	clocks   []int     // the descriptors that were kept
	faults   faults
	switches switches

	now          int64 // the time of the last event, or of the last Read
	queue        byNext
	wrapped      []byte
	event, state Event
}

// Wakers returns the descriptors that become readable when a buffer should not wait for the next Read.
func (e *Events) Wakers() []int { return e.clocks }

// Slack returns for how long the buffers of the program's CPUs hold the samples of busy threads.
func (e *Events) Slack() time.Duration { return e.slack }

// IsFilling reports whether a buffer is a quarter full. Any look at a waker clears it, so this is what to trust.
func (e *Events) IsFilling() bool {
	return slices.ContainsFunc(e.samples, func(b *buffer) bool { return b.used() >= len(b.data)/4 })
}

// IsBlind reports whether there are CPUs on which nothing is seen, for want of locked memory.
// They are among those that the program could not use when it started.
func (e *Events) IsBlind() bool { return e.isBlind }

// Room says how large the buffers are.
func (e *Events) Room() Room { return e.room }

// Read gives visit the events from before a time that has passed. Their times never go back: one that
// the kernel had yet to finish writing at the last Read gets the time of that.
func (e *Events) Read(before int64, visit func(*Event)) {
	isFull := false
	for _, b := range e.samples {
		b.snapshot()
		if b.isFull() {
			isFull = true
			b.losses.isDue = true
		}
	}
	e.switches.snapshot(before)
	if e.switches.isOff && !e.switches.saidOff {
		e.switches.saidOff = true
		e.tell(SwitchesOff, visit)
	}
	e.merge(before, visit)
	e.announceSwitches(before, visit)
	e.now = max(e.now, before)
	if isFull {
		e.tell(Overflowed, visit)
	}
	e.switches.retry(before)
	e.faults.retry(before)
}

func (e *Events) tell(kind Kind, visit func(*Event)) {
	e.state.Kind = kind
	e.state.Time = e.now
	visit(&e.state)
}

// announceSwitches says that they are on again, if they were by that time.
func (e *Events) announceSwitches(by int64, visit func(*Event)) {
	if s := &e.switches; s.saidOff && !s.isOff && s.onSince <= by {
		s.saidOff = false
		e.now = max(e.now, s.onSince)
		e.tell(SwitchesOn, visit)
	}
}

func (e *Events) merge(before int64, visit func(*Event)) {
	queue := e.queue[:0]
	for _, buffers := range [][]*buffer{e.samples, e.switches.buffers} {
		for _, b := range buffers {
			if b.peek(before) {
				queue = append(queue, b)
			}
		}
	}
	e.queue = queue
	for i := len(queue)/2 - 1; i >= 0; i-- {
		queue.sink(i)
	}
	for len(queue) > 0 {
		b := queue[0]
		e.announceSwitches(b.next, visit)
		e.take(b, visit)
		b.consume()
		b.publish()
		if b.losses.isDue && b.tail == b.head {
			e.countLosses(b, visit)
		}
		if !b.peek(before) {
			queue[0] = queue[len(queue)-1]
			queue = queue[:len(queue)-1]
		}
		queue.sink(0)
	}
}

func (e *Events) take(b *buffer, visit func(*Event)) {
	event := &e.event
	if b.isOfSwitches && e.switches.saidOff || !b.parse(b.record(&e.wrapped), e.period, event) {
		return
	}
	if event.TID == e.starter && event.Kind != SwitchesLost { // events that are switched on again include its own
		return
	}
	e.now = max(e.now, event.Time)
	event.Time = e.now
	if event.Kind == FaultSample {
		e.faults.count(b, e.now)
	}
	visit(event)
}

// countLosses follows the last record before them, while their process is still known.
func (e *Events) countLosses(b *buffer, visit func(*Event)) {
	b.losses.isDue = false
	if b.losses.raise(b.losses.count(), &e.event) {
		e.event.Time = e.now
		visit(&e.event)
	}
}

// Close closes the events, and frees their buffers.
func (e *Events) Close() {
	e.switches.close()
	e.faults.close()
	closeAll(e.clocks...)
	for _, b := range e.samples {
		b.unmap()
	}
}
