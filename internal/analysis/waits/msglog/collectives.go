package msglog

import (
	"math"

	"github.com/weft/weft/internal/trace/messages"
	"github.com/weft/weft/metadata"
)

// communicators is what the entries of a process need to know of them. The zero value has none.
type communicators struct {
	byID map[uint64]*communicator
	// neighbours has the indexes of the log's, by their text.
	neighbours map[string]int32
}

type communicator struct {
	size, index, neighbours int32
	joinsGroups             bool
	// sequence is that of its last collective, or 0.
	sequence uint64
}

// Define takes the attributes of a communicator, from the first library call on.
func (r *Recorder) Define(attrs metadata.Set) {
	defined, isValid := messages.ReadCommunicator(attrs)
	if !isValid {
		return
	}
	all := &r.comms
	if all.byID == nil {
		all.byID = make(map[uint64]*communicator)
		all.neighbours = make(map[string]int32)
		r.log.Job = defined.Job
		r.log.Rank = defined.WorldRank
		r.log.Size = defined.WorldSize
	}
	sources := attrs.Get(messages.KeySources).String()
	if _, isKnown := all.neighbours[sources]; !isKnown {
		all.neighbours[sources] = int32(len(r.log.Neighbours))
		r.log.Neighbours = append(r.log.Neighbours, defined.Sources)
	}
	c := &communicator{
		size: int32(defined.Size()), index: int32(defined.Members.Index(defined.WorldRank)),
		neighbours: all.neighbours[sources], joinsGroups: defined.Remote.Len() > 0,
	}
	if earlier := all.byID[defined.ID]; earlier != nil {
		c.sequence = earlier.sequence
	}
	all.byID[defined.ID] = c
}

func (r *Recorder) enter(t *thread, e *messages.Event) {
	entry := Entry{Start: t.call.start, Comm: e.Comm, Root: e.Root, Flags: r.flags(t)}
	if sums := &r.log.Sites[t.call.site].Sums; entry.Flags.Has(InWindow | Selected) {
		sums.Sent += e.Bytes
		sums.Received += e.Received
	}
	if c := r.comms.byID[e.Comm]; c != nil {
		r.place(&entry, e, c)
	}
	if e.Request == 0 {
		t.own.entries = append(t.own.entries, entry)
		return
	}
	r.complete(e.Request, Episode{}) // in case the end of an earlier one was lost
	r.collectives[e.Request] = entry
}

// place says which collective of a communicator an entry is of, and whom it depends on.
func (r *Recorder) place(entry *Entry, e *messages.Event, c *communicator) {
	entry.Sequence = e.Sequence
	if entry.Sequence == 0 && !r.hasGap {
		entry.Sequence = c.sequence + 1
	}
	c.sequence = entry.Sequence
	entry.Size = c.size
	entry.Index = c.index
	entry.Neighbours = c.neighbours
	if c.joinsGroups { // it stays loose, since a rank need not wait for its own group
		return
	}
	pattern, binds := e.Pattern()
	entry.Pattern = pattern
	if binds {
		entry.Flags |= Binds
	}
}

// enterLeaving makes the call that leaves the job a collective of the world, in which most libraries wait for all.
// It has no flags, so it is not counted as one.
func (r *Recorder) enterLeaving(t *thread) {
	t.own.entries = append(t.own.entries, Entry{
		Start: t.call.start, Comm: messages.World, Sequence: math.MaxInt64, Size: r.log.Size, Index: r.log.Rank,
	})
}
