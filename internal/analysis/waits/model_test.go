package waits_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/analysis/waits"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/subscriber"
)

// naiveCall is a call as the simulation made it, with the calls that it needed.
type naiveCall struct {
	rank, line int
	begin, end time.Duration
	before     *naiveCall
	needs      []need
}

type need struct {
	kind string
	call *naiveCall
}

// plan is a random program, as a list of actions for each rank. Making them in one order for all rules out deadlock.
type plan struct {
	random  *rand.Rand
	actions [][]func(mpitest.Rank)
	last    []*naiveCall
	calls   []*naiveCall
	open    [][]*request
	traffic map[[2]int]uint64
}

type request struct {
	mpitest.Request
	needs []need
}

func (p *plan) call(rank, line int, do func(mpitest.Rank)) *naiveCall {
	c := &naiveCall{rank: rank, line: line, before: p.last[rank]}
	work := time.Duration(1 + p.random.IntN(int(ms)))
	if p.random.IntN(3) == 0 {
		work = 0
	}
	p.last[rank] = c
	p.calls = append(p.calls, c)
	p.actions[rank] = append(p.actions[rank], func(r mpitest.Rank) {
		r.Work(work)
		c.begin = r.Now()
		do(r.At(line))
		c.end = r.Now()
	})
	return c
}

// start makes a blocking call or else the other, and returns it with where its needs go.
func (p *plan) start(rank, line int, blocking func(mpitest.Rank), other func(mpitest.Rank) mpitest.Request) (*naiveCall, *[]need) {
	if other == nil || p.random.IntN(2) == 0 {
		c := p.call(rank, line, blocking)
		return c, &c.needs
	}
	q := new(request)
	p.open[rank] = append(p.open[rank], q)
	return p.call(rank, line+1, func(r mpitest.Rank) { q.Request = other(r) }), &q.needs
}

func (p *plan) message() {
	ranks := p.random.Perm(len(p.actions))
	from, to, tag, bytes := ranks[0], ranks[1], p.random.IntN(2), []uint64{8, large}[p.random.IntN(2)]
	p.traffic[[2]int{from, to}] += bytes
	send, ofSend := p.start(from, 10, func(r mpitest.Rank) { r.Send(to, tag, bytes) }, func(r mpitest.Rank) mpitest.Request { return r.Isend(to, tag, bytes) })
	post, ofReceive := p.start(to, 20, func(r mpitest.Rank) { r.Recv(from, tag) }, func(r mpitest.Rank) mpitest.Request { return r.AnyTag().Irecv(from, tag) })
	*ofSend = append(*ofSend, need{model.LateReceiver, post})
	*ofReceive = append(*ofReceive, need{model.LateSender, send})
}

func (p *plan) wait(rank, count int) {
	open := p.open[rank]
	p.random.Shuffle(len(open), func(i, j int) { open[i], open[j] = open[j], open[i] })
	chosen := slices.Clone(open[:count])
	p.open[rank] = open[count:]
	c := p.call(rank, 30, func(r mpitest.Rank) {
		var requests []mpitest.Request
		for _, q := range chosen {
			requests = append(requests, q.Request)
		}
		r.Wait(requests...)
	})
	for _, q := range chosen {
		c.needs = append(c.needs, q.needs...)
	}
}

func (p *plan) collective() {
	members := p.random.Perm(len(p.actions))[:2+p.random.IntN(len(p.actions)-1)]
	slices.Sort(members)
	id := uint64(0)
	for _, rank := range members {
		id |= 2 << rank
	}
	root := members[p.random.IntN(len(members))]
	blocking := func(r mpitest.Rank) { r.On(id, members...).Allreduce(8) }
	other := func(r mpitest.Rank) mpitest.Request { return r.On(id, members...).Iallreduce(8) }
	depends := func(_, _ int) bool { return true }
	switch p.random.IntN(3) {
	case 0:
		blocking, other = func(r mpitest.Rank) { r.On(id, members...).Bcast(root, 8) }, nil
		depends = func(_, on int) bool { return on == root }
	case 1:
		blocking, other = func(r mpitest.Rank) { r.On(id, members...).Reduce(root, 8) }, nil
		depends = func(rank, _ int) bool { return rank == root }
	}
	entries, needs := map[int]*naiveCall{}, map[int]*[]need{}
	for _, rank := range members {
		entries[rank], needs[rank] = p.start(rank, 40, blocking, other)
	}
	for _, rank := range members {
		for _, on := range members {
			if on != rank && depends(rank, on) {
				*needs[rank] = append(*needs[rank], need{model.CollectiveWait, entries[on]})
			}
		}
	}
}

func newPlan(random *rand.Rand, ranks int) *plan {
	p := &plan{
		random: random, actions: make([][]func(mpitest.Rank), ranks), last: make([]*naiveCall, ranks),
		open: make([][]*request, ranks), traffic: map[[2]int]uint64{},
	}
	for range 60 {
		switch rank, choice := random.IntN(ranks), random.IntN(6); {
		case choice == 0:
			p.collective()
		case choice <= 2 && len(p.open[rank]) > 0:
			p.wait(rank, 1+random.IntN(len(p.open[rank])))
		default:
			p.message()
		}
	}
	for rank := range ranks {
		p.wait(rank, len(p.open[rank]))
		p.call(rank, 0, func(mpitest.Rank) {}) // stands for MPI_Finalize
	}
	return p
}

// naive works out the results from the definitions, with every call in memory.
type naive struct {
	from, to time.Duration
	ideal    map[*naiveCall]time.Duration
}

func (n naive) within(begin, end time.Duration) time.Duration {
	return max(0, min(end, n.to)-max(begin, n.from))
}

