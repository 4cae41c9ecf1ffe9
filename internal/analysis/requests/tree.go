package requests

// Under conditions, the call tree has the spans that meet them and all that ran under those. A span
// may meet them only at its end, so what has ended under it waits with it until then.

import (
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/traits"
)

type callSums struct {
	self  time.Duration
	count uint64
}

func addCallSums(to map[*rows.Call]callSums, call *rows.Call, more callSums) {
	sums := to[call]
	to[call] = callSums{sums.self + more.self, sums.count + more.count}
}

// above returns the open span that s is under, or nil. That of a team's thread is its region.
func (r *Requests) above(s *spans.Span) *spans.Span {
	if s.Class.Role == traits.Member && s.Parent != 0 {
		return r.table.OpenParent(s)
	}
	return r.table.Caller(s)
}

func (r *Requests) isUnderKept(s *spans.Span) bool {
	if above := r.above(s); above != nil {
		return r.stateOf(above).isKept
	}
	isKept, _ := r.keptParents.Find(r.table.Process, s.Parent)
	return s.Parent != 0 && isKept
}

func (r *Requests) narrowTree(s *spans.Span, own *state, isMatch bool) {
	if s.Class.Background {
		return
	}
	isKept := isMatch || own.isKept || r.isUnderKept(s)
	r.keptParents.Add(r.table.Process, s.ID, isKept)
	defer clear(own.pending)
	to := r.kept
	if !isKept {
		above := r.above(s)
		if above == nil {
			return
		}
		to = r.stateOf(above).pendingCalls()
	}
	addCallSums(to, s.Data.Call, callSums{s.Self, r.table.Counted.Spans})
	for call, sums := range own.pending {
		addCallSums(to, call, sums)
	}
}

func (s *state) pendingCalls() map[*rows.Call]callSums {
	if s.pending == nil {
		s.pending = make(map[*rows.Call]callSums)
	}
	return s.pending
}

// Narrowed returns a copy of a tree with only the time that the conditions keep.
func (s *Summary) Narrowed(whole *rows.Tree) *rows.Tree {
	root := &rows.Call{Selected: whole.Root.Selected}
	s.copyCalls(root, whole.Root)
	return &rows.Tree{Root: root}
}

func (s *Summary) copyCalls(to, from *rows.Call) {
	for _, call := range from.Children() {
		copied := to.Graft(call.Row(), call.Selected, nil)
		copied.Self, copied.Count = s.kept[call].self, s.kept[call].count
		s.copyCalls(copied, call)
	}
}
