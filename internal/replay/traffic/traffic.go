// Package traffic finds the messages and collectives that pass between hosts, for package skew.
//
// A [File] hears one file's notifications, and writes down the start and the end of each exchange under a
// key that both sides agree on. It sorts them in runs of a fixed size. [Match] merges all runs, so that the
// parts of an exchange meet. Runs and exchanges spill to disk, so memory does not follow the messages.
//
// A receiver numbers the messages of a channel as it completes them, which need not be the order of their
// sends. That does no harm here: once k have been received, k have been sent.
package traffic

import (
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/weft/weft/internal/trace"
	"github.com/weft/weft/internal/trace/messages"
	"github.com/weft/weft/internal/trace/spill"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

// mostPending is how many non-blocking collectives of a process are followed at once.
const mostPending = 1 << 16

// File is the subscriber for one file, whose times must count from its own start.
type File struct {
	// Host is the name of the clock that it was recorded by, and Start is its start by that clock.
	Host  string
	Start time.Duration

	runs      runWriter
	processes []*process // those that have said which rank they are

	classes    traits.Classes
	byPoint    map[*stream.Point]*traits.Class
	byIdentity map[*stream.Process]*process
	recent     *call
	recentOn   stream.Track
}

// process is one rank.
type process struct {
	number      int32 // in the file, once isRank
	isRank      bool
	pid         int
	launch      launch
	rank        int32
	first, last time.Duration

	comms   map[uint64]communicator
	calls   map[uint64]*call // by track
	pending map[uint64]entry // the ends of collectives, by request
}

// launch is all that a process knows of its job.
type launch struct {
	id   uint64
	size int32
}

type communicator struct {
	place           int32 // of the process, among the members
	remote          messages.Ranks
	side, otherSide uint64 // equal unless it joins two groups
}

// call is the latest on a track.
type call struct {
	process  *process
	begin    time.Duration
	ends     int   // how many exchanges it has completed
	held     entry // the first of those, until it is known whether others follow
	leaves   entry // the end of its own collective, if isInside
	isInside bool
}

// NewFile returns a subscriber that writes into store. [File.Close] must follow its last notification.
func NewFile(store *spill.Store, host string, start time.Duration) *File {
	return &File{
		Host: host, Start: start, runs: runWriter{store: store},
		byPoint: make(map[*stream.Point]*traits.Class), byIdentity: make(map[*stream.Process]*process),
	}
}

// Close keeps only what [Match] needs.
func (f *File) Close() {
	f.runs.close()
	for _, p := range f.processes {
		*p = process{pid: p.pid, launch: p.launch, rank: p.rank, first: p.first, last: p.last}
	}
	*f = File{Host: f.Host, Start: f.Start, runs: f.runs, processes: f.processes}
}

// Notify takes in one notification.
func (f *File) Notify(n stream.Notification) {
	o := trace.OccurrenceOf(n)
	o.Time = n.Time()
	f.ReadOccurrence(n.Point(), &o)
}

// ReadOccurrence is Notify, as a replay calls it on its only subscriber.
func (f *File) ReadOccurrence(point *stream.Point, o *stream.Occurrence) {
	class := f.byPoint[point]
	if class == nil {
		class = f.classes.Of(point)
		f.byPoint[point] = class
	}
	switch role := class.Role; {
	case class.Ends:
		f.leave(f.callOn(o.Track), o)
	case role.IsLibraryCall():
		f.callOn(o.Track).begin = o.Time
	case role == traits.Communicator:
		f.define(f.callOn(o.Track).process, o)
	case role.IsMessaging() && !o.Inferred:
		f.exchange(f.callOn(o.Track), role, o)
	}
}

func (f *File) callOn(track stream.Track) *call {
	if f.recent != nil && track == f.recentOn {
		return f.recent
	}
	p := f.byIdentity[track.Process]
	if p == nil {
		p = &process{pid: track.Process.PID, comms: make(map[uint64]communicator), calls: make(map[uint64]*call), pending: make(map[uint64]entry)}
		f.byIdentity[track.Process] = p
	}
	if p.calls[track.ID] == nil {
		p.calls[track.ID] = &call{process: p}
	}
	f.recent = p.calls[track.ID]
	f.recentOn = track
	return f.recent
}

func (f *File) define(p *process, o *stream.Occurrence) {
	c, ok := messages.ReadCommunicator(o.Attrs)
	if !ok {
		return
	}
	if !p.isRank {
		p.isRank = true
		p.number = int32(len(f.processes))
		p.launch = launch{c.Job, c.WorldSize}
		p.rank = c.WorldRank
		p.first = o.Time
		p.last = o.Time
		f.processes = append(f.processes, p)
	}
	place := c.Members.Index(p.rank)
	if place < 0 || c.Size() < 2 {
		delete(p.comms, c.ID)
		return
	}
	described := communicator{place: int32(place), remote: c.Remote}
	if c.Remote.Len() > 0 {
		described.side = firstOf(c.Members)
		described.otherSide = firstOf(c.Remote)
	}
	p.comms[c.ID] = described
}

func firstOf(ranks messages.Ranks) uint64 {
	for rank := range ranks.All() {
		return uint64(rank)
	}
	return 0
}

func (f *File) exchange(c *call, role traits.Role, o *stream.Occurrence) {
	p := c.process
	if !p.isRank {
		return
	}
	p.last = o.Time
	switch role {
	case traits.MessageSent, traits.MessageReceived:
		f.message(c, new(messages.Read(role, o.Attrs)), o.Time)
	case traits.CollectiveEntered:
		f.collective(c, new(messages.Read(role, o.Attrs)), o.Time)
	case traits.RequestCompleted, traits.RequestCancelled:
		if len(p.pending) == 0 {
			return
		}
		request := o.Attrs.Get(messages.KeyRequest).Unsigned()
		if end, isPending := p.pending[request]; isPending && role == traits.RequestCompleted {
			f.complete(c, end, o.Time)
		}
		delete(p.pending, request)
	default: // it binds nothing
	}
}

func (f *File) message(c *call, e *messages.Event, now time.Duration) {
	p := c.process
	if e.Sequence == 0 || e.Peer == messages.Any || e.Peer == p.rank {
		return
	}
	part := entry{sequence: e.Sequence, process: p.number, time: now}
	if e.Role == traits.MessageSent {
		part.key = p.keyOf(e.Comm, uint64(p.rank)<<32|uint64(e.Peer), uint64(e.Tag))
		f.runs.add(part)
		return
	}
	part.key = p.keyOf(e.Comm, uint64(e.Peer)<<32|uint64(p.rank), uint64(e.Tag))
	part.flags = isEnd | isAlone
	part.bytes = clampBytes(e.Bytes)
	f.complete(c, part, now)
}

func (f *File) collective(c *call, e *messages.Event, now time.Duration) {
	p := c.process
	comm, isKnown := p.comms[e.Comm]
	if !isKnown || e.Sequence == 0 {
		return
	}
	pattern, binds := e.Pattern()
	starts, ends := comm.parts(pattern, p.rank, e.Root)
	// The operation and the root are in the key, so that ranks which disagree on those never meet.
	operation := xxhash.Sum64String(e.Operation) + uint64(e.Root)
	part := entry{key: p.keyOf(e.Comm, operation, comm.side), sequence: e.Sequence, process: p.number, time: now}
	if pattern == messages.Prefix {
		part.flags = isOrdered
		part.place = comm.place
	}
	if starts {
		f.runs.add(part)
	}
	if !ends || !binds {
		return
	}
	part.key = p.keyOf(e.Comm, operation, comm.otherSide)
	part.flags |= isEnd
	part.bytes = clampBytes(e.Received)
	switch {
	case e.Request == 0:
		if pattern == messages.AllToAll {
			part.flags |= isTogether
		}
		c.leaves = part
		c.isInside = true
	case len(p.pending) < mostPending:
		p.pending[e.Request] = part
	}
}

// parts says whether others wait for a rank in a collective, and whether it waits for others.
func (c *communicator) parts(pattern messages.Pattern, rank, root int32) (starts, ends bool) {
	joinsTwo := c.remote.Len() > 0
	facesRoot := root != messages.Any && root != rank && (!joinsTwo || c.remote.Index(root) >= 0)
	switch pattern {
	case messages.AllToAll:
		return true, true
	case messages.Prefix:
		return !joinsTwo, !joinsTwo
	case messages.FromRoot:
		return root == rank, facesRoot
	case messages.ToRoot:
		return facesRoot, root == rank
	default:
		return false, false
	}
}

// complete takes the end of an exchange.
func (f *File) complete(c *call, end entry, now time.Duration) {
	end.time = now
	end.took = max(now-c.begin, 0)
	c.ends++
	if c.ends == 1 {
		c.held = end
		return
	}
	c.held.flags &^= isAlone
	end.flags &^= isAlone
	f.runs.add(end)
}

func (f *File) leave(c *call, o *stream.Occurrence) {
	if c.isInside {
		c.isInside = false
		if hasFailed := o.Attrs.Get(messages.KeyError).Unsigned() != 0; !o.Inferred && !hasFailed {
			f.complete(c, c.leaves, o.Time)
		}
	}
	if c.ends > 0 {
		c.ends = 0
		f.runs.add(c.held)
	}
}

// keyOf mixes all that names a series of exchanges into one word.
func (p *process) keyOf(comm, a, b uint64) (key uint64) {
	for _, word := range [...]uint64{p.launch.id, uint64(p.launch.size), comm, a, b} {
		key = (key ^ word) * 0x9e3779b97f4a7c15
		key = (key ^ key>>32) * 0xd6e8feb86659fd93
		key ^= key >> 29
	}
	return key
}

func clampBytes(n uint64) uint32 { return uint32(min(n, 1<<32-1)) }
