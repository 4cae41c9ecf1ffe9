package cores

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/series"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/model"
)

const (
	// A thread with no spans has a row of its own if it ran for this long, and is among the first so many.
	leastShown, mostShown = 5 * time.Millisecond, 4096
	// Threads that live for less than this are taken to follow one another, and others to run side by side.
	shortLife = 100 * time.Millisecond
)

// Seen is what the threads of one process did. The zero value says that nothing was seen.
type Seen struct {
	stream   string // that of its totals
	from, to time.Duration

	// Beside is when any outsider computed, and AllBeside adds them up.
	Beside, AllBeside series.Series
	briefBeside       series.Series
	// These are when initial threads waited for a CPU. PlacedAlone has only waits outside teams.
	PlacedAlone, UnplacedOfInitial series.Series
	// These have the most of any thread.
	ran, wanted, unplaced, system  series.Series
	queuedInCalls, longestUnplaced time.Duration
	// blur is the longest interval that had unplaced waits to speak of.
	blur time.Duration

	// All adds up the shares of all threads, and InTeams of those that were no outsiders.
	All, InTeams Share
	// Queuing adds up, for those, the share of each one's runnable time that was unplaced waits.
	Queuing float64
	// teamCPUs is where they could run, as far as teamThreads tell.
	teamCPUs    CPUs
	teamThreads int

	outsiders []Outsiders
	tracked   []tracked
	// Plain has rows for the threads that have no spans.
	Plain []model.Thread
	// othersRan is the running of those that have no row.
	othersRan time.Duration
}

// tracked is a thread that has spans.
type tracked struct {
	index        int
	id, tid      uint64
	total        model.Scheduling
	outsideSpans time.Duration // of its work
	Share
}

// Exists reports whether the totals of any thread were seen.
func (s *Seen) Exists() bool { return s.to > s.from }

// Shares returns those of the threads that have tracks, by the tracks' indexes.
func (s *Seen) Shares() map[int]Share {
	shares := make(map[int]Share, len(s.tracked))
	for _, t := range s.tracked {
		shares[t.index] = t.Share
	}
	return shares
}

// Threads returns how many have spans, or ran for long enough to be shown.
func (s *Seen) Threads() int { return len(s.tracked) + len(s.Plain) }

// LongestUnplaced returns the most unplaced waiting that one thread had in one interval.
func (s *Seen) LongestUnplaced() time.Duration { return s.longestUnplaced }

func (s *Seen) cover(more stretch) {
	if !s.Exists() {
		s.from = more.from
	}
	s.from, s.to = min(s.from, more.from), max(s.to, more.to)
}

// Seen returns what has been seen so far.
func (m *Meter) Seen() *Seen {
	s := new(m.ended)
	for _, when := range []*series.Series{
		&s.Beside, &s.AllBeside, &s.briefBeside, &s.PlacedAlone, &s.UnplacedOfInitial, &s.ran, &s.wanted, &s.unplaced, &s.system,
	} {
		*when = when.Clone()
	}
	s.tracked, s.Plain = slices.Clone(s.tracked), slices.Clone(s.Plain)
	s.outsiders = slices.Clone(s.outsiders)
	for _, t := range m.live {
		s.add(t, m)
	}
	s.Beside.AddAll(&s.briefBeside)
	slices.SortStableFunc(s.Plain, func(a, b model.Thread) int { return cmp.Compare(a.TID, b.TID) })
	return s
}

func (m *Meter) partOf(t *thread) Part {
	switch {
	case t.track != nil:
		return m.runtimes.PartOf(t.track)
	case t.announced:
		return Worker
	default:
		return Outsider
	}
}

// add takes a thread that will not change, and shares nothing with it.
func (s *Seen) add(t *thread, m *Meter) {
	part := m.partOf(t)
	if cpus := parseCPUs(t.cpus); part != Outsider && cpus != nil {
		s.teamCPUs = s.teamCPUs.union(cpus)
		s.teamThreads++
	}
	if t.covered == 0 {
		return
	}
	s.ran.KeepMost(&t.ran)
	s.wanted.KeepMost(&t.wanted)
	s.unplaced.KeepMost(&t.unplaced)
	s.system.KeepMost(&t.system)
	s.queuedInCalls = max(s.queuedInCalls, t.queuedInCalls)
	s.All.add(t.Share)
	s.addRow(t, m)

	if part == Outsider {
		s.addOutsider(t)
		return
	}
	s.InTeams.add(t.Share)
	s.Queuing += float64(t.Unplaced) / float64(max(t.Runnable, 1))
	if part == Initial {
		s.PlacedAlone.AddAll(&t.placedAlone)
		s.UnplacedOfInitial.KeepMost(&t.unplaced)
	}
}

func (s *Seen) addOutsider(t *thread) {
	if t.total.Running >= leastShown {
		s.outsiders = addOutsiders(s.outsiders, t.asOutsider())
	}
	s.AllBeside.AddAll(&t.beside)
	if t.covered < shortLife {
		s.briefBeside.AddAll(&t.beside)
	} else {
		s.Beside.KeepMost(&t.beside)
	}
}

func (s *Seen) addRow(t *thread, m *Meter) {
	total := t.total
	total.CPUs = t.cpus
	switch of := m.table.Process; {
	case t.track != nil && len(s.tracked) < mostShown:
		s.tracked = append(s.tracked, tracked{t.track.Index, t.track.ID, t.id, total, t.workOutsideSpans(m.table), t.Share})
	case t.announced:
	case total.Running < leastShown || len(s.Plain) == mostShown:
		s.othersRan += total.Running
	default:
		work := min(t.worked, total.Running+total.Queued)
		s.Plain = append(s.Plain, model.Thread{
			PID: of.PID, Rank: words.Rank(of), Host: of.Host, TID: t.id, Name: fmt.Sprintf("%s (tid %d)", cmp.Or(t.name, "thread"), t.id),
			Work: work, Wait: total.Running + total.Queued - work, Scheduling: &total,
		})
	}
}

// Describe adds what was seen to the rows of the tracks. If those are narrowed to some spans, their work stays as it is.
func (s *Seen) Describe(threads []model.Thread, areNarrowed bool) {
	byID := make(map[uint64]*tracked, len(s.tracked))
	for i := range s.tracked {
		byID[s.tracked[i].id] = &s.tracked[i]
	}
	for i := range threads {
		row, t := &threads[i], byID[threads[i].Track]
		if t == nil {
			continue
		}
		row.TID = t.tid
		row.Scheduling = &t.total
		if !areNarrowed {
			row.Work += t.outsideSpans
		}
	}
}

// Unlisted returns the running of the threads that are too small or too many for [Seen.Plain], unless that is next to nothing.
func (s *Seen) Unlisted() time.Duration {
	if s.othersRan < leastShown {
		return 0
	}
	return s.othersRan
}
