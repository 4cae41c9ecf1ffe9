package report_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/ompt"
	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// meetAs is [script.meet] for a sort of barrier.
func (s *script) meetAs(sync, name string, arrivals ...time.Duration) time.Duration {
	first := len(s.events)
	end := s.meet(name, arrivals...)
	for i := range s.events[first:] {
		s.events[first+i].Attrs = append(s.events[first+i].Attrs, ompt.KeySync.String(sync))
	}
	return end
}

// staticLoops has two, whose barriers are of some sort. A dynamic loop and a single are between them.
func staticLoops(sync string) *script {
	s := newScript(stream.ThreadTrack)
	s.runs(1, 0, 10*ms, "main outlined init")
	s.runs(1, 70*ms, 110*ms, "main outlined sweep")
	return s.openMP(func() time.Duration {
		return s.team("main", 0, func() time.Duration {
			s.meetAs(sync, "first", 10*ms, 30*ms)
			s.span(loop, "dynamic", 1, 35*ms, 60*ms)
			s.span(loop, "dynamic", 2, 35*ms, 60*ms)
			s.span(single, "single", 1, 60*ms, 70*ms)
			s.span(single, "single", 2, 60*ms, 61*ms)
			s.meetAs(sync, "single", 70*ms, 62*ms)
			s.meetAs(sync, "second", 110*ms, 110*ms)
			return s.meet("main", 112*ms, 112*ms)
		})
	})
}

func TestWorkBeforeABarrierOfGCCHasARow(t *testing.T) {
	r := staticLoops("barrier").result()
	selves := make(map[string]time.Duration)
	for _, s := range r.Spans {
		if s.Activity == "active" && s.Self > 0 {
			selves[s.Kind+" "+s.Name] = s.Self
		}
	}
	assert.Equal(t, map[string]time.Duration{
		"before_barrier first": 40 * ms, "loop dynamic": 50 * ms, "single single": 11 * ms, "before_barrier second": 80 * ms,
		"implicit_task main": 15 * ms,
	}, selves)
	first := rowOf(t, r, "before_barrier", "first")
	assert.Equal(t, []time.Duration{2, 10 * ms, 30 * ms, 40 * ms}, []time.Duration{time.Duration(first.Count), first.Min, first.Max, first.Total})

	var beneath []string
	for _, c := range lists.Flatten(r.TopDown) {
		for _, child := range c.Children {
			if child.Kind == model.KindFunction && c.Kind != model.KindFunction {
				beneath = append(beneath, c.Name+" > "+lists.Flatten([]*model.Call{child})[2].Name)
			}
		}
	}
	require.Equal(t, []string{"second > sweep", "first > init"}, beneath)
}

func TestWorkBeforeAnotherBarrierStaysInTheRegion(t *testing.T) {
	assert.Equal(t, 135*ms, rowOf(t, staticLoops("barrier_explicit").result(), "implicit_task", "main").Self)
}
