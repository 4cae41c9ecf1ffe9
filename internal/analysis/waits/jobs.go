package waits

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/waits/msglog"
	"github.com/weft/weft/internal/analysis/waits/sorted"
	"github.com/weft/weft/internal/trace/spill"
)

// job is the logs of one launch. Within it a rank is known by its index in logs, since some may be missing.
type job struct {
	logs        []*msglog.Log // by rank
	indexes     map[int32]int32
	first, last time.Duration
}

// absent is the index of a rank that has no log.
const absent = -1

func (j *job) indexOf(rank int32) int32 {
	if 0 <= rank && int(rank) < len(j.logs) && j.logs[rank].Rank == rank {
		return rank
	}
	if index, isPresent := j.indexes[rank]; isPresent {
		return index
	}
	return absent
}

func (j *job) lacks(rank int32) bool {
	_, isPresent := j.indexes[rank]
	return !isPresent
}

func (j *job) add(log *msglog.Log) {
	j.indexes[log.Rank] = absent // until the logs are in order
	j.logs = append(j.logs, log)
	j.last = max(j.last, log.Last)
}

// launch is what the processes of a job have in common, and those of another may have too.
type launch struct {
	name uint64
	size int32
}

// splitIntoJobs returns them in order of their starts. A process belongs to the first job of its name and size
// that lacks its rank and is still running.
func splitIntoJobs(logs []*msglog.Log) (jobs []*job) {
	logs = slices.Clone(logs)
	slices.SortStableFunc(logs, func(a, b *msglog.Log) int { return cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(a.Rank, b.Rank)) })
	running := make(map[launch][]*job)
	for _, log := range logs {
		of := launch{log.Job, log.Size}
		running[of] = slices.DeleteFunc(running[of], func(j *job) bool { return j.last < log.First })
		at := slices.IndexFunc(running[of], func(j *job) bool { return j.lacks(log.Rank) })
		if at < 0 {
			at = len(running[of])
			jobs = append(jobs, &job{indexes: make(map[int32]int32), first: log.First, last: log.Last})
			running[of] = append(running[of], jobs[len(jobs)-1])
		}
		running[of][at].add(log)
	}
	for _, j := range jobs {
		slices.SortFunc(j.logs, func(a, b *msglog.Log) int { return cmp.Compare(a.Rank, b.Rank) })
		for i, log := range j.logs {
			j.indexes[log.Rank] = int32(i)
		}
	}
	return jobs
}

// inOrderOfTime yields the items of one part of every log, each with its rank's index.
func inOrderOfTime[T any](j *job, part func(*msglog.Log) []*spill.Stream, yield func(rank int32, item *T)) {
	var all sorted.Merger[T]
	var ranks []int32 // by run
	for i, log := range j.logs {
		for _, run := range part(log) {
			all.Add(run.Open(spill.BufferFor(len(j.logs))))
			ranks = append(ranks, int32(i))
		}
	}
	for item := all.First(); item != nil; item = all.First() {
		yield(ranks[all.Run()], &item.Value)
		all.Drop()
	}
}
