package otf2

// The first pass over receives. A reader gives the messages of a channel to its receives in the order
// in which those were posted. So a receive is in the archive only if its post is, and those before it are whole.

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/internal/trace/messages"
	"github.com/weft/weft/stream"
)

// receipt is a receive that waits for its sequence number.
type receipt struct {
	isLogged bool
	at       int64
	channel  channel
	sequence uint64 // that was logged
}

// earlyPost is a receive that was posted before the window, and is still pending.
type earlyPost struct {
	number, request uint64
	track           stream.Track
}

func (r *recorder) post(e *spans.Event, m *messages.Event) {
	r.messaging.order.Post(m.Request, m.Envelope)
	if r.now.isEarly && e.Selected {
		r.messaging.posts++
		r.messaging.early[m.Request] = earlyPost{r.messaging.posts, m.Request, e.Track}
	}
	r.start(e, entry{op: opPost, request: m.Request})
}

// postEarly logs the early posts at the start of the window. It comes before anything else in that.
func (r *recorder) postEarly(from time.Duration) {
	byNumber := func(a, b earlyPost) int { return cmp.Compare(a.number, b.number) }
	for _, p := range slices.SortedFunc(maps.Values(r.messaging.early), byNumber) {
		posted := entry{op: opPost, request: p.request, marks: truncated}
		at := r.addOn(&posted, p.track, from)
		r.messaging.started[p.request] = start{posted, at}
	}
	clear(r.messaging.early)
}

func (r *recorder) receive(e *spans.Event, m *messages.Event) {
	posted, isLogged := r.messaging.take(m.Request)
	received, ok := r.entryOf(opReceive, e, m)
	hasPost := m.Request == 0 || isLogged && posted.op == opPost
	if ok && !hasPost {
		r.result.tally.unpaired++
	}
	if !ok || !hasPost {
		r.messaging.order.Receive(m, receipt{})
		return
	}
	received.hindsight = m.Sequence
	at := r.addOn(&received, e.Track, e.Begin)
	r.messaging.order.Receive(m, receipt{true, at, channelOf(&received), m.Sequence})
}

// settle gives a receive the sequence number of its send. One that is still held at the end was posted after another that
// never completed here. A reader would give it that one's message.
func (r *recorder) settle(of receipt, sequence uint64) {
	if !of.isLogged {
		return
	}
	if r.messaging.isClosing {
		r.log.revise(of.at, inDoubt)
		return
	}
	if sequence != of.sequence {
		r.log.revise(of.at, sequence)
	}
	r.messaging.sequences.see(of.channel, sequence)
}
