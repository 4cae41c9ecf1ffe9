package engine

import (
	"fmt"

	"github.com/weft/weft/internal/trace/messages"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// job is what a trace shows of the ranks.
type job struct {
	size   int                     // 0 if no process says
	firsts map[int]*stream.Process // of each rank that has events
	latest *stream.Process
}

// meet takes the process of an event, unless that is the latest.
func (j *job) meet(p *stream.Process) {
	j.latest = p
	if !p.Ranked || j.firsts[p.Rank] != nil {
		return
	}
	if j.firsts == nil {
		j.firsts = make(map[int]*stream.Process)
	}
	j.firsts[p.Rank] = p
	j.grow(p.Ranks)
}

// define takes the attributes of a communicator. Not every launcher says how many ranks there are.
func (j *job) define(attrs metadata.Set) {
	if c, ok := messages.ReadCommunicator(attrs); ok && j.latest.Ranked {
		j.grow(int(c.WorldSize))
	}
}

func (j *job) grow(size int) { j.size = max(j.size, min(size, messages.MostRanks)) }

// standIn returns the one process that stands for all those of a rank.
func (j *job) standIn(p *stream.Process) *stream.Process {
	if p.Ranked {
		return j.firsts[p.Rank]
	}
	return p
}

// lacks says which rank of the job that a rule covers has no events, if any.
func (j *job) lacks(r *Rule) string {
	for rank := range j.size {
		if j.firsts[rank] == nil && r.coversRank(rank) {
			return fmt.Sprintf("the trace has nothing of rank %d of %d", rank, j.size)
		}
	}
	return ""
}

func (r *Rule) coversRank(rank int) bool {
	return r.Ranks == nil || r.Ranks.passes(metadata.IntValue(int64(rank)))
}

func (r *Rule) covers(p *stream.Process) bool {
	return p.Ranked && r.coversRank(p.Rank)
}

// needsEveryRank is false for rules on other runtimes, which are often checked on the file of one rank.
func (r *Rule) needsEveryRank() bool { return r.Ranks != nil || r.PerRank || r.isAboutLibrary() }

// isLocal reports whether the rule holds or fails in each process by itself.
func (r *Rule) isLocal() bool { return r.PerRank || r.PerThread || r.From != nil || r.Inside != nil }
