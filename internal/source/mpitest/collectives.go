package mpitest

import "time"

// meeting is one collective.
type meeting struct {
	entered map[int]time.Duration // by rank
	last    time.Duration
}

// needs returns when the ranks that r depends on had all entered, if they have.
type needs func(r Rank, m *meeting) (time.Duration, bool)

func everyone(r Rank, m *meeting) (time.Duration, bool) { return m.last, len(m.entered) == r.comm.size }

func only(ranks ...int) needs {
	return func(_ Rank, m *meeting) (last time.Duration, all bool) {
		for _, rank := range ranks {
			at, hasEntered := m.entered[rank]
			if !hasEntered {
				return 0, false
			}
			last = max(last, at)
		}
		return last, true
	}
}

func thoseAhead(r Rank, m *meeting) (last time.Duration, all bool) {
	ahead := 0
	for rank, at := range m.entered {
		if r.comm.indexOf(rank) <= r.comm.indexOf(r.Number) {
			ahead++
			last = max(last, at)
		}
	}
	return last, ahead > r.comm.indexOf(r.Number)
}

// Barrier waits for all.
func (r Rank) Barrier() { r.collective("MPI_Barrier", collectiveCall, none, 0, everyone) }

// Allreduce waits for all.
func (r Rank) Allreduce(bytes uint64) {
	r.collective("MPI_Allreduce", collectiveCall, none, bytes, everyone)
}

// Scan waits for the ranks ahead.
func (r Rank) Scan(bytes uint64) { r.collective("MPI_Scan", collectiveCall, none, bytes, thoseAhead) }

// NeighborAllgather waits for the ranks that [Rank.From] named.
func (r Rank) NeighborAllgather(bytes uint64) {
	r.collective("MPI_Neighbor_allgather", collectiveCall, none, bytes, only(r.comm.sources...))
}

// Bcast waits for the root.
func (r Rank) Bcast(root int, bytes uint64) {
	sent, received := uint64(0), bytes
	if r.Number == root {
		sent, received = bytes, 0
	}
	r.finish(r.meet("MPI_Bcast", collectiveCall, 0, root, sent, received, only(root)))
}

// Reduce has the root wait for all.
func (r Rank) Reduce(root int, bytes uint64) {
	if r.Number == root {
		r.collective("MPI_Reduce", collectiveCall, root, bytes, everyone)
	} else {
		r.finish(r.meet("MPI_Reduce", collectiveCall, 0, root, bytes, 0, only(r.Number)))
	}
}

// Iallreduce starts an Allreduce.
func (r Rank) Iallreduce(bytes uint64) Request {
	defer r.leave()
	return r.meet("MPI_Iallreduce", localCollectiveCall, r.newRequest(), none, bytes, bytes, everyone)
}

func (r Rank) collective(function string, of Class, root int, bytes uint64, waitsFor needs) {
	r.finish(r.meet(function, of, 0, root, bytes, bytes, waitsFor))
}

func (r Rank) meet(function string, of Class, request uint64, root int, sent, received uint64, waitsFor needs) Request {
	r.sequences[r.comm.id]++
	key := [2]uint64{r.comm.id, r.sequences[r.comm.id]}
	m := r.collectives[key]
	if m == nil {
		m = &meeting{entered: make(map[int]time.Duration)}
		r.collectives[key] = m
	}
	m.entered[r.Number] = r.now
	m.last = max(m.last, r.now)
	if len(m.entered) == r.comm.size {
		delete(r.collectives, key)
	}
	r.begin(collectiveRecord, function, 0, uint64(of), request, key[1], uint64(root), sent, received)
	done := func() (time.Duration, bool) {
		ready, isKnown := waitsFor(r, m)
		return ready + r.Latency, isKnown
	}
	return Request{request, done, func() { r.recordCompleted(request) }}
}
