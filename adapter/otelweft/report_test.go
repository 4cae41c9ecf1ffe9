package otelweft_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// report ends the recording.
func (p *program) report(options ...report.Option) *report.Result {
	require.NoError(p, p.stop())
	f, r := xpti.New(), report.New(options...)
	subscription := f.Subscribe(r, subscriber.Options{})
	summary, err := recording.Replay(f, p.path)
	require.NoError(p, err)
	require.NoError(p, subscription.Err())
	return r.Result(summary)
}

func rowsOf(r *report.Result) (rows []string) {
	for _, s := range r.Spans {
		if s.Stream != "otel" && s.Stream != "app" {
			continue
		}
		row := fmt.Sprintf("%s: %d, %d failed", s.Name, s.Count, s.Errors)
		if s.By != nil {
			row += fmt.Sprint(" ", *s.By)
		}
		rows = append(rows, row)
	}
	return rows
}

func TestTheReportHasTheNamesThatSpansEndedWith(t *testing.T) {
	bothWays(t, func(p *program) {
		for i, name := range []string{"GET", "GET /a", "GET /a", "GET /a", "GET /b", "GET"} {
			ctx, s := p.tracer.Start(background, "GET", trace.WithAttributes(attribute.Bool("odd", i%2 == 1), attribute.Bool("error", true)))
			p.chain(ctx, "Q")
			s.SetName(name)
			if i == 2 {
				s.SetStatus(codes.Error, "")
			}
			s.End()
		}
		_, s := p.tracer.Start(background, "old")
		s.SetName("new")
		s.End()

		r := p.report()
		assert.ElementsMatch(p, []string{"GET: 2, 0 failed", "GET /a: 3, 1 failed", "GET /b: 1, 0 failed", "Q: 6, 0 failed", "new: 1, 0 failed"}, rowsOf(r))
		assert.Empty(p, r.Notes)
		assert.Len(p, r.Covered, len(r.Spans))
		assert.ElementsMatch(p, []string{"GET: 1, 0 failed map[odd:true]", "GET /a: 2, 0 failed map[odd:true]"},
			rowsOf(p.report(report.By("odd"), report.Where("odd", "true"))))
	})
}

func TestTheReportHasTheLengthsThatWereGiven(t *testing.T) {
	bothWays(t, func(p *program) {
		from := time.Unix(1_700_000_000, 0)
		for _, length := range []time.Duration{time.Second, 3 * time.Second, -time.Second} {
			_, s := p.tracer.Start(background, "given", trace.WithTimestamp(from))
			s.End(trace.WithTimestamp(from.Add(length)))
		}
		_, s := p.tracer.Start(background, "queued", trace.WithTimestamp(time.Now().Add(-time.Hour)))
		s.End()

		r := p.report()
		require.ElementsMatch(p, []string{"queued: 1, 0 failed", "given: 3, 0 failed"}, rowsOf(r))
		queued, given := r.Spans[0], r.Spans[1]
		assert.InDelta(p, time.Hour, queued.Total, float64(time.Minute))
		assert.Equal(p, []time.Duration{4 * time.Second, 4 * time.Second, 0, 3 * time.Second}, []time.Duration{given.Total, given.Self, given.Min, given.Max})
	})
}

func TestTheReportTellsOnlySoManyNewNamesApart(t *testing.T) {
	p := record(t, ownProvider)
	for i := range 1005 {
		_, s := p.tracer.Start(background, "GET")
		s.SetName(strconv.Itoa(i))
		s.End()
	}
	r := p.report()
	assert.Len(t, rowsOf(r), 1001)
	assert.Contains(t, rowsOf(r), "GET: 5, 0 failed")
	assert.Equal(t, []string{"spans were renamed in more than 1000 ways; the rest have the name that they started with: GET"}, r.Notes)
}
