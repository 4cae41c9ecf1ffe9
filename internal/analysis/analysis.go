// Package analysis makes the report. Each process is analysed apart, into a summary.
// Summaries merge, and the findings are judged on what has been merged.
//
// Sums of fractions and the order of equals follow the order of the merges. So that must
// depend on nothing but the traces: it is the order in which processes end within a file,
// and the order that [recording.ReplayEach] gives to files.
package analysis

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/requests"
	"github.com/weft/weft/internal/analysis/within"
	"github.com/weft/weft/internal/goruntime"
	"github.com/weft/weft/internal/trace"
	"github.com/weft/weft/internal/trace/spill"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// Options say what is analysed and kept.
type Options struct {
	Selection subscriber.Selection
	Query     requests.Query
	// Pictured keeps what the page draws.
	Pictured bool
	// Rows, unless it is 0, is the most that will be shown of any list.
	Rows int
	// Logs takes the processes' logs of messages. Analyses whose summaries will merge must share it.
	Logs *spill.Store

	// Within, unless it is nil, stands in for the window of the selection. Clocks
	// then has the part of each process, in order of their first notifications.
	Within *within.Window
	Clocks []*trace.Clock
}

// detailed returns for how many of the processes' spaces and graphs the lists inside them are kept, or 0 for all.
// The page joins those lists into one table.
func (o Options) detailed() int {
	if o.Pictured {
		return 0
	}
	return o.Rows
}

// clockOf returns that of a process, or nil if its window has no gaps.
func (o Options) clockOf(process int) *trace.Clock {
	switch {
	case o.Within == nil:
		return nil
	case process < len(o.Clocks):
		return o.Clocks[process]
	default: // its file has grown
		return trace.NewClock(nil)
	}
}

// start returns the first time that is analysed.
func (o Options) start() time.Duration {
	if o.Within != nil {
		return o.Within.From
	}
	return o.Selection.From
}

// Analysis is a subscriber that is not safe for concurrent use.
type Analysis struct {
	goruntime.Hearer
	options Options
	// recent is the analysis of the last process to have raised a notification itself.
	recent   *process
	recentOf *stream.Process

	running   []*process // in order of first appearance; some may have ended
	byProcess map[*stream.Process]*process
	sweepAt   int
	ended     *Summary // nil until there is one

	met        int // processes
	numbered   int
	recordings map[time.Duration]*history // by their start
}

// history is what has been heard of one recording.
type history struct {
	ranks    map[int]bool
	lastEnds map[int]time.Duration // of its processes that have been swept, by their jobs
}

// noJob is the job of a process that has no rank.
const noJob = -1

// jobOf tells the jobs of a recording apart, as far as their sizes do.
func jobOf(p *stream.Process) int {
	if !p.Ranked {
		return noJob
	}
	return p.Ranks
}

// New returns an analysis that has seen nothing.
func New(options Options) *Analysis {
	if options.Logs == nil {
		options.Logs = spill.New(spill.DefaultMemory)
	}
	return &Analysis{options: options, byProcess: make(map[*stream.Process]*process), recordings: make(map[time.Duration]*history)}
}

// Notify takes in one notification.
func (a *Analysis) Notify(n stream.Notification) {
	o := trace.OccurrenceOf(n)
	o.Time = n.Time()
	a.ReadOccurrence(n.Point(), &o)
}

// ReadOccurrence is Notify, as a replay calls it on its only subscriber. A panic then reaches the caller of the replay.
func (a *Analysis) ReadOccurrence(source *stream.Point, o *stream.Occurrence) {
	if o.Track.Process != a.recentOf || o.Track.Kind == stream.SystemTrack {
		a.lookUpAndRead(source, o)
		return
	}
	p := a.recent
	table := p.table
	if table.Clock == nil {
		table.SetTime(o.Time)
	} else {
		p.readClock(o.Time)
	}
	p.latest = max(p.latest, o.Time)
	k := table.Nearby(&o.Track)
	if k == nil {
		k = table.Find(o.Track)
	}
	if s := k.LastEndedBy(source, o.ID); s != nil { // nearly every end, which so needs no look-up
		p.count(o, s.Class.Runtime.Cost)
		p.end(o, s)
		return
	}

	point := table.Point(source)
	p.count(o, point.Class.Cost)
	switch class := point.Class; {
	case class.Opens:
		p.begin(o, table.Begin(k, o, point))
	case class.Ends:
		if s := table.Search(o.Track, source, o.ID); s != nil { // or else it began before the report was subscribed
			p.end(o, s)
		}
	case class.Role != traits.Plain:
		p.instant(o, point, k)
	}
}

