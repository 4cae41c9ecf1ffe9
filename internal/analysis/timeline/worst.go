package timeline

// Finding the worst instances of one process.

import (
	"math/bits"
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
)

// callKey has the row too, since a call past the limits of the tree is that of the span around.
type callKey struct {
	call *rows.Call
	row  *rows.Row
}

// faultKey has no row for a fault of no place.
type faultKey struct {
	cause, side string
	row, next   *rows.Row
}

// typicalEvery says how seldom a span is considered as an example of tiny work.
const typicalEvery = 64

// considerSpan takes one that has ended.
func (t *Timeline) considerSpan(e *ending) {
	s, row := e.span, e.span.Data.Row
	t.longest.offer(callKey{s.Data.Call, row}, e.length, e.instance)

	if own := e.length - s.Data.InCalls - s.Data.Delay; row.Count > 1 && own >= row.Undelayed().Max() {
		t.faults.offer(faultKey{cause: Outlier, row: row}, own, e.instance)
	}
	if s.Class.Role == traits.Transfer && row.Count > 1 {
		t.faults.offer(faultKey{cause: RepeatedCopy, row: row}, e.length, e.instance)
	}
	isConsidered := row.Count > 0 && row.Count%typicalEvery == 0
	if isConsidered && e.length <= row.Total/time.Duration(row.Count) {
		// So the example is from well into the run, and is seldom replaced.
		t.faults.offer(faultKey{cause: model.LossTinyWork, row: row}, time.Duration(bits.Len64(row.Count)), e.instance)
	}
	if e.fault.Cost > 0 {
		t.faults.offer(faultKey{e.fault.Cause, e.fault.Side, e.fault.Row, nil}, e.fault.Cost, e.instance)
	}
}

// TakeFault is for [spans.Table.OnFault].
func (t *Timeline) TakeFault(f spans.Fault) {
	if f.Span != nil {
		t.openOf(f.Span).fault = f
		return
	}
	t.faults.offer(faultKey{f.Cause, f.Side, f.Row, f.Next}, f.Cost, func() *Instance { return t.stretch(f.Track, f.Begin, f.End) })
}

// TakeStep takes a stretch of a task that is on a critical path. The track is nil unless it is kept.
func (t *Timeline) TakeStep(k *spans.Track, row *rows.Row, begin, end time.Duration) {
	t.addStep(&t.picture.Tasks, k, row, begin, end)
}

func (t *Timeline) addStep(to *Path, k *spans.Track, row *rows.Row, begin, end time.Duration) {
	if k == nil {
		to.LacksTracks = true
		return
	}
	length := end - begin
	begin = t.table.Hold(begin) // a step has the time of the trace
	end = begin + length
	to.Add(k.Track, begin, end)
	t.TakeFault(spans.Fault{Cause: model.LossCriticalPath, Row: row, Track: k, Begin: begin, End: end, Cost: end - begin})
}

func (t *Timeline) where(k *spans.Track) Where { return Where{k.Track, t.table.Name(k)} }

func (t *Timeline) stretch(k *spans.Track, begin, end time.Duration) *Instance {
	return &Instance{On: t.where(k), Lane: NoLane, Begin: begin, End: end}
}

// instances gives what has been found the subjects by which other processes know it too.
func (t *Timeline) instances() (x Instances) {
	for key, s := range t.longest.byKey {
		x.addSpan(key, s)
	}
	for key, s := range t.faults.byKey {
		s = t.onLinkedTrack(s)
		x.bySort[worstFaults].gather(OfFault(key.cause, key.side, model.Place{}), s)
		if key.row == nil {
			continue
		}
		subject := OfFault(key.cause, key.side, key.row.Place())
		x.bySort[worstFaults].gather(subject, s)
		if key.next != nil {
			x.bySort[worstFaults].gather(subject.Until(key.next.Place()), s)
		} else if key.side != "" {
			x.bySort[worstFaults].gather(subject.Until(model.Place{}), s)
		}
	}
	t.addRuns(&x.bySort[longestRuns])
	t.addLeaks(&x.bySort[largestLeaks])
	x.prune()
	return x
}

// mostCallers is how many tell call paths apart.
const mostCallers = 12

func (x *Instances) addSpan(key callKey, s sized) {
	construct := key.row.Construct()
	subject := OfConstruct(construct)
	x.bySort[longestSpans].gather(subject, s)
	x.bySort[longestSpans].gather(OfPlace(construct.Place), s)
	if of := s.On.Process; of.Ranked {
		x.bySort[longestByRank].gather(OfPlace(construct.Place).OnRank(of.Rank), s)
	}
	if key.call.Row() != key.row {
		return
	}
	caller := key.call.Parent()
	for range mostCallers {
		if caller.Row() == nil {
			x.bySort[longestByCallers].gather(subject.Outermost(), s)
			return
		}
		subject = subject.Inside(caller.Row().Construct())
		x.bySort[longestByCallers].gather(subject, s)
		caller = caller.Parent()
	}
}
