package spans

import "github.com/weft/weft/internal/analysis/rows"

// callerApart returns the call of the parent that a span names, and that parent if it is open on the
// same track. A parent that is not known leaves the span where it began.
func (t *Table) callerApart(s *Span) (under *rows.Call, outer *Span) {
	if parent := t.OpenParent(s); parent != nil {
		if parent.Track == s.Track {
			outer = parent
		}
		return parent.Data.Call, outer
	}
	if call, isKnown := t.endedParents.Find(t.Process, s.Parent); isKnown {
		return call, nil
	}
	return t.callerOnTrack(s), s.Before
}

func (t *Table) callerOnTrack(s *Span) *rows.Call {
	if s.Depth > 0 {
		return s.Before.Data.Call
	}
	return t.Rows.Root
}

// Caller returns the open span that s belongs under, or nil.
func (t *Table) Caller(s *Span) *Span {
	if s.Apart {
		return t.OpenParent(s)
	}
	outer := s.Outer()
	if hasOutlivedParent := s.Class.Instrumented && s.Parent != 0 && outer != nil && outer.ID != s.Parent; hasOutlivedParent {
		return nil
	}
	return outer
}
