package ompt

import (
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
)

// libomp signals two sorts of region that the program does not have, and both are left out:
//
//   - It runs the body of each team of a league in a region of its own, with one thread.
//   - It runs each target nowait on a team of helpers. A thread of its own starts their
//     region, and sleeps in it until the program ends.

// hiddenTeams is what a process keeps of those.
type hiddenTeams struct {
	hidesAny bool
	helpers  uint64 // the key of their region
}

// hideRegion takes the begin of a region with no address in the program, and reports whether it is libomp's own.
func (t *thread) hideRegion(r *record.Record) bool {
	top := t.top()
	switch {
	case top == nil || r.Arg(2)&leagueFlag != 0:
		return false
	case top.class == implicitTaskSpan && top.region.isLeague && top.hidden == 0:
		top.hidden = r.Arg(0)
	case top.class == initialTaskSpan && r.Site() != 0 && t != t.threads[0]:
		t.helpers = r.Arg(0)
		t.closeTop(adapter.Inferred)
		t.standBy()
	default:
		return false
	}
	t.hidesAny = true
	return true
}

// standBy makes a thread a helper. Its sleep is in the background, since no work was kept from it.
func (t *thread) standBy() {
	t.wake()
	t.begin(standbySpan, t.name("helper for target nowait"), 0, adapter.Inferred)
}

// hides reports whether a record is of a hidden region.
func (t *thread) hides(r *record.Record) bool {
	if r.Kind() == implicitTaskBegin && t.helpers != 0 && r.Arg(0) == t.helpers {
		if t.find(standbySpan) < 0 {
			t.standBy()
		}
		return true
	}
	switch top := t.top(); {
	case top == nil:
		return false
	case top.class == standbySpan:
		return isOfRegionItself(r.Kind())
	case top.hidden == 0:
		return false
	case r.Kind() == parallelEnd && r.Arg(0) == top.hidden:
		top.hidden = 0
		return true
	default:
		return r.Kind() == implicitTaskEnd || r.Kind() == implicitTaskBegin && r.Arg(0) == top.hidden
	}
}

func isOfRegionItself(kind record.Kind) bool {
	switch kind {
	case implicitTaskEnd, parallelEnd, maskedBegin, maskedEnd, syncBegin, syncEnd, waitBegin, waitEnd:
		return true
	default:
		return false
	}
}
