package report_test

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/goruntime"
	"github.com/weft/weft/internal/native/browser"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

func (s *script) metric(on string, t stream.Type, name string, at time.Duration, value float64) {
	s.add(sortOf(on, t, 0, stream.Active), name, 1, at, 0, 0, stream.KeyValue.Float(value))
}

// busyQueue has a depth of 2, then 10 from 500 ms, then -4 from 750 ms of its second. Two places send 1 KiB each.
func busyQueue() *script {
	s := threads()
	s.span(region, "run", 1, 0, time.Second)
	s.metric("app", stream.Gauge, "depth", 0, 2)
	s.metric("app", stream.Gauge, "depth", 500*ms, 10)
	s.metric("app", stream.Gauge, "depth", 600*ms, math.NaN())
	s.metric("app", stream.Gauge, "depth", 750*ms, -4)
	s.metric("app", stream.Counter, "sent_bytes", 100*ms, 1024)
	s.line = 7
	s.metric("app", stream.Counter, "sent_bytes", 700*ms, 1024)
	return s
}

func TestCountersAndGaugesAreSummedUp(t *testing.T) {
	r := busyQueue().result()
	assert.Equal(t, []model.Metric{
		{Stream: "app", Name: "depth", Kind: "gauge", PID: 1, Updates: 3, Value: -4, Min: -4, Max: 10, Mean: 2.5},
		{Stream: "app", Name: "sent_bytes", Kind: "counter", PID: 1, Updates: 2, Value: 2048, Min: 1024, Max: 2048, Mean: 2048},
	}, r.Metrics)
	assert.Regexp(t, `2.0 KiB +2.0 KiB/s +2 .*app +sent_bytes\n(?s:.*) -4 +2.5 +10 +-4 +3 .*app +depth\n`, textOf(t, r, 10, "metrics"))

	assert.Equal(t, []model.Metric{
		{Stream: "app", Name: "depth", Kind: "gauge", PID: 1, Value: 10, Min: 10, Max: 10, Mean: 10},
		{Stream: "app", Name: "sent_bytes", Kind: "counter", PID: 1, Updates: 1, Value: 1024, Min: 1024, Max: 1024, Mean: 8192},
	}, busyQueue().result(subscriber.Selection{From: 610 * ms, To: 735 * ms}).Metrics)

	r = busyQueue().result(subscriber.Selection{Names: []string{"run"}})
	assert.Contains(t, textOf(t, r, 10, "metrics"), "these traces have no counters or gauges")
}

func TestMetricsAreBounded(t *testing.T) {
	s := threads()
	for i := range 20_000 {
		s.metric("app", stream.Counter, fmt.Sprint("c", i%1001), time.Duration(i)*ms, math.MaxFloat64)
	}
	r := s.result()
	assert.Len(t, r.Metrics, 1000)
	assert.Equal(t, []string{"a process has more than 1000 counters and gauges; the later ones are left out"}, r.Notes)
	_, err := json.Marshal(r)
	require.NoError(t, err)
	page := pageOf(t, s, "many")
	assert.Contains(t, page, `"moreMetrics":976`)
	assert.Less(t, len(page), 2<<20)
}

func TestThePageDrawsMetrics(t *testing.T) {
	browser.Require(t)
	t.Parallel()
	browser.Each(t, pageOf(t, busyQueue(), "metrics"), func(_ *testing.T, p *browser.Page) {
		p.ExpectTexts("#metrics .metric p", "app: depth: from -4 to 10, 2.5 on average", "app: sent_bytes: 2.0 KiB in all, 2.0 KiB/s")
		p.Expect(hasWork, true, "#metrics")
		plot := p.Box("#metrics .u-over")
		p.Move(plot.At(0.65, 20))
		p.ExpectMatch("#tip", `\n10$`)
		p.Drag(plot.At(0.1, 20), plot.At(0.2, 20), plot.At(0.3, 20))
		p.Expect("[state.window.from, state.window.to].map((ns) => Math.round(ns / 1e8))", []int{1, 3})
		p.ExpectMatch("#tip", `\n2$`)
		p.Press("/")
		p.Type("sent")
		p.ExpectTexts("#metrics .found", "1 match")
	})
}

