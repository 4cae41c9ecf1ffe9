package teams

// Units are the kernels and tasks of runtimes that have no teams of their own.

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// fork is the units that name one open region as their parent. If they are of one
// construct and on several tracks, they are a team.
type fork struct {
	row   *rows.Row
	mixed bool
	// How many are running, and the most that were at once.
	running, width int
	busy, inCalls  map[uint64]time.Duration // by track
	delay          time.Duration            // of all of them
}

func (f *fork) addCallTime(k *spans.Track, length time.Duration) {
	if length == 0 {
		return
	}
	if f.inCalls == nil {
		f.inCalls = make(map[uint64]time.Duration)
	}
	f.inCalls[k.ID] += length
}

func (t *Teams) parentOf(s *spans.Span) *spans.Span {
	if s.Parent == 0 || s.Track.Kind == stream.DeviceTrack {
		return nil
	}
	return t.table.Open(s.Track.Track, s.Parent, stream.Region)
}

// BeginUnit takes the begin of a unit.
func (t *Teams) BeginUnit(s *spans.Span) {
	s.Data.BusyBefore = s.Track.Busy()
	parent := t.parentOf(s)
	if parent == nil {
		return
	}
	if parent.Track != s.Track {
		t.table.Place(s, parent.Data.Call)
	}
	if parent.Class.Role != traits.Plain {
		return
	}
	f := t.forks[parent]
	if f == nil {
		if t.forks == nil {
			t.forks = make(map[*spans.Span]*fork)
		}
		f = &fork{row: s.Data.Row, busy: make(map[uint64]time.Duration)}
		t.forks[parent] = f
	}
	f.mixed = f.mixed || f.row != s.Data.Row
	f.addCallTime(s.Track, -s.Track.InCalls)
	f.running++
	f.width = max(f.width, f.running)
}

// EndUnit takes the end of one.
func (t *Teams) EndUnit(s *spans.Span) {
	if parent := t.parentOf(s); parent != nil && t.forks[parent] != nil {
		f := t.forks[parent]
		f.running--
		f.delay += s.Data.Delay
		f.addCallTime(s.Track, s.Track.InCalls)
		f.busy[s.Track.ID] += s.Track.Busy() - s.Data.BusyBefore
	}
	th := t.threads.At(s.Track.Index)
	if i := slices.Index(th.kernels, s); i >= 0 {
		th.kernels = slices.Delete(th.kernels, i, i+1)
		// If its team was cut short with it, the program died there, and the team was its own.
		if s.Data.Threw && !th.lastTeamCut {
			s.Data.Row.TookLaterTeams = true
		}
	}
	if th.lastTeam > s.Begin { // the team beneath it has been judged
		return
	}
	isWhole := !s.Data.LaunchOnly && !s.Outside && !s.Truncated
	if isWhole && s.Data.InCalls == 0 {
		t.addIfTiny(th, s)
	}
	th.endUnit(s.Track, t.table.Now)
}

// EndPlain takes the end of a span that may have been the parent of units.
func (t *Teams) EndPlain(s *spans.Span) {
	if len(t.forks) > 0 {
		t.endFork(s)
	}
}

func (t *Teams) endFork(parent *spans.Span) {
	f := t.forks[parent]
	delete(t.forks, parent)
	if f == nil || f.mixed || parent.Outside {
		return
	}
	// Goroutines that ran one after another stand for one thread.
	length := t.table.Now - parent.Begin
	l := load{threads: min(f.width, len(f.busy)), least: length}
	if l.threads < 2 {
		return
	}
	for track, busy := range f.busy {
		l.calls.addThread(max(0, f.inCalls[track]), busy)
		l.work += busy
		l.least = min(l.least, busy)
		l.most = max(l.most, busy)
	}
	l.mean = l.perThread(l.work)
	meanRoundedUp := l.perThread(l.work + time.Duration(l.threads-1))
	l.most = max(l.most, meanRoundedUp)
	l.mostWork = l.most
	l.lastArrival = l.most

	row := parent.Data.Row
	row.AddTeam(l.threads, l.work, l.most)
	sums := t.sumsOf(row, length)
	sums.addPhase(&l, max(0, l.lost()), row)
	t.showSpan(model.LossImbalance, parent, l.lost())
	if row.Selected {
		t.countFork(sums.row, &l, length, f.delay)
	}
}

func (t *Teams) countFork(row *rows.Row, l *load, length, delay time.Duration) {
	length = max(length-l.heldUp(), l.most)
	delay = min(delay, length-l.most)
	t.inForks.addPhase(l, length-delay, 0, 0)
	t.inForks.delayed += float64(delay)
	a := t.ofForks.of(row)
	a.lost[toImbalance] += max(0, l.lost())
	a.lost[toForkJoin] += length - delay - l.most
	a.done.add(spread{l.work, l.mean})
	a.when.Add(t.table.Now, 0)
}
