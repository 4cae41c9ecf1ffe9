package timeline

// What passed between ranks. It is known only once their logs have been replayed together.

import (
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// maxLongest is how many messages are kept, and how many waits.
const maxLongest = 20_000

// Message is one that was matched.
type Message struct {
	From, To *stream.Process
	// Sent is when the call that sent it began. The call that received it lasted from Awaited to Received.
	Sent, Awaited, Received time.Duration
	Bytes                   uint64
}

// Wait is a call, or some polls, that waited for another rank from From to Until.
type Wait struct {
	Of, For     *stream.Process
	Kind        string
	Row         *rows.Row
	Begin, End  time.Duration
	From, Until time.Duration
	// Waited leaves out what comes of ranks having joined the job at different times.
	Waited time.Duration
	// Root is the largest cause. It is nil if that is the start of the job, or very many small ones.
	Root *model.Doing
}

// Longest keeps the longest of very many things.
type Longest[T interface{ length() time.Duration }] struct {
	// Count is of all that there were.
	Count uint64
	kept  []T
	least time.Duration
}

func (m Message) length() time.Duration { return m.Received - m.Sent }
func (w Wait) length() time.Duration    { return w.Until - w.From }

func (l *Longest[T]) add(thing T) {
	l.Count++
	if l.Count > 2*maxLongest && thing.length() <= l.least {
		return
	}
	l.kept = append(l.kept, thing)
	if len(l.kept) == 2*maxLongest {
		lists.SortBy(l.kept, T.length)
		l.kept = l.kept[:maxLongest]
		l.least = l.kept[maxLongest-1].length()
	}
}

// Halved returns the longest first, with their limit halved so many times.
func (l *Longest[T]) Halved(times int) []T {
	lists.SortBy(l.kept, T.length)
	return l.kept[:min(len(l.kept), maxLongest>>times)]
}

// Exchanges is of all jobs. The zero value is empty.
type Exchanges struct {
	Messages Longest[Message]
	Waits    Longest[Wait]
	// Path is the critical one across ranks. Its tracks have no kind, as in a [Where].
	Path Path

	waits   worst[waitKey]
	traffic worst[[2]int]
}

// waitKey has the rank of the root cause, or anyRank.
type waitKey struct {
	kind string
	row  *rows.Row
	root int
}

const anyRank = -1

func callsOf(p *stream.Process) Where { return Where{Track: stream.Track{Process: p}} }

// AddMessage takes one in the selection.
func (x *Exchanges) AddMessage(m Message) {
	x.Messages.add(m)
	x.traffic.offer([2]int{m.From.Rank, m.To.Rank}, max(0, m.length()), func() *Instance {
		return &Instance{On: callsOf(m.To), Lane: NoLane, Begin: min(m.Sent, m.Received), End: m.Received}
	})
}

// AddWait takes one in the selection.
func (x *Exchanges) AddWait(w Wait) {
	x.Waits.add(w)
	instance := func() *Instance {
		return &Instance{On: callsOf(w.Of), Lane: NoLane, Begin: w.Begin, End: w.End, Row: w.Row, Detail: &Detail{Cause: w.Cause()}}
	}
	x.waits.offer(waitKey{w.Kind, w.Row, anyRank}, w.Waited, instance)
	if w.Root != nil {
		x.waits.offer(waitKey{w.Kind, w.Row, w.Root.Rank}, w.Waited, instance)
	}
}

// Cause says whom it was for.
func (w Wait) Cause() *Cause {
	c := &Cause{Kind: w.Kind, By: callsOf(w.For), Begin: w.From, End: w.Until}
	if w.Root != nil {
		c.Code = words.Doing(*w.Root)
		if w.Root.Rank != w.For.Rank {
			c.RootRank = new(w.Root.Rank)
		}
	}
	return c
}

// Instances returns the worst waits and messages.
func (x *Exchanges) Instances() (all Instances) {
	for key, s := range x.waits.byKey {
		subject := OfFault(key.kind, "", key.row.Place())
		if key.root == anyRank {
			all.bySort[worstFaults].gather(subject, s)
			all.bySort[worstFaults].gather(OfFault(key.kind, "", model.Place{}), s)
		} else {
			all.bySort[longestByRank].gather(subject.OnRank(key.root), s)
		}
	}
	for pair, s := range x.traffic.byKey {
		all.bySort[longestSpans].gather(OfTraffic(pair[0], pair[1]), s)
	}
	return all
}
