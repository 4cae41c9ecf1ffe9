//go:build linux

package e2e

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

func TestStoppingAfterAWindowChangesNothingInIt(t *testing.T) {
	s := newShell(t)
	require.Equal(t, outcome{}, s.record(s.compile("gcc", "two_paces.c")))
	marks := s.wholeReport().rows("critical")

	for _, comment := range []string{"among the regions", "in the phase", "in a task"} {
		line := s.lineOf("two_paces.c", comment)
		to := marks[slices.IndexFunc(marks, func(r model.Span) bool { return r.Line == line })].Slowest.At
		f, unstopped := xpti.New(), report.New(report.Narrow(subscriber.Selection{To: to}))
		f.Subscribe(unstopped, subscriber.Options{})
		summary, err := recording.Replay(f, s.path(trace))
		require.NoError(t, err)
		want, got := unstopped.Result(summary), s.reportOf("--to", to.String(), trace)

		assert.Less(t, got.Notifications, want.Notifications)
		assert.Contains(t, got.Notes, "reading stopped soon after the window, so events, losses and overhead are counted only that far")
		assert.GreaterOrEqual(t, got.ProcessTime, to)
		assert.Less(t, got.ProcessTime, got.Wall)
		for i := range want.Spans {
			want.Spans[i].Delay = 0 // JSON does not have it
		}
		assert.Equal(t, want.Spans, got.Spans)
		assert.Equal(t, want.Threads, got.Threads)
		assert.Equal(t, want.Graphs, got.Graphs)
		assert.Equal(t, want.Blame, got.Blame)
		assert.Equal(t, want.Efficiency, got.Efficiency)
		assert.Equal(t, unnamed(want.Teams), unnamed(got.Teams))
	}
}

// unnamed leaves out the constructs. A phase is named after its region, and not after its barrier,
// if no thread has reached that when reading stops, which is up to the scheduler.
func unnamed(teams []model.Team) []model.Team {
	for i := range teams {
		teams[i].Construct = model.Construct{}
	}
	return teams
}