// collecting is a second on four CPUs in which the collector has 21% of the CPU time, but for some changes.
func collecting(changes map[string]float64) *script {
	s := goroutines()
	s.span(region, "nap", 1, 0, time.Second)
	for t, figures := range map[stream.Type]map[string]float64{
		stream.Counter: {
			goruntime.Collections: 200, goruntime.Forced: 0, goruntime.Pauses: 0.015625, goruntime.Allocated: 800 * mib,
			goruntime.Collecting: 0.625, goruntime.WhileIdle: 0.125, goruntime.Working: 2.375,
		},
		stream.Gauge: {goruntime.LiveHeap: 4 * mib, goruntime.HeapGoal: 8 * mib, goruntime.Percent: 100, goruntime.MemoryLimit: 0, goruntime.MaxProcs: 4},
	} {
		for name, value := range figures {
			if changed, is := changes[name]; is {
				value = changed
			}
			s.metric(goruntime.Stream, t, name, 500*ms, value)
		}
	}
	return s
}

func TestTheCollectorIsFound(t *testing.T) {
	r := collecting(nil).result()
	require.Equal(t, []found{{"gc", "the garbage collector", 125 * ms}}, findingsOf(r))
	assert.Contains(t, r.Findings[0].Message, "200 collections took 21% of the CPU time, and paused the program for 15.6 ms; it allocates 800 MiB/s, with a live heap of 4.0 MiB")

	for remedy, changes := range map[string]map[string]float64{
		"set GOGC to 400":                    nil,
		"set GOGC to 40,":                    {goruntime.Percent: 10, goruntime.MemoryLimit: 1024 * mib},
		"call runtime.GC":                    {goruntime.Forced: 150},
		"raise GOMEMLIMIT, which at 6.0 MiB": {goruntime.MemoryLimit: 6 * mib, goruntime.HeapGoal: 5 * mib},
		"raise GOMEMLIMIT, which at 9.0 MiB": {goruntime.MemoryLimit: 9 * mib, goruntime.Percent: -1},
		"keep fewer pointers":                {goruntime.LiveHeap: 500 * mib, goruntime.HeapGoal: 1000 * mib},
	} {
		assert.Contains(t, collecting(changes).result().Findings[0].Remedy, remedy)
	}
}

func TestASlowSpanIsNotBlamedForTheCollector(t *testing.T) {
	s := collecting(nil)
	for i := range time.Duration(20) {
		s.span(region, "sleep", 2, i*10*ms, i*10*ms+ms)
	}
	s.span(region, "sleep", 2, 500*ms, 551*ms)
	r := s.result()
	require.Equal(t, []found{{"gc", "the garbage collector", 125 * ms}}, findingsOf(r)[:1])
	require.Len(t, r.Findings, 2)
	assert.Contains(t, r.Findings[1].Remedy, "deal with the garbage collector first")
}

func TestAHealthyCollectorIsNoFinding(t *testing.T) {
	for why, changes := range map[string]map[string]float64{
		"it ran seldom":           {goruntime.Collections: 9},
		"its share is small":      {goruntime.Collecting: 0.375},
		"it ran on idle CPUs":     {goruntime.WhileIdle: 0.6},
		"the program hardly runs": {goruntime.Collecting: 0.02, goruntime.WhileIdle: 0, goruntime.Working: 0.02},
	} {
		assert.Empty(t, collecting(changes).result().Findings, why)
	}
	assert.Empty(t, collecting(nil).result(subscriber.Selection{From: 600 * ms}).Findings)
}

func TestGoWantsNoMoreCPUsThanGOMAXPROCS(t *testing.T) {
	// Six threads each get a third of the time on two CPUs.
	findings := func(tracks *script, maxProcs float64) []model.Finding {
		s := &schedule{script: tracks}
		s.span(region, "serve", 1, 0, 3*time.Second)
		if maxProcs > 0 {
			s.metric(goruntime.Stream, stream.Gauge, goruntime.MaxProcs, 0, maxProcs)
		}
		for thread := range uint64(6) {
			for at := time.Duration(0); at < 3*time.Second; at += poll {
				s.queued(thread+1, at, at+poll*2/3)
			}
		}
		return s.on("0-1", 3*time.Second, 1, 2, 3, 4, 5, 6).Findings
	}
	assert.Len(t, findings(threads(), 0), 1)
	assert.Empty(t, findings(goroutines(), 0))
	assert.Empty(t, findings(goroutines(), 2))

	tooMany := findings(goroutines(), 4)
	require.Len(t, tooMany, 1)
	assert.Equal(t, "4 threads took turns on CPUs 0-1, to which they were bound; the host has 4", tooMany[0].Message)
	assert.Equal(t, "set GOMAXPROCS to 2; or allow them more CPUs, in taskset or the container's cpuset", tooMany[0].Remedy)
}
