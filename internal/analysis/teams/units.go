package teams

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/stream"
)

// This file has the kernels and tasks of runtimes other than OpenMP.

// TinyWork is the least work that is worth a region, a kernel or a task. A gap
// between two that is shorter than this is taken to be the cost of launching them.
const TinyWork = 10 * time.Microsecond

// manyTasks is how many a phase needs before it is judged by them.
const manyTasks = 100

// Tiny sums up the tiny regions, kernels or tasks of one construct.
type Tiny struct {
	Row   *spans.Row
	Count uint64
	// Covered is the wall time that they took, and Work the part that was work.
	Covered, Work time.Duration
	// Each adds up the work of each one, where several ran at a time.
	Each        time.Duration
	first, last time.Duration
}

func (t *Teams) addTiny(row *spans.Row, count uint64, covered, work, threads time.Duration) *Tiny {
	tiny := &t.rows.At(row.Index).tiny
	if tiny.Count == 0 {
		tiny.Row, tiny.first = row, t.table.Now-covered
	}
	tiny.Count, tiny.Covered, tiny.Each, tiny.last = tiny.Count+count, tiny.Covered+covered, tiny.Each+work, max(tiny.last, t.table.Now)
	if threads > 1 {
		work /= threads
	}
	tiny.Work += work
	return tiny
}

// lead returns the time since the last unit of work on a span's track, if that is short.
func lead(s *spans.Span) time.Duration {
	if gap := s.Begin - s.Track.UnitEnded; s.Track.UnitEnded >= 0 && gap > 0 && gap < TinyWork {
		return gap
	}
	return 0
}

// fork is the tasks that name one open region as their parent. If they are of one
// construct and on several tracks, they are a team.
type fork struct {
	row   *spans.Row
	mixed bool
	// How many are running, and the most that were at once.
	running, width int
	busy           map[uint64]time.Duration // by track
}

func (t *Teams) parentOf(s *spans.Span) *spans.Span {
	if s.Parent == 0 || s.Track.Kind == stream.DeviceTrack {
		return nil
	}
	return t.table.Open(s.Track.Track, s.Parent, stream.Region)
}

// BeginUnit takes the begin of a kernel or a task.
func (t *Teams) BeginUnit(s *spans.Span) {
	parent := t.parentOf(s)
	if parent == nil {
		return
	}
	if parent.Track != s.Track {
		t.table.Place(s, parent.Call)
	}
	if parent.Point.Role == spans.Plain {
		f := t.forks[parent]
		if f == nil {
			f = &fork{row: s.Point.Row, busy: make(map[uint64]time.Duration)}
			t.forks[parent] = f
		}
		f.running++
		f.mixed, f.width = f.mixed || f.row != s.Point.Row, max(f.width, f.running)
	}
}

// EndUnit takes the end of one.
func (t *Teams) EndUnit(s *spans.Span) {
	if parent := t.parentOf(s); parent != nil && t.forks[parent] != nil {
		f := t.forks[parent]
		f.running--
		f.busy[s.Track.ID] += s.Busy()
	}
	th := t.threads.At(s.Track.Index)
	if i := slices.Index(th.leaders, s); i >= 0 {
		th.leaders = slices.Delete(th.leaders, i, i+1)
		// If its team was cut short with it, the program died there, and the team was its own.
		s.Point.Row.Misled = s.Point.Row.Misled || s.Abandoned && !th.cut
	}
	if th.lastTeam > s.Begin { // the team beneath it has been judged
		return
	}
	if length := t.table.Now - s.Begin; length < TinyWork && !s.LaunchOnly && !s.Outside && !s.Truncated {
		t.addTiny(s.Point.Row, 1, length+lead(s), length, 1)
	}
	s.Track.UnitEnded = t.table.Now
}

// EndPlain takes the end of a span that may have been the parent of tasks.
func (t *Teams) EndPlain(s *spans.Span) {
	if len(t.forks) == 0 {
		return
	}
	f := t.forks[s]
	if delete(t.forks, s); f == nil || f.mixed || min(f.width, len(f.busy)) < 2 || s.Outside {
		return
	}
	// Goroutines that ran one after another stand for one thread.
	length := t.table.Now - s.Begin
	l := load{size: time.Duration(min(f.width, len(f.busy))), least: length}
	for _, busy := range f.busy {
		l.work, l.least, l.most = l.work+busy, min(l.least, busy), max(l.most, busy)
	}
	l.mean = l.work / l.size
	l.most = max(l.most, (l.work+l.size-1)/l.size)
	l.mostWork = l.most
	s.Point.Row.AddTeam(int(l.size), l.work, l.most)
	t.rows.At(s.Point.Row.Index).addPhase(l, l.most-l.mean, s.Point.Row)
	if s.Point.Row.Selected {
		t.forked.addPhase(l, max(length, l.most), 0, false)
	}
}
