package spans

// A compiler may share out a loop with no word to the runtime, so that only the barrier after it is seen.
// What a member ran itself before such a barrier, since its last construct, gets a row at the barrier's
// place. It is known only then, so it has no span, and is taken out of the member's self time.

import (
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

// EndOwnCode takes a barrier or a construct that has just begun, right inside a member. It returns the
// call that has the member's own code since the last of those.
func (t *Table) EndOwnCode(member, next *Span, o *stream.Occurrence) *rows.Call {
	ran, last := member.Self-member.Data.selfBefore, member.Data.lastWork
	member.Data.selfBefore = member.Self
	member.Data.lastWork = next.Data.Row
	delay := member.Data.selfDelay
	member.Data.selfDelay = 0
	unmarked := &next.Class.Runtime.Unmarked
	if ran <= 0 || next.Class.Role != traits.Barrier || !unmarked.MayPrecede(o.Attrs) {
		return member.Data.Call
	}
	if !t.Inside() { // reading may stop before a barrier that is after the window, which must change nothing
		return member.Data.Call
	}
	if closesLast := last != nil && last.Class.Role != traits.Barrier && last.SamePlace(next.Data.Row); closesLast {
		return member.Data.Call
	}

	row := t.Rows.Beside(next.Data.Row, t.unmarkedClass(next.Class))
	row.HoldsOthers = true // any code may be in it, so its lengths are not judged
	call := t.Rows.Under(member.Data.Call, row)
	member.Self -= ran
	member.Data.selfBefore = member.Self
	member.Data.Row.Lend(ran)
	call.Self += ran
	call.Count++
	row.Self += ran
	isCut := t.Cuts(t.Now - ran)
	instance := rows.Instance{Process: t.Process, Track: member.Track.ID, Begin: t.Now - ran, Truncated: isCut}
	if delay > 0 || row.WasDelayed() {
		row.AddUndelayed(max(0, ran-delay), instance)
	}
	if isSlowest := row.Add(ran, isCut); isSlowest {
		row.SetSlowest(instance)
	}
	return call
}

func (t *Table) unmarkedClass(barrier *traits.Class) *traits.Class {
	if t.unmarked == nil || t.unmarked.Runtime != barrier.Runtime {
		t.unmarked = barrier.OfUnmarkedWork()
	}
	return t.unmarked
}
