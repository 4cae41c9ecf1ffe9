package report_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/ompt"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// timeline replays made-up spans into a report.
type timeline struct {
	*xpti.Framework
	report  *report.Report
	process stream.Process
	lastID  uint64
}

func newTimeline() *timeline {
	l := &timeline{Framework: xpti.New(), report: report.New()}
	l.Subscribe(l.report, subscriber.Options{})
	return l
}

type span struct {
	*timeline
	origin stream.Origin
	id     uint64
}

func (s span) notify(track uint64, at time.Duration, parent uint64, truncated bool) {
	s.NewStream("s", "1").Point(s.origin).Replay(&stream.Occurrence{
		ID: s.id, Parent: parent, Time: at, Track: stream.Track{Process: &s.process, ID: track}, Truncated: truncated,
	})
}

func (l *timeline) begin(track uint64, at time.Duration, name string, kind stream.Kind, parent uint64) span {
	l.lastID++
	s := span{l, stream.Origin{Type: stream.Region, Kind: kind, Activity: stream.Active}, l.lastID}
	s.origin.Payload = stream.Must(l.Payloads().Intern(payload.Payload{Name: name, File: "/src/a.c", Line: 7}))
	if kind == ompt.Wait {
		s.origin.Activity = stream.Sleep
	}
	s.notify(track, at, parent, false)
	s.origin.Type = stream.RegionEnd
	return s
}

func (s span) end(track uint64, at time.Duration) { s.notify(track, at, 0, false) }

func (l *timeline) rows() map[string]model.Span {
	rows := make(map[string]model.Span)
	for _, row := range l.report.Result(recording.Summary{}).Spans {
		rows[row.Name] = row
	}
	return rows
}

func TestSelfTimeLeavesOutChildrenOnTheSameTrack(t *testing.T) {
	l := newTimeline()
	outer := l.begin(1, 0, "outer", 0, 0)
	l.begin(2, 5, "elsewhere", 0, 0).end(2, 50)
	l.begin(1, 10, "inner", 0, 0).end(1, 30)
	inner := l.begin(1, 40, "inner", 0, 0)
	l.begin(1, 41, "leaf", 0, 0).end(1, 45)
	inner.end(1, 50)
	outer.end(1, 100)
	rows := l.rows()
	want := model.Span{
		Construct: model.Construct{Place: model.Place{Stream: "s", Name: "inner", File: "/src/a.c", Line: 7}, Kind: "unknown"},
		Activity:  "active", Count: 2, Total: 30, Self: 26, Min: 10, Max: 20, P25: 10, P50: 10, P75: 20, P99: 20, Deviation: 7,
	}
	want.Slowest.At, want.Slowest.Track = 10, 1
	assert.Equal(t, want, rows["inner"])
	assert.Equal(t, []time.Duration{100, 70, 45}, []time.Duration{rows["outer"].Total, rows["outer"].Self, rows["elsewhere"].Self})
}

func TestSpansThatOverlapOrEndOnAnotherTrack(t *testing.T) {
	l := newTimeline()
	first, second := l.begin(1, 0, "first", 0, 0), l.begin(1, 10, "second", 0, 0)
	first.end(1, 20)
	second.end(2, 40)
	rows := l.rows()
	assert.Equal(t, []time.Duration{20, 10, 30, 30},
		[]time.Duration{rows["first"].Total, rows["first"].Self, rows["second"].Total, rows["second"].Self})
}

func TestImbalanceSumsOverInstances(t *testing.T) {
	l := newTimeline()
	// The slow thread changes, so summing by thread would show no imbalance.
	for i, busy := range [][2]time.Duration{{100, 20}, {20, 100}} {
		start := time.Duration(i) * 1000
		region := l.begin(0, start, "region", ompt.Parallel, 0)
		for track := range uint64(2) {
			task := l.begin(track, start, "task", ompt.ImplicitTask, region.id)
			l.begin(track, start+busy[track], "wait", ompt.Wait, 0).end(track, start+100)
			task.end(track, start+100)
		}
		region.end(0, start+100)
	}
	assert.InDelta(t, 0.4, *l.rows()["region"].Imbalance, 1e-12)
	assert.Nil(t, l.rows()["task"].Imbalance)
}

