package traffic

import (
	"time"

	"github.com/weft/weft/stream"
)

// Member is a process's place in a job.
type Member struct {
	// Job is the launcher's name for it, plus the number of earlier jobs of that name.
	Job uint64
	// Rank is that in the world.
	Rank int32

	launch      launch
	identity    *stream.Process
	first, last time.Duration // of its calls
}

// launch is what the ranks of a job say of it. The name is 0 if the launcher gave none.
type launch struct {
	name uint64
	size int32
}

// HasRank reports whether Job and Rank are known.
func (m *Member) HasRank() bool { return m.launch.size > 0 }

func (m *Member) endedBefore(other *Member) bool { return m.identity.Ended && m.last < other.first }

func (m *Member) overlaps(other *Member) bool { return !m.endedBefore(other) && !other.endedBefore(m) }

// Jobs tells the jobs of an export apart, also if they have one name or none. The zero value is ready.
type Jobs struct{ byName map[uint64][]*job }

type job struct {
	founder *Member
	ranks   map[int32]bool
}

// Add sets the Job of a member that has a rank, which may be one that another Jobs has had.
// Its job is one that lacks that rank and ran at the same time. If several do, it is
// put in none of them: a message that is left unmatched is better than a wrong match.
func (j *Jobs) Add(m *Member) {
	namesakes := j.byName[m.launch.name]
	var lacking, fitting []*job
	for _, known := range namesakes {
		if known.founder.launch == m.launch && !known.ranks[m.Rank] {
			lacking = append(lacking, known)
		}
	}
	for _, known := range lacking {
		if known.founder.overlaps(m) {
			fitting = append(fitting, known)
		}
	}
	if trustsName := m.launch.name != 0 && len(namesakes) == 1; trustsName { // whatever the clocks say
		fitting = lacking
	}
	if len(fitting) == 1 {
		fitting[0].ranks[m.Rank] = true
		m.Job = fitting[0].founder.Job
		return
	}
	if j.byName == nil {
		j.byName = make(map[uint64][]*job)
	}
	m.Job = m.launch.name + uint64(len(namesakes))
	j.byName[m.launch.name] = append(namesakes, &job{founder: m, ranks: map[int32]bool{m.Rank: true}})
}
