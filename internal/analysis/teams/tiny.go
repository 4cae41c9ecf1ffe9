package teams

import (
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/report/model"
)

// TinyWork is the least work that is worth a region, a kernel or a task. A gap
// between two that is shorter than this is taken to be the cost of launching them.
const TinyWork = 10 * time.Microsecond

// Tiny sums up the tiny regions, kernels or tasks of one construct.
type Tiny struct {
	Count uint64
	// Covered is the wall time that they took, and Work the part that was work.
	Covered, Work time.Duration
	// Each adds up the work of each one, where several ran at a time.
	Each        time.Duration
	first, last time.Duration
}

func (tiny *Tiny) add(more Tiny) {
	tiny.Count += more.Count
	tiny.Covered += more.Covered
	tiny.Work += more.Work
	tiny.Each += more.Each
}

// addTiny adds work that has just ended to a construct's, and returns that.
func (t *Teams) addTiny(row *rows.Row, more Tiny) *Tiny {
	tiny := &t.sumsOf(row, more.Covered).tiny
	if tiny.Count == 0 {
		tiny.first = t.table.Now - more.Covered
	}
	tiny.last = max(tiny.last, t.table.Now)
	tiny.add(more)
	return tiny
}

func (t *Teams) addTinyRun(row *rows.Row, covered, work time.Duration) *Tiny {
	return t.addTiny(row, Tiny{Count: 1, Covered: covered, Work: work, Each: work})
}

// launchGap returns the time from the thread's last unit of work to a span, if that is short.
func (th *thread) launchGap(s *spans.Span) time.Duration {
	if gap := s.Begin - th.lastUnit; th.hasUnit && gap > 0 && gap < TinyWork {
		return gap
	}
	return 0
}

func (th *thread) endUnit(now time.Duration) { th.lastUnit, th.hasUnit = now, true }

// EndCall takes the end of a library call. A gap that holds one is not the cost of a launch.
func (t *Teams) EndCall(s *spans.Span) { t.threads.At(s.Track.Index).hasUnit = false }

// launches returns the rows of launches on the host, by the place that their runs on a device share.
func (t *Teams) launches() map[model.Place]*rows.Row {
	byPlace := make(map[model.Place]*rows.Row)
	for _, s := range t.byRow.All {
		if s.tiny.Count > 0 {
			byPlace[s.row.Place()] = nil
		}
	}
	for _, row := range t.table.Rows.All {
		if !row.LaunchOnly || row.Count == 0 {
			continue
		}
		if _, isWanted := byPlace[row.Place()]; isWanted {
			byPlace[row.Place()] = row
		}
	}
	return byPlace
}

// finish corrects the sums of one process. launches may be nil.
func (tiny *Tiny) finish(launches *rows.Row) {
	// A device that is handed tiny work waits for the host to launch it.
	if launches != nil {
		eachLaunch := launches.Self / time.Duration(launches.Count)
		tiny.Covered = max(tiny.Covered, eachLaunch*time.Duration(min(tiny.Count, launches.Count)))
	}
	// Those that overlapped cannot have taken more than the time from first to last.
	if extent := tiny.last - tiny.first; tiny.Covered > extent {
		tiny.Work = time.Duration(float64(tiny.Work) * float64(extent) / float64(tiny.Covered))
		tiny.Covered = extent
	}
}
