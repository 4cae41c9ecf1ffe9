package spans

// Spans of one row that are open together on a track, as in recursion. Each keeps its own
// length, but the time that they share must count only once in the row's total.

import (
	"time"

	"github.com/weft/weft/internal/analysis/rows"
)

// nest is shared by such spans.
type nest struct {
	open int
	// counted is the time up to which they are in the total.
	counted time.Duration
}

// rowBits has a bit for each of some rows. Several rows have the same one.
type rowBits uint64

func bitOf(row *rows.Row) rowBits { return 1 << (row.Index & 63) }

// noteRow takes a span that has just begun inside another, which may be nil, and reports whether one of its row may be open around it.
func noteRow(s, inside *Span) (mayRepeat bool) {
	var beneath rowBits
	if inside != nil {
		beneath = inside.Data.rows
	}
	own := bitOf(s.Data.Row)
	s.Data.rows = beneath | own
	return beneath&own != 0
}

// joinNest looks for that one.
func (t *Table) joinNest(s, inside *Span) {
	row := s.Data.Row
	if !row.HasSeveralOpen() {
		return
	}
	for outer := inside; outer != nil && outer.Data.rows&bitOf(row) != 0; outer = outer.Before {
		if outer.Data.Row != row {
			continue
		}
		if outer.Data.nest == nil {
			outer.Data.nest = t.spareNests.Get()
			*outer.Data.nest = nest{open: 1, counted: outer.Begin}
		}
		s.Data.nest = outer.Data.nest
		s.Data.nest.open++
		return
	}
}

// leaveNest takes a span that has a nest and has ended. It returns by how much its own times
// overstate what it adds to the total. That is negative if the nest has time from before it began.
func (t *Table) leaveNest(s *Span) rows.Repeats {
	n := s.Data.nest
	added := max(0, t.Now-n.counted)
	n.counted += added
	n.open--
	repeats := rows.Repeats{Length: t.Length(s) - added}
	if n.open == 0 {
		t.spareNests.Put(n)
	} else {
		repeats.InCalls, repeats.Delay = s.Data.InCalls, s.Data.Delay
	}
	return repeats
}