func TestPercentilesAreWithinOnePercent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{1, 2, 3, 10, 99, 100, 101, 5000} {
		l, lengths, now := newTimeline(), make([]time.Duration, count), time.Duration(0)
		for i := range lengths {
			lengths[i] = time.Duration(math.Exp(random.Float64()*25)) - 1
			l.begin(1, now, "x", 0, 0).end(1, now+lengths[i])
			now += lengths[i]
		}
		slices.Sort(lengths)
		for percent, got := range map[int]time.Duration{50: l.rows()["x"].P50, 99: l.rows()["x"].P99} {
			want := float64(lengths[(count*percent+99)/100-1])
			assert.InDelta(t, want, float64(got), want/100, "p%d of %d", percent, count)
		}
	}
}

func TestText(t *testing.T) {
	l := newTimeline()
	l.begin(1, 0, "dies\x1b[2J\t", stream.KindAlgorithm, 0).notify(1, 1234567, 0, true)
	l.begin(2, 0, "short", stream.KindAlgorithm, 0).end(2, 12)
	var text strings.Builder
	summary := recording.Summary{Complete: true, Wall: 2 * time.Second, Notifications: 4, Lost: 1, Notes: []string{"a\nb"}}
	require.NoError(t, l.report.Result(summary).WriteText(&text, 1))
	assert.Equal(t, `2.00 s wall time, 4 events, 1 lost
weft inferred 0 of them; tracing took an estimated 144 ns from the threads (0.00% of the wall time)
note: a\nb

no findings

     SELF    TOTAL  COUNT   MEDIAN      MAX  IMBAL  KIND         WHERE  NAME
  1.23 ms  1.23 ms     *1  1.23 ms  1.23 ms         s/algorithm  a.c:7  dies\x1b[2J\t
and 1 more; --top 0 shows all
* includes truncated spans: the program ended inside them, or events are missing

more: --view findings|flat|top-down|bottom-up|threads|blame|graph|memory|transfers|ranks|losses, or --html FILE
`, text.String())
}

func TestTheHeadingCountsLossesOnlyWhereTheyAreKnown(t *testing.T) {
	for _, c := range []struct {
		summary recording.Summary
		want    string
	}{
		{recording.Summary{Complete: true}, "0 lost"},
		{recording.Summary{Complete: true, Unfinished: true, Discarded: 9}, "0 lost"},
		{recording.Summary{Complete: true, Unfinished: true}, "an unknown number lost"},
		{recording.Summary{}, "an unknown number lost"},
		{recording.Summary{Lost: 3}, "at least 3 lost"},
	} {
		var text strings.Builder
		require.NoError(t, newTimeline().report.Result(c.summary).WriteText(&text, 1))
		assert.Contains(t, text.String(), " events, "+c.want+"\n", c.summary)
	}
}

func TestEndsFindTheirBeginsInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	l, want := newTimeline(), make(map[string]time.Duration)
	type begun struct {
		span
		at time.Duration
	}
	var open []begun
	for now := time.Duration(0); now < 300_000 || len(open) > 0; now++ {
		if now < 300_000 && (now < 50_000 || random.IntN(2) == 0) {
			open = append(open, begun{l.begin(random.Uint64N(20), now, string(rune('a'+random.IntN(5))), 0, 0), now})
			continue
		}
		i := len(open) - 1 - random.IntN(2)*random.IntN(len(open))
		open[i].end(random.Uint64N(20), now)
		want[open[i].origin.Payload.Name()] += now - open[i].at
		open[i], open = open[len(open)-1], open[:len(open)-1]
	}
	for name, total := range want {
		assert.Equal(t, total, l.rows()[name].Summed)
	}
}

func TestSpansOfOneEventArePairedByType(t *testing.T) {
	l := newTimeline()
	s := span{l, stream.Origin{Payload: stream.Must(l.Payloads().Intern(payload.Payload{Name: "event"}))}, 1}
	for i, typ := range []stream.Type{stream.WaitBegin, stream.TaskBegin, stream.WaitEnd, stream.TaskEnd} {
		s.origin.Type = typ
		s.notify(1, []time.Duration{0, 100, 110, 310}[i], 0, false)
	}
	assert.Equal(t, []time.Duration{110, 210}, []time.Duration{l.rows()["event"].Min, l.rows()["event"].Max})
}
