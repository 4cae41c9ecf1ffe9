package replay

// The sampler's track is no thread, and a process that has no other, such as a shell or a launcher, is not one of
// the program's. Neither may change what a replay makes of the probes' records.

import (
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/sampled"
	"github.com/weft/weft/internal/source/adapter"
)

// isOfProbe is false for the recorder's own tracks.
func isOfProbe(track uint32) bool { return track != 0 && track != sampled.Track }

// meetTrack learns from a track what sort of process it is of. It may be called again.
func (p *player) meetTrack(of *process, number uint32) {
	if number == sampled.Track {
		of.isSampled = true
		p.anySampled = true
	}
	if isOfProbe(number) && !of.hasProbe {
		adapter.Processes.Admit(p.probed)
		p.probed++
		of.hasProbe = true
	}
}

// isOnlySampled takes a process that has ended. Number 0 is the recorder.
func (p *player) isOnlySampled(number uint32) bool {
	return p.anySampled && number != 0 && !p.processes[number].hasProbe
}

// mayRaiseEvents is also true of a process with no track, which stands for one that could not share its rings.
func (p *process) mayRaiseEvents() bool { return p.hasProbe || !p.isSampled }

// addRank enters that of a process which was chosen, with the size of its job.
func (p *process) addRank(sizes map[int]int) {
	if !p.leftOut && p.Identity.Ranked {
		sizes[p.Identity.Rank] = p.Identity.Ranks
	}
}

// playSamples takes a run of the sampler's track.
func (p *player) playSamples(on *recentTrack, run []record.Record) {
	for i := range run {
		r := &run[i]
		p.setTime(r.Time)
		if r.Time > p.until {
			on.process.samplesPastEnd++
		}
		switch {
		case r.Kind().Source() == record.Transport: // the summary tells of gaps, and no span is open here
		case r.Time > p.until && on.process.isPastSamples() && !reachesBack(r, p.until):
			p.tally.StoppedEarly = true
		default:
			p.playRun(on, run[i:i+1])
		}
	}
}

// isPastSamples reports whether a replay with a last time needs no more stacks. A process
// that reports late is read to its end, and then its samples are counted as far as its events.
func (p *process) isPastSamples() bool {
	return p.retired || p.samplesPastEnd > recordsPastEnd && !p.ReportsLate
}

// reachesBack reports whether a record tells of an interval that began before an earlier time.
func reachesBack(r *record.Record, to int64) bool {
	isInterval := r.Kind() == sampled.OffCPU || r.Kind() == sampled.Usage
	return isInterval && r.Arg(sampled.ArgOwn) > uint64(r.Time-to)
}