func (a *Analysis) lookUpAndRead(source *stream.Point, o *stream.Occurrence) {
	p := a.processOf(o)
	if o.Track.Kind == stream.SystemTrack {
		p.observe(source, o)
		return
	}
	if !p.raised {
		a.hearFirst(p, o)
	}
	a.recent, a.recentOf = p, o.Track.Process
	a.ReadOccurrence(source, o)
}

// hearFirst takes the first notification that a process has raised itself. Samples may have come before.
func (a *Analysis) hearFirst(p *process, o *stream.Occurrence) {
	p.start = a.startOf(o)
	p.table.SetStart(p.start)
	p.raised = true
	p.isGo = o.Track.Kind == stream.GoroutineTrack
	p.number = a.numbered
	a.numbered++
}

func (a *Analysis) processOf(o *stream.Occurrence) *process {
	of := o.Track.Process
	if known := a.byProcess[of]; known != nil {
		return known
	}
	if len(a.running) >= a.sweepAt {
		a.sweep()
	}
	p := newProcess(of, a.options, a.options.clockOf(a.met))
	a.met++
	a.byProcess[of] = p
	a.running = append(a.running, p)
	return p
}

// startOf returns when a process is taken to have started, given its first notification. A trace does
// not say. The first process of a recording, and of each rank in it, is taken to be what was launched:
// at the start of the recording, or when the last process of another job ended. Any other starts when it is heard.
func (a *Analysis) startOf(first *stream.Occurrence) time.Duration {
	of := first.Track.Process
	past := a.recordings[of.RecordedFrom]
	wasLaunched := past == nil || of.Ranked && !past.ranks[of.Rank]
	if past == nil {
		past = &history{ranks: make(map[int]bool), lastEnds: make(map[int]time.Duration)}
		a.recordings[of.RecordedFrom] = past
	}
	if !wasLaunched {
		return first.Time
	}
	past.ranks[of.Rank] = of.Ranked
	a.sweepAllBut(of)
	start := of.RecordedFrom
	isAnotherStep := func(job int) bool { return job == noJob || job != jobOf(of) }
	for job, end := range past.lastEnds {
		if isAnotherStep(job) {
			start = max(start, end)
		}
	}
	for _, p := range a.running { // an end is noticed late, so an earlier step of a script may still be here
		if other := p.table.Process; other.RecordedFrom == of.RecordedFrom && isAnotherStep(jobOf(other)) {
			start = max(start, p.latest)
		}
	}
	return min(start, first.Time)
}

// sweep keeps only the summaries of the processes that have ended.
func (a *Analysis) sweep() { a.sweepAllBut(nil) }

func (a *Analysis) sweepAllBut(inHand *stream.Process) {
	a.running = slices.DeleteFunc(a.running, func(p *process) bool {
		of := p.table.Process
		if !of.Ended || of == inHand {
			return false
		}
		delete(a.byProcess, of)
		if p.raised {
			ends := a.recordings[of.RecordedFrom].lastEnds
			ends[jobOf(of)] = max(ends[jobOf(of)], p.latest)
		}
		a.take(p.summary())
		return true
	})
	a.sweepAt = 2 * len(a.running)
	a.recent, a.recentOf = nil, nil
}

// take merges a summary that nothing else refers to. The first need not be copied.
func (a *Analysis) take(s *Summary) {
	if a.ended == nil {
		a.ended = s
	} else {
		a.ended.merge(s)
	}
}

// Add takes over the summary of another analysis with the same options, which must not be used again.
func (a *Analysis) Add(s *Summary) {
	for i := range s.processes {
		s.processes[i].number = a.numbered
		a.numbered++
	}
	a.take(s)
}

// Summary returns what has ended so far. It is valid until the analysis next changes.
func (a *Analysis) Summary() *Summary {
	a.sweep()
	var parts []*Summary
	if a.ended != nil {
		parts = append(parts, a.ended)
	}
	for _, p := range a.running {
		parts = append(parts, p.summary())
	}
	var whole *Summary
	if len(parts) == 1 {
		whole = parts[0]
	} else {
		whole = emptySummary(a.options)
		for _, part := range parts {
			whole.merge(part)
		}
	}
	whole.sortProcesses()
	return whole
}