// holds returns the needs that ended the call's waiting: for senders and collectives, and then for receivers.
func (c *naiveCall) holds() (holds []need) {
	const leastBlocked = 5 * time.Microsecond
	since := c.begin
	for _, ofReceivers := range []bool{false, true} {
		var last need
		for _, n := range c.needs {
			isHeld := n.call.begin > since && n.call.begin <= c.end && (!ofReceivers || n.call.begin >= since+leastBlocked)
			if (n.kind == model.LateReceiver) == ofReceivers && isHeld && (last.call == nil || n.call.begin > last.call.begin) {
				last = n
			}
		}
		if last.call != nil {
			holds = append(holds, last)
			since = last.call.begin
		}
	}
	return holds
}

func (c *naiveCall) workedFrom() time.Duration {
	if c.before == nil {
		return 0
	}
	return c.before.end
}

func (n naive) idealBegin(c *naiveCall) time.Duration {
	if known, isKnown := n.ideal[c]; isKnown {
		return known
	}
	var ready time.Duration
	if c.before != nil {
		ready = n.idealBegin(c.before)
		for _, need := range c.before.needs {
			if need.kind != model.LateReceiver {
				ready = max(ready, n.idealBegin(need.call))
			}
		}
		for _, need := range c.before.holds() {
			ready = max(ready, n.idealBegin(need.call))
		}
	}
	n.ideal[c] = ready + n.within(c.workedFrom(), c.begin)
	return n.ideal[c]
}

// path adds up, by rank, the critical path that leads to the begin of a call.
func (n naive) path(c *naiveCall, sums map[int]time.Duration) {
	sums[c.rank] += n.within(c.workedFrom(), c.begin)
	if c = c.before; c == nil {
		return
	}
	next := c
	if holds := c.holds(); len(holds) > 0 {
		next = holds[len(holds)-1].call
	}
	sums[c.rank] += n.within(next.begin, c.end)
	n.path(next, sums)
}

func TestRandomJobsAgreeWithANaiveModel(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		waits.SpillAfter(t, []int{2, 16, 1000}[seed%3])
		job := mpitest.Job{Ranks: 2 + random.IntN(4), Latency: time.Duration(random.IntN(2)) * 3 * time.Microsecond}
		p := newPlan(random, job.Ranks)
		paths := write(t, job, func(r mpitest.Rank) {
			for _, action := range p.actions[r.Number] {
				action(r)
			}
		})
		n := naive{to: time.Hour, ideal: map[*naiveCall]time.Duration{}}
		if seed%2 == 1 {
			n.from = time.Duration(random.IntN(int(5 * ms)))
			n.to = n.from + 5*ms
		}
		random.Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
		r := readSome(t, subscriber.Selection{From: n.from, To: n.to}, paths...)
		t.Log("seed", seed)
		n.checkWaits(t, p, r)
		n.checkLengths(t, p, r, job.Latency > 0)
		if n.from == 0 {
			checkTraffic(t, p, r, absentRank)
			slices.Sort(paths)
			checkTraffic(t, p, read(t, paths[1:]...), 0)
		}
	}
}

func (n naive) checkWaits(t *testing.T, p *plan, r *model.Result) {
	require.Zero(t, r.Communication.Unmatched)
	want, got := map[string]time.Duration{}, map[string]time.Duration{}
	name := func(line int, kind string) string { // a sender and a collective may come at the same instant
		return fmt.Sprint(line, " ", kind == model.LateReceiver)
	}
	for _, c := range p.calls {
		since := c.begin
		for _, hold := range c.holds() {
			if waited := n.within(since, hold.call.begin); waited > 0 {
				want[name(c.line, hold.kind)] += waited
			}
			since = hold.call.begin
		}
	}
	for _, w := range r.Communication.Waits {
		if w.Call.Name != "MPI_Finalize" {
			got[name(w.Call.Line, w.Kind)] += w.Waited
		}
	}
	require.Equal(t, want, got)
}

func (n naive) checkLengths(t *testing.T, p *plan, r *model.Result, hasOnePath bool) {
	useful := make([]time.Duration, len(p.last))
	for _, c := range p.calls {
		useful[c.rank] += n.within(c.workedFrom(), c.begin)
	}
	last := p.last[0]
	var ideal time.Duration
	for rank, c := range p.last {
		require.Equal(t, useful[rank], r.Communication.Ranks[rank].Outside)
		ideal = max(ideal, n.idealBegin(c))
		if c.begin > last.begin {
			last = c
		}
	}
	require.InDelta(t, float64(slices.Max(useful))/float64(ideal), r.Efficiency.MPI.Serialisation, 1e-12)
	require.InDelta(t, float64(ideal)/float64(n.within(0, last.begin)), r.Efficiency.MPI.Transfer, 1e-12)

	onPath := map[int]time.Duration{}
	n.path(last, onPath)
	var total time.Duration
	for _, share := range r.Communication.CriticalPath {
		onPath[share.Rank] -= share.Time
		total += share.Time
	}
	require.Equal(t, n.within(0, last.begin), total)
	for rank, difference := range onPath {
		if hasOnePath { // but for which rank a transfer is put down to, where two end at once
			require.InDelta(t, 0, difference, float64(20*time.Microsecond), "rank %d", rank)
		}
	}
}

const absentRank = -1

func checkTraffic(t *testing.T, p *plan, r *model.Result, missing int) {
	got := map[[2]int]uint64{}
	var withMissing uint64
	for _, m := range r.Messages {
		got[[2]int{m.From, m.To}] = m.Bytes
		if m.From == missing || m.To == missing {
			withMissing += m.Count
		}
	}
	require.Equal(t, p.traffic, got)
	require.Equal(t, withMissing, r.Communication.Unmatched.Sends+r.Communication.Unmatched.Receives)
}
