package teams

// Telling the timeline, if there is one, when time was lost.

import (
	"cmp"
	"time"

	"github.com/weft/weft/internal/analysis/blame"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/report/model"
)

// showPhase takes one that has just ended.
func (t *Teams) showPhase(tm *team, m *measured, s *split) {
	if t.table.OnFault == nil {
		return
	}
	for why, lost := range s.byCause {
		if lost > 0 {
			t.table.OnFault(t.faultOfPhase(tm, m, causeNames[why], m.construct, lost))
		}
	}
}

// showSingle takes a phase that has just lost time to what one thread ran.
func (t *Teams) showSingle(tm *team, m *measured, single *rows.Row, lost time.Duration) {
	if t.table.OnFault != nil {
		t.table.OnFault(t.faultOfPhase(tm, m, model.LossSerial, single, lost))
	}
}

func (t *Teams) faultOfPhase(tm *team, m *measured, why string, row *rows.Row, lost time.Duration) spans.Fault {
	return spans.Fault{Cause: why, Row: row, Cost: lost, Track: cmp.Or(m.busiest, tm.span.Track), Begin: tm.phase.start, End: t.table.Now}
}

// showGap takes serial code that has no span.
func (t *Teams) showGap(key blame.Key, k *spans.Track, begin, end, ran time.Duration) {
	if t.table.OnFault != nil {
		t.table.OnFault(spans.Fault{Cause: model.LossSerial, Side: blame.Side(key.Cause), Row: key.Row, Next: key.Next, Cost: ran, Track: k, Begin: begin, End: end})
	}
}

// showSpan takes one that is about to end.
func (t *Teams) showSpan(why string, s *spans.Span, lost time.Duration) {
	if t.table.OnFault != nil {
		t.table.OnFault(spans.Fault{Cause: why, Row: s.Data.Row, Cost: lost, Span: s})
	}
}
