package timeline

// A message is a flow from the begin of the call that sent it to the end of the one that received it.
// Each side works out the flow's ID by itself, and the viewer joins the two.

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/export/internal/spool"
	"github.com/weft/weft/export/internal/traffic"
	"github.com/weft/weft/internal/trace/traits"
)

// jobStep is how far apart the IDs of one message would be in two jobs that follow each other. It is odd.
const jobStep = 0x9e3779b97f4a7c15

// rank is what is kept of a process that passes messages.
type rank struct {
	*traffic.Member
	follower   *traffic.Process // nil once the process has ended
	routes     map[route]balance
	unnumbered int
}

type route struct{ sender, receiver int32 }

// balance is the ends of flows that were written as sent, less those written as received. It is
// zero if they all pair up.
type balance struct {
	count int64
	ids   uint64 // their sum
	// times is the sum of theirs. Of flows that pair up, it is positive only if some go back in time.
	times time.Duration
}

func (b balance) plus(other balance) balance {
	return balance{b.count + other.count, b.ids + other.ids, b.times + other.times}
}

// followerOf returns nil unless the process of an event is passing messages.
func (t *Timeline) followerOf(e *spans.Event) *traffic.Process {
	if !traffic.Concerns(e) && e.Class.Role != traits.Loss && e.Class.Role != traits.Paused {
		return nil
	}
	if p := t.processes[e.Track.Process]; p != nil && p.rank != nil {
		return p.rank.follower
	}
	if !traffic.Concerns(e) {
		return nil
	}
	t.dropEndedFollowers()
	follower := traffic.NewProcess(e, &t.jobs, t.selection, nil)
	r := &rank{Member: follower.Member, follower: follower, routes: make(map[route]balance)}
	t.process(e.Track.Process).rank = r
	t.following[e.Track.Process] = r
	return follower
}

func (t *Timeline) dropEndedFollowers() {
	for process, r := range t.following {
		if process.Ended {
			r.follower = nil
			delete(t.following, process)
		}
	}
}

// keepSteps gives a slice what its call did. Each step takes a place in the queue, which so bounds their memory.
func (t *Timeline) keepSteps(s *Slice, steps []traffic.Step) {
	s.steps = steps
	for i := 1; i < len(steps); i++ {
		t.enqueue(write{is: nothing})
	}
}

// tieMessages is for a slice that is about to be written. Until then its receives could still get their numbers.
func (t *Timeline) tieMessages(s *Slice) {
	if len(s.steps) == 0 {
		return
	}
	process := s.Lane.Process
	for _, step := range s.steps {
		switch isEnd := step.Role == traits.MessageSent || step.Role == traits.MessageReceived; {
		case !isEnd || step.Op.IsVoid:
		case step.Op.Sequence == 0:
			process.rank.unnumbered++
		case step.Role == traits.MessageSent:
			s.Sent = append(s.Sent, t.flowOf(process, step.Op, +1, s.Begin))
		default:
			s.Received = append(s.Received, t.flowOf(process, step.Op, -1, s.End))
		}
	}
	s.Attrs = appendMessages(s.Attrs, s.steps)
	s.steps = nil
}

// flowOf also adds the flow to the balance of its route.
func (t *Timeline) flowOf(process *Process, op *traffic.Op, sign int64, at time.Duration) spool.Flow {
	r := process.rank
	sender, receiver := op.Route(r.Rank)
	id := hash(op.Comm, uint64(sender), uint64(receiver), uint64(op.Tag), op.Sequence)
	way := route{sender, receiver}
	r.routes[way] = r.routes[way].plus(balance{sign, uint64(sign) * id, time.Duration(sign) * at})

	flow := spool.Flow{PID: process.PID, ID: id}
	if t.isPart { // its job is known when it is merged
		return flow
	}
	return r.inJob(flow)
}

func (r *rank) inJob(flow spool.Flow) spool.Flow {
	flow.ID += r.Job * jobStep
	return flow
}

func hash(numbers ...uint64) uint64 {
	var room [64]byte
	key := room[:0]
	for _, n := range numbers {
		key = binary.LittleEndian.AppendUint64(key, n)
	}
	return xxhash.Sum64(key)
}

// ledger finds out whether every flow has both its ends, in a fixed room. Routes that
// share a balance can make it count too few, but cannot hide them all.
type ledger struct {
	balances   []balance
	unnumbered int
}

const ledgerSize = 1 << 12

// add takes a process whose slices have all been written.
func (l *ledger) add(r *rank) {
	if l.balances == nil {
		l.balances = make([]balance, ledgerSize)
	}
	for way, b := range r.routes {
		b.ids += uint64(b.count) * r.Job * jobStep
		at := hash(r.Job, uint64(way.sender), uint64(way.receiver)) % ledgerSize
		l.balances[at] = l.balances[at].plus(b)
	}
	l.unnumbered += r.unnumbered
	r.routes = nil
}

func (l *ledger) notes() (notes []string) {
	var unpaired int64
	var someGoBack bool
	for _, b := range l.balances {
		if b.count == 0 && b.ids != 0 { // a send and a receive of different messages
			unpaired += 2
		}
		unpaired += max(b.count, -b.count)
		someGoBack = someGoBack || b.count == 0 && b.ids == 0 && b.times > 0
	}
	if unpaired > 0 {
		notes = append(notes, fmt.Sprintf("the flows of %d or more messages are not drawn: only one of their ends is in the export", unpaired))
	}
	if someGoBack {
		notes = append(notes, "some flows are not drawn: by the clocks of their ranks, the messages arrived before they were sent")
	}
	if l.unnumbered > 0 {
		notes = append(notes, fmt.Sprintf("%d sends and receives have no flow: the trace does not say which messages they were", l.unnumbered))
	}
	return notes
}
