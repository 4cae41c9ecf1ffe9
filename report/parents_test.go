package report_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/trace/samples"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

var (
	function = sortOf("app", stream.Function, 0, stream.Active)
	awaiting = sortOf("app", stream.Wait, 0, stream.Sleep)
)

// paths lists the calls of a tree, each with its total.
func paths(calls []*model.Call, above string) (all []string) {
	for _, c := range calls {
		all = append(all, fmt.Sprint(above, c.Name, " ", c.Total))
		all = append(all, paths(c.Children, above+c.Name+" > ")...)
	}
	return all
}

// handOver is a span that begins on one track and ends on another.
func (s *script) handOver(name string, from, to uint64, begin, end time.Duration, parent uint64) {
	s.open(function, name, from, begin, s.newID(), parent)(end)
	s.events[len(s.events)-1].Track.ID = to
}

func TestASpanIsUnderTheParentThatItNames(t *testing.T) {
	const request = 1000
	for name, c := range map[string]struct {
		children func(s *script)
		want     []string
	}{
		"beside a sibling that ends first": {func(s *script) {
			s.handOver("queued", 1, 2, 0, 10*ms, request)
			s.open(function, "render", 1, 0, s.newID(), request)(100 * ms)
		}, []string{"request 110ms", "request > render 100ms", "request > queued 10ms"}},
		"beside a sibling that ends last": {func(s *script) {
			s.handOver("queued", 1, 2, 0, 100*ms, request)
			s.open(function, "render", 1, 0, s.newID(), request)(10 * ms)
		}, []string{"request 110ms", "request > queued 100ms", "request > render 10ms"}},
		"among siblings of one name": {func(s *script) {
			for i := range uint64(3) {
				s.handOver("fetch", 1, 2+i, 0, 100*ms, request)
			}
		}, []string{"request 300ms", "request > fetch 300ms"}},
		"inside a sibling, whose time it takes": {func(s *script) {
			s.open(holding, "table", 1, 0, s.newID(), request)(100 * ms)
			s.open(function, "scan", 1, 10*ms, s.newID(), request)(80 * ms)
		}, []string{"request 100ms", "request > scan 70ms", "request > table 30ms"}},
		"on another track, inside something else": {func(s *script) {
			s.open(region, "worker", 2, 0, s.newID(), 0)(50 * ms)
			s.open(function, "job", 2, 10*ms, s.newID(), request)(40 * ms)
		}, []string{"request 130ms", "request > job 30ms", "worker 20ms"}},
		"after that has ended": {func(s *script) {
			s.open(function, "async", 2, 200*ms, 7, request)(250 * ms)
			s.open(function, "later", 3, 300*ms, 8, 7)(310 * ms)
		}, []string{"request 160ms", "request > async 60ms", "request > async > later 10ms"}},
		"or where it began, if that is no span": {func(s *script) {
			s.open(function, "step", 1, 0, s.newID(), 77)(40 * ms)
		}, []string{"request 100ms", "request > step 40ms"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := goroutines()
			end := s.open(region, "request", 1, 0, request, 0)
			c.children(s)
			end(100 * ms)
			r := s.result()
			assert.Equal(t, c.want, paths(r.TopDown, ""))
			for _, row := range r.Spans {
				assert.LessOrEqual(t, row.Self, row.Total, row.Name)
			}
		})
	}
}

func TestFailedSpansAreCounted(t *testing.T) {
	s, key := goroutines(), stream.KeyError
	s.span(region, "fine", 1, 0, ms, key.String(""))
	s.span(region, "fine", 1, ms, 2*ms, key.Int(0))
	s.span(region, "fine", 1, 2*ms, 3*ms, key.Bool(false))
	s.span(region, "fine", 1, 3*ms, 4*ms, key.Bool(true))
	s.events[len(s.events)-1].Attrs[0] = key.Bool(false)
	s.events[len(s.events)-2].Attrs = append(s.events[len(s.events)-2].Attrs[:0:0], key.Bool(true))

	s.span(region, "query", 2, 0, ms)
	s.span(region, "query", 2, ms, 2*ms, key.String("timeout"))
	s.events[len(s.events)-2].Attrs = nil
	s.span(region, "query", 2, 2*ms, 3*ms, key.Int(-1))
	s.events[len(s.events)-1].Attrs = nil
	s.span(region, "query", 2, 3*ms, 4*ms, key.Bool(true))
	r := s.result()
	assert.Zero(t, rowOf(t, r, "unknown", "fine").Errors)
	assert.EqualValues(t, 3, rowOf(t, r, "unknown", "query").Errors)
}

// busyPool has two workers that work from one time until 400 ms.
func busyPool(from time.Duration) *script {
	s := goroutines()
	for worker := uint64(1); worker <= 2; worker++ {
		s.span(starving, "no work", worker, 0, from)
		s.span(job, "task", worker, from, 400*ms)
	}
	return s
}

func TestCallersAreNotWorkers(t *testing.T) {
	for name, call := range map[string]sort{"that wait": awaiting, "that seem to work": region, "in tasks of their own": job} {
		s := busyPool(0)
		for caller := uint64(3); caller <= 10; caller++ {
			s.span(call, "call", caller, 0, 100*ms)
			s.span(call, "call", caller, 200*ms, 400*ms)
		}
		r := s.result()
		require.NotNil(t, r.Efficiency, name)
		assert.Equal(t, 2, r.Efficiency.Threads, name)
		assert.InDelta(t, 1, r.Efficiency.Parallel, 1e-9, name)
	}
}

func TestAWorkerThatNeverWaitsIsOneOfThePool(t *testing.T) {
	s := busyPool(0)
	s.span(job, "task", 3, 0, 400*ms)
	assert.Equal(t, 3, s.result().Efficiency.Threads)
}

func TestACallerThatKeepsThePoolWaitingIsSerialCode(t *testing.T) {
	s := busyPool(200 * ms)
	s.span(region, "prepare", 3, 0, 200*ms)
	r := s.result()
	assert.Equal(t, 2, r.Efficiency.Threads)
	assert.InDelta(t, 0.75, r.Efficiency.Parallel, 1e-9)
	assert.Equal(t, []found{{"serial", "prepare", 100 * ms}}, findingsOf(r))
	require.Len(t, r.Losses, 1)
	assert.Equal(t, 100*ms, r.Losses[0].Cost)
}

func TestWorkersThatSleepLoseNoMoreToOtherProgramsThanTheirThreadsWaited(t *testing.T) {
	s := busyPool(0)
	s.describe(1, "0-3", hostCPUs)
	s.uses(1, 400*ms, samples.Usage{Interval: 400 * ms, Running: 2 * ms, Queued: 8 * ms})
	assert.InDelta(t, 0.99, s.result().Efficiency.Parallel, 1e-3)
}
