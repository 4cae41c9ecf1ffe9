package mpitest

import (
	"time"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/sampled"
)

// scheduling is what has happened to a rank's thread since its last totals.
type scheduling struct {
	since, preempted time.Duration
}

// Bind says which of its host's CPUs the rank may run on, as in "0-3".
func (r Rank) Bind(cpus string, hostCPUs int) {
	r.observe(sampled.Thread, "app\x00"+cpus, uint64(hostCPUs))
}

// Preempt passes time in waiting for a CPU, and records when that was.
func (r Rank) Preempt(d time.Duration) {
	r.now += d
	r.scheduling.preempted += d
	r.observe(sampled.OffCPU, "", uint64(d), 1)
}

// Account records the rank's totals since the last. It waited for a CPU in [Rank.Preempt], and
// for unplaced at times that are not recorded. For the rest it ran.
func (r Rank) Account(unplaced time.Duration) {
	interval, queued := r.now-r.scheduling.since, r.scheduling.preempted+unplaced
	var flags uint64
	if unplaced == 0 {
		flags = sampled.HasSwitches
	}
	r.observe(sampled.Usage, "", uint64(interval), uint64(interval-queued), uint64(queued), 0, 0, 0, 0, flags)
	r.scheduling = scheduling{since: r.now}
}

func (r Rank) observe(kind record.Kind, text string, args ...uint64) {
	const thread, track = 1, 1
	args = append([]uint64{thread, track}, args...)
	header := record.NewHeader(kind, len(args), 0)
	if text != "" {
		header |= record.HasBlob
	}
	r.file.samples.pending = append(r.file.samples.pending, &record.Record{Header: header, Time: r.file.clock(r.now), Args: args, Blob: []byte(text)})
}
