// Package stuck says which call each rank was in when a job ended early, and whom it was waiting for.
// A [Watch] follows one process, in memory that is bounded whatever the trace. Their summaries are set
// against each other at the end.
package stuck

import (
	"maps"
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/messages"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

// Past these limits of a process, the older ones are forgotten.
const (
	mostRequests      = 1 << 17
	mostEnvelopes     = 1 << 10
	mostCommunicators = 1 << 10
)

// Watch is not safe for concurrent use.
type Watch struct {
	table   *spans.Table
	threads spans.Indexed[thread]
	comms   map[uint64]*communicator
	uses    uint64 // of those

	rank, size int32 // in the world; size is 0 until they are known
	progress
	// isCut says that reading stopped, or the window ended, inside a call.
	isCut bool
	// damaged has the indexes of the tracks that damage has cut short since the last call.
	damaged map[int]bool
}

// progress is how far a rank has got.
type progress struct {
	// pending has the operations that have been started and not completed, by request.
	pending map[uint64]need
	// sent and received have the last sequence number of each envelope.
	sent, received map[messages.Envelope]uint64
	// hasForgotten says that it may have entered collectives that are not known.
	hasForgotten bool

	lastCall   *rows.Row // that returned
	lastReturn time.Duration
	// isLeaving says that it has made the call that leaves the job, and hasLeft that this returned.
	isLeaving, hasLeft bool
	// hasAborted says that it has made the call that ends the job. That may return before it takes effect.
	hasAborted bool
}

// need is an operation that takes another rank to complete: a send, a receive or a collective.
type need struct {
	role traits.Role // MessageSent, ReceivePosted or CollectiveEntered
	messages.Envelope
	sequence uint64
	// These are of a collective.
	operation string
	pattern   messages.Pattern
	root      int32
}

type communicator struct {
	messages.Communicator
	entered collective
	lastUse uint64
}

// collective is one of a communicator's.
type collective struct {
	sequence  uint64
	operation string
}

// thread is the last call of a track.
type thread struct {
	row           *rows.Row
	begin, end    time.Duration
	needs         []need
	neverReturned bool
	// isPolling says that it polled, and has found nothing so far. Such calls in a row count as one, from the first's begin.
	isPolling bool
	// between is the time between those calls.
	between time.Duration
}

func aborts(call *rows.Row) bool {
	return call.Class.Role == traits.LeaveJob && call.Name() == call.Class.Runtime.Abort
}

func leaves(call *rows.Row) bool { return call.Class.Role == traits.LeaveJob && !aborts(call) }

// NewWatch returns one that has seen nothing.
func NewWatch(table *spans.Table) *Watch {
	return &Watch{
		table: table, comms: make(map[uint64]*communicator), damaged: make(map[int]bool),
		progress: progress{pending: make(map[uint64]need), sent: make(map[messages.Envelope]uint64), received: make(map[messages.Envelope]uint64)},
	}
}

// Begin takes the begin of a library call.
func (w *Watch) Begin(o *stream.Occurrence, s *spans.Span) {
	w.passDamage()
	t := w.threads.At(s.Track.Index)
	last := *t
	*t = thread{row: s.Data.Row, begin: o.Time, needs: t.needs[:0], isPolling: s.Class.Declared.Polls}
	if t.isPolling && last.isPolling {
		t.begin = last.begin
		t.between = last.between + o.Time - last.end
	}
	w.hasAborted = w.hasAborted || aborts(t.row)
}

// End takes the end of one.
func (w *Watch) End(o *stream.Occurrence, s *spans.Span) {
	if !o.Truncated {
		w.passDamage()
	}
	t := w.threads.At(s.Track.Index)
	if t.row == nil {
		return
	}
	w.isLeaving = leaves(t.row) || w.isLeaving && o.Truncated
	t.end = o.Time
	if o.Truncated {
		t.neverReturned = true
		w.isCut = w.isCut || w.table.Late || w.table.Process.Stopped
		return
	}
	if t.isPolling {
		return
	}
	w.hasLeft = leaves(t.row)
	w.lastCall = s.Data.Row
	w.lastReturn = o.Time
}

// Loss is told that records are missing here. A call that this cut short on k, which may be nil, may well have returned.
func (w *Watch) Loss(k *spans.Track) {
	clear(w.pending)
	w.hasForgotten = true
	for _, c := range w.comms {
		c.entered = collective{}
	}
	if k != nil {
		*w.threads.At(k.Index) = thread{}
	}
}

// Damage is Loss, but takes effect only if calls follow. Otherwise the trace stops here, and says where the rank then was.
func (w *Watch) Damage(k *spans.Track) { w.damaged[k.Index] = true }

func (w *Watch) passDamage() {
	if len(w.damaged) == 0 {
		return
	}
	w.Loss(nil)
	for index := range w.damaged {
		*w.threads.At(index) = thread{}
	}
	clear(w.damaged)
}

// Event takes one that an instant describes.
func (w *Watch) Event(e *messages.Event, k *spans.Track) {
	t := w.threads.At(k.Index)
	t.isPolling = t.isPolling && e.Role == traits.RequestAwaited
	switch role := e.Role; role {
	case traits.MessageSent:
		count(w.sent, e)
		w.start(t, e, need{role: role, Envelope: e.Envelope, sequence: e.Sequence})
	case traits.ReceivePosted:
		w.start(t, e, need{role: role, Envelope: e.Envelope})
	case traits.CollectiveEntered:
		w.enter(t, e)
	case traits.MessageReceived:
		count(w.received, e)
		delete(w.pending, e.Request)
	case traits.RequestCompleted, traits.RequestCancelled:
		delete(w.pending, e.Request)
	case traits.RequestAwaited:
		w.await(t, e)
	}
}

func count(last map[messages.Envelope]uint64, e *messages.Event) {
	if len(last) > mostEnvelopes {
		clear(last)
	}
	last[e.Envelope] = e.Sequence
}

func (w *Watch) start(t *thread, e *messages.Event, n need) {
	if e.Request == 0 {
		t.add(n)
		return
	}
	if len(w.pending) >= mostRequests {
		clear(w.pending)
	}
	w.pending[e.Request] = n
}

func (t *thread) add(n need) {
	if len(t.needs) < mostRequests {
		t.needs = append(t.needs, n)
	}
}

func (w *Watch) enter(t *thread, e *messages.Event) {
	if c := w.comms[e.Comm]; c != nil {
		c.entered = collective{e.Sequence, e.Operation}
		w.use(c)
	}
	pattern, _ := e.Pattern()
	w.start(t, e, need{role: e.Role, Envelope: e.Envelope, sequence: e.Sequence, operation: e.Operation, pattern: pattern, root: e.Root})
}

func (w *Watch) await(t *thread, e *messages.Event) {
	if e.Request == 0 {
		t.add(need{role: traits.ReceivePosted, Envelope: e.Envelope})
	} else if n, isKnown := w.pending[e.Request]; isKnown {
		t.add(n)
	}
}

// Define takes the instant that describes a communicator.
func (w *Watch) Define(o *stream.Occurrence) {
	defined, ok := messages.ReadCommunicator(o.Attrs)
	if !ok {
		return
	}
	w.rank, w.size = defined.WorldRank, defined.WorldSize
	if len(w.comms) >= mostCommunicators {
		w.hasForgotten = true
		maps.DeleteFunc(w.comms, func(id uint64, c *communicator) bool {
			return id != messages.World && c.lastUse+mostCommunicators/2 < w.uses
		})
	}
	if w.comms[defined.ID] == nil {
		w.comms[defined.ID] = new(communicator)
	}
	c := w.comms[defined.ID]
	c.Communicator = defined
	w.use(c)
}

func (w *Watch) use(c *communicator) {
	w.uses++
	c.lastUse = w.uses
}
