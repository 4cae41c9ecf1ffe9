package teams

import (
	"github.com/weft/weft/internal/analysis/blame"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
)

// Samples is told what the time of a span has been put down to, if the span's data says Sampled.
type Samples interface {
	// EndGap is for the code of an initial task since its last region.
	EndGap(initial *spans.Span, key blame.Key)
	// EndPhase is for the work of a member since its last barrier.
	EndPhase(member *spans.Span, construct *rows.Row, isBusiest bool, threads int)
}

func (t *Teams) tellGap(th *thread, key blame.Key) {
	if th.initial != nil && th.initial.Data.Sampled {
		t.Samples.EndGap(th.initial, key)
	}
}

func (t *Teams) tellPhase(tm *team, phase *measured) {
	for _, m := range tm.members {
		if m.span != nil && m.span.Data.Sampled {
			t.Samples.EndPhase(m.span, phase.construct, m.span.Track == phase.busiest, phase.threads)
		}
	}
}
