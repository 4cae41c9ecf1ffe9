package replay

// A replay with a last time retires each process soon after that: it ends what the process has
// open, and has the reader skip its blocks. Each process is judged alone, so its notifications
// are the same whatever else is in the file. One that begins after the last time is still met,
// so subscribers know every rank, and its decoders can say that it reports late.

import (
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/sampled"
)

// How many records of a process are played after the last time. The first lets most spans
// that are open then have their real ends. The second is for a process that begins later.
const (
	recordsPastEnd      = 4096
	recordsOfLateComers = 256
)

// Skips makes the player a tracefile.Skipper.
func (p *player) Skips(number, track uint32) bool {
	known := p.processes[number]
	if known == nil || !known.skips(track) {
		return false
	}
	p.meetTrack(known, track)
	return true
}

func (p *process) skips(track uint32) bool {
	return p.leftOut || p.retired && (track != sampled.Track || p.Identity.Ended)
}

// playOneByOne takes a run whose last record is after the last time, or whose times are corrected.
func (p *player) playOneByOne(on *recentTrack, run []record.Record) {
	process := on.process
	for i := range run {
		isPast := run[i].Time > p.until
		process.beganInTime = process.beganInTime || !isPast
		if isPast && !process.skips(on.trackNumber) {
			process.pastEnd++
			if process.isDone() {
				p.retire(process)
			}
		}
		p.setTime(run[i].Time)
		p.playRun(on, run[i:i+1])
	}
}

func (p *process) isDone() bool {
	most := recordsOfLateComers
	if p.beganInTime {
		most = recordsPastEnd
	}
	return p.pastEnd > most && !p.ReportsLate
}

// retire ends a process, but remembers it until its real end, so that its blocks are skipped.
// One that is sampled lasts until then, since its scheduling is told late.
func (p *player) retire(process *process) {
	process.Identity.Stopped = true
	p.endDecoders(process)
	process.retired = true
	process.Identity.Ended = !process.isSampled
	p.tally.StoppedEarly = true
}
