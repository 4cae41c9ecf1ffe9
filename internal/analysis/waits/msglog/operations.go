package msglog

// Sends, receives and collectives. Each is written once it is known where it was waited for.

import (
	"math"

	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/analysis/waits/sorted"
	"github.com/weft/weft/internal/trace/messages"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

const (
	// tinyBytes is the most of a message whose cost is nearly all latency, on any network.
	tinyBytes = 256
	// mostPending is how many requests, or messages that a probe has found, are followed at a time.
	// A program that never completes its requests would have ever more.
	mostPending = 1 << 15
)

type operations struct {
	ends    sorted.Writer[End]
	entries sorted.Writer[Entry]
	ordinal uint64 // of the last end that had no number
	order   *messages.Order[End]
	comms   communicators

	// These are by request.
	sends       map[uint64]send
	receives    map[uint64]posting
	collectives map[uint64]Entry
	// found has the first probe of each message that is still to be received.
	found map[messages.Envelope]probe
}

// send is one that has not completed.
type send struct {
	End
	site int
}

// posting is a receive that has not completed. Its start is zero if a probe has taken the message, and no call has asked for it.
type posting struct {
	start   Start
	foundIn Episode
}

type probe struct {
	in   Episode
	call uint64
}

// own is what the open call of a thread has started, and will itself complete.
type own struct {
	sends   []send
	entries []Entry
}

func (r *Recorder) openOperations() {
	r.operations = operations{
		ends: sorted.Writer[End]{Stream: r.store.Create()}, entries: sorted.Writer[Entry]{Stream: r.store.Create()},
		order: messages.NewOrder(r.settle), sends: make(map[uint64]send), receives: make(map[uint64]posting),
		collectives: make(map[uint64]Entry), found: make(map[messages.Envelope]probe),
	}
}

// Event takes one that an instant describes, from the first library call on.
func (r *Recorder) Event(o *stream.Occurrence, e *messages.Event, k *spans.Track) {
	t := r.find(k)
	if t == nil || t.call.span == nil || e.Role == traits.RequestAwaited {
		return
	}
	r.setTime(o.Time)
	t.call.hasOperations = true
	t.episode.End = r.now
	switch e.Role {
	case traits.MessageSent:
		r.send(t, e)
	case traits.ReceivePosted:
		r.post(t, e)
	case traits.MessageFound:
		r.probe(t, e)
	case traits.MessageReceived:
		r.receive(t, e)
	case traits.CollectiveEntered:
		r.enter(t, e)
	case traits.RequestCompleted:
		isKnown := r.complete(e.Request, t.episode)
		t.call.isUnsplit = t.call.isUnsplit || !isKnown
	case traits.RequestCancelled:
		r.cancel(t, e)
	}
	if len(r.sends)+len(r.receives)+len(r.collectives)+len(r.found) > mostPending {
		r.forgetOperations()
	}
}

// flags returns those of an operation at this moment.
func (r *Recorder) flags(t *thread) Flags {
	flags := t.call.flags
	if r.table.Inside() {
		flags |= InWindow
	}
	if r.hasGap {
		flags |= AfterGap
	}
	return flags
}

func (r *Recorder) newEnd(t *thread, e *messages.Event) End {
	return End{Start: t.call.start, Bytes: e.Bytes, Comm: e.Comm, Peer: e.Peer, Tag: int64(e.Tag), Flags: r.flags(t)}
}

func (r *Recorder) number(sequence uint64) uint64 {
	if sequence != 0 && sequence < Unnumbered {
		return sequence
	}
	r.ordinal++
	return Unnumbered | r.ordinal
}

func (r *Recorder) send(t *thread, e *messages.Event) {
	end := send{r.newEnd(t, e), t.call.site}
	end.Flags |= IsSend
	end.Sequence = r.number(e.Sequence)
	r.countSend(&end, 1)
	if e.Request == 0 {
		t.own.sends = append(t.own.sends, end)
		return
	}
	r.complete(e.Request, Episode{}) // in case the end of an earlier one was lost
	r.sends[e.Request] = end
}

// takenBack is -1.
const takenBack = math.MaxUint64

func (r *Recorder) countSend(s *send, times uint64) {
	if sums := &r.log.Sites[s.site].Sums; s.Flags.Has(InWindow | Selected) {
		sums.Messages += times
		sums.Sent += times * s.Bytes
		if s.Bytes <= tinyBytes {
			sums.Tiny += times
		}
	}
}

// cancel drops a send that is known to have sent nothing, since the next takes its number. Only such a one has
// an envelope. Any other request may only have been freed, and so may yet send or receive.
func (r *Recorder) cancel(t *thread, e *messages.Event) {
	pending, isSend := r.sends[e.Request]
	switch last := len(t.own.sends) - 1; {
	case e.Peer != messages.Any && isSend:
		r.countSend(&pending, takenBack)
		delete(r.sends, e.Request)
	case e.Peer != messages.Any && e.Request == 0 && last >= 0:
		r.countSend(&t.own.sends[last], takenBack)
		t.own.sends = t.own.sends[:last]
	case !r.complete(e.Request, Episode{}):
		r.hasGap = true
		delete(r.receives, e.Request)
		r.order.Cancel(e.Request)
	}
}

func (r *Recorder) post(t *thread, e *messages.Event) {
	known, isKnown := r.receives[e.Request]
	if wasTaken := isKnown && known.start.Call == 0; !wasTaken {
		known = posting{}
		r.order.Post(e.Request, e.Envelope)
	}
	known.start = t.call.start
	r.receives[e.Request] = known
}

func (r *Recorder) probe(t *thread, e *messages.Event) {
	first, wasFound := r.found[e.Envelope]
	if !wasFound {
		first = probe{t.episode, t.call.start.Call}
	}
	if e.Request == 0 {
		r.found[e.Envelope] = first
		return
	}
	delete(r.found, e.Envelope)
	r.order.Post(e.Request, e.Envelope)
	r.receives[e.Request] = posting{foundIn: first.in}
}

func (r *Recorder) receive(t *thread, e *messages.Event) {
	end := r.newEnd(t, e)
	end.In = t.episode
	if end.Flags.Has(InWindow | Selected) {
		r.log.Sites[t.call.site].Received += e.Bytes
	}
	if e.Request != 0 {
		posted, isKnown := r.receives[e.Request]
		delete(r.receives, e.Request)
		if posted.start.Call != 0 || !isKnown {
			end.Start = posted.start
		}
		if posted.foundIn.Call != 0 {
			end.In = posted.foundIn
		}
	}
	if first, wasFound := r.found[e.Envelope]; wasFound && first.call < end.Start.Call {
		delete(r.found, e.Envelope)
		end.In = first.in
	}
	r.order.Receive(e, end)
}

func (r *Recorder) settle(receive End, sequence uint64) {
	receive.Sequence = r.number(sequence)
	r.writeEnd(&receive)
}

func (r *Recorder) writeEnd(end *End) {
	r.ends.Add(&sorted.Item[End]{Key: r.key(), Value: *end})
	r.log.EndCount++
}

func (r *Recorder) writeEntry(entry *Entry) {
	r.entries.Add(&sorted.Item[Entry]{Key: r.key(), Value: *entry})
}

func (r *Recorder) key() sorted.Key { return sorted.Key{Major: int64(r.now)} }

// complete writes the send or the collective of a request, and reports whether there was one.
func (r *Recorder) complete(request uint64, in Episode) bool {
	if end, isSend := r.sends[request]; isSend {
		delete(r.sends, request)
		end.In = in
		r.writeEnd(&end.End)
		return true
	}
	entry, isCollective := r.collectives[request]
	if isCollective {
		delete(r.collectives, request)
		entry.In = in
		r.writeEntry(&entry)
	}
	return isCollective
}

// endOperations writes those that the thread's call had for its own.
func (r *Recorder) endOperations(t *thread, hasReturned bool) {
	var in Episode
	if hasReturned && t.call.mayBlock() {
		in = Episode{t.episode.Call, t.episode.Begin, r.now}
	}
	for i := range t.own.sends {
		t.own.sends[i].In = in
		r.writeEnd(&t.own.sends[i].End)
	}
	for i := range t.own.entries {
		t.own.entries[i].In = in
		r.writeEntry(&t.own.entries[i])
	}
	t.own.sends = t.own.sends[:0]
	t.own.entries = t.own.entries[:0]
}
