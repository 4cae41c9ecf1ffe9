package waits

import "time"

// meetings has the last few times at which a rank was in step with others: when one ended its waiting,
// or when all ranks of a communicator were in a collective.
type meetings struct {
	recent [8]meeting
	count  int
	// withAll is the last time that all ranks met, or else the start of the job.
	withAll time.Duration
}

type meeting struct {
	// with is a communicator, or the index of a rank.
	with   uint64
	isComm bool
	at     time.Duration
}

// gathering is a collective that all ranks of a communicator were in at once. The zero value is none.
type gathering struct {
	comm       uint64
	at         time.Duration
	isWholeJob bool
}

func (m meeting) isWithSame(other meeting) bool {
	return m.with == other.with && m.isComm == other.isComm
}

func (m *meetings) gather(g gathering) {
	switch {
	case g.isWholeJob:
		m.withAll = g.at
		m.count = 0
	case g.comm != 0:
		m.add(meeting{g.comm, true, g.at})
	}
}

// add replaces the last meeting with the same ranks, or else the oldest if there is no room.
func (m *meetings) add(next meeting) {
	oldest := 0
	for i, known := range m.recent[:m.count] {
		if known.isWithSame(next) {
			m.recent[i] = next
			return
		}
		if known.at < m.recent[oldest].at {
			oldest = i
		}
	}
	if m.count < len(m.recent) {
		oldest = m.count
		m.count++
	}
	m.recent[oldest] = next
}

// lastWith returns when two ranks last met each other, or both met the same others.
func (m *meetings) lastWith(ours int32, other *meetings, theirs int32) time.Duration {
	last := min(m.withAll, other.withAll)
	for _, their := range other.recent[:other.count] {
		if their.isWithSame(meeting{with: uint64(ours)}) {
			last = max(last, their.at)
		}
	}
	for _, our := range m.recent[:m.count] {
		if our.at <= last {
			continue
		}
		if our.isWithSame(meeting{with: uint64(theirs)}) {
			last = our.at
		}
		for _, their := range other.recent[:other.count] {
			if our.isWithSame(their) {
				last = max(last, min(our.at, their.at))
			}
		}
	}
	return last
}
