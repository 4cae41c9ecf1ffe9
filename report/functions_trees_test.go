package report_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft/weft/adapter/sample"
	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/report"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

const (
	fork   = " libgomp.so.1!GOMP_parallel "
	worker = "libc.so.6!start_thread libgomp.so.1!gomp_thread_start "
)

// treeOf has a line for each call that took time: a function's name, or a span's count and kind.
func treeOf(forest []*model.Call) string {
	var text strings.Builder
	for _, c := range forest {
		if c.Total == 0 {
			continue
		}
		name := c.Name
		if c.Kind != model.KindFunction {
			name = fmt.Sprint(c.Count, " ", c.Kind)
		}
		fmt.Fprintln(&text, name, c.Total)
		for line := range strings.Lines(treeOf(c.Children)) {
			text.WriteString("  " + line)
		}
	}
	return text.String()
}

func totalOf(forest []*model.Call) (total time.Duration) {
	for _, c := range forest {
		total += c.Total
	}
	return total
}

// requireSpansUnchanged checks that functions only divide the time and the counts of spans.
func requireSpansUnchanged(t require.TestingT, r *report.Result) {
	selves, counts := make(map[model.Construct]time.Duration), make(map[model.Construct]uint64)
	for _, c := range lists.Flatten(r.TopDown) {
		require.Equal(t, c.Total, c.Self+totalOf(c.Children), c.Name)
		selves[c.Construct] += c.Self + c.Sampled
		counts[c.Construct] += c.Count
	}
	for _, s := range r.Spans {
		require.Equal(t, s.Self, selves[s.Construct], s.Kind)
		if s.Total > 0 { // a tree leaves out the others
			require.Equal(t, s.Count, counts[s.Construct], s.Kind)
		}
	}
	require.Equal(t, totalOf(r.TopDown), totalOf(r.BottomUp))
}

func TestTheInitialTaskOpens(t *testing.T) {
	s := newScript(stream.ThreadTrack)
	s.openMP(func() time.Duration { return 100 * ms })
	s.runs(1, 0, 60*ms, start+"main:1 force:5")
	s.runs(1, 60*ms, 90*ms, start+"main:2 output:9 libc.so.6!memcpy")
	r := s.result()
	requireSpansUnchanged(t, r)
	assert.Equal(t, `1 initial_task 100ms
  main 90ms
    force 60ms
    output 30ms
      memcpy 30ms
`, treeOf(r.TopDown))
	assert.Equal(t, `force 60ms
  main 60ms
    0 initial_task 60ms
memcpy 30ms
  output 30ms
    main 30ms
      0 initial_task 30ms
1 initial_task 10ms
`, treeOf(r.BottomUp))
}

func TestFunctionsNeverOutgrowTheirSpan(t *testing.T) {
	s := newScript(stream.ThreadTrack)
	for i := range time.Duration(4) {
		s.span(region, "short", 1, i*ms+400*us, i*ms+600*us)
	}
	s.runs(1, 0, 3*ms, "force:5")
	s.runs(1, 3*ms, 4*ms, "pack:5")
	r := s.result()
	requireSpansUnchanged(t, r)
	assert.Equal(t, "4 unknown 800µs\n  force 600µs\n  pack 200µs\n", treeOf(r.TopDown))
}

// transforms has 1,200 regions that one function has opened, and then 400 of another.
func transforms(each time.Duration) *script {
	s := newScript(stream.ThreadTrack)
	s.runs(1, 0, 1200*each, "main:1 density:5 libfftw3.so!spawn"+fork+"libfftw3.so!forward")
	s.runs(2, 0, 1200*each, worker+"libfftw3.so!forward")
	s.runs(1, 1200*each, 1600*each, "main:2 potential:9 libfftw3.so!spawn"+fork+"libfftw3.so!backward")
	s.runs(2, 1200*each, 1600*each, worker+"libfftw3.so!backward")
	return s.openMP(func() (at time.Duration) {
		for range 1600 {
			at = s.share("spawn", at, each, each)
		}
		return at
	})
}

func TestRegionsSplitByCaller(t *testing.T) {
	// Of the shorter regions, only one in five has a sample.
	for _, each := range []time.Duration{2 * ms, 200 * us} {
		r := transforms(each).result()
		requireSpansUnchanged(t, r)
		assert.Equal(t, fmt.Sprintf(`1 initial_task %[1]v
  main %[1]v
    density %[2]v
      spawn %[2]v
        1200 parallel %[2]v
          2400 implicit_task %[2]v
            forward %[2]v
    potential %[3]v
      spawn %[3]v
        400 parallel %[3]v
          800 implicit_task %[3]v
            backward %[3]v
`, 3200*each, 2400*each, 800*each), treeOf(r.TopDown))
	}
}

func TestTheTimeOfGoroutinesIsInATreeOnce(t *testing.T) {
	s := newScript(stream.GoroutineTrack)
	s.span(region, "query", 1, 0, 100*ms)
	s.runs(1, 0, 80*ms, "main.main:1 main.scan:5")
	r := s.result()
	assert.Equal(t, "1 unknown 100ms\n", treeOf(r.TopDown))
	assert.Equal(t, []string{"main.scan 80ms 80ms", "main.main 0s 80ms"}, timesOf(r.Functions))
	assert.Equal(t, "main.main 80ms\n  main.scan 80ms\n", treeOf(s.result(subscriber.Selection{Streams: []string{sample.Stream}}).TopDown))
}

// Stacks need not agree with spans: they may be cut short, misread, or taken just before an event.
func TestAnyStacksOnlyDivideSpans(t *testing.T) {
	frames := []string{
		"_start", "main:1", "solve:2", "+dot:3", "app+0x10", "libc.so.6!memcpy", "libc.so.6!sched_yield", "libblas.so.3!dgemm_",
		"libgomp.so.1!GOMP_parallel", "libgomp.so.1!gomp_thread_start", "libmpi.so.40!MPI_Send", "libweft.so!record",
	}
	stacks := rapid.SliceOfN(rapid.SampledFrom(frames), 1, 6)
	rapid.Check(t, func(rt *rapid.T) {
		s := everything("step")
		window := subscriber.Selection{From: time.Duration(rapid.IntRange(0, 300).Draw(rt, "window")) * ms}
		spansAlone := s.result(window)
		for range rapid.IntRange(1, 12).Draw(rt, "stretches") {
			from := time.Duration(rapid.IntRange(0, 450).Draw(rt, "from")) * ms
			to := from + time.Duration(rapid.IntRange(1, 50).Draw(rt, "length"))*ms
			s.runs(rapid.Uint64Range(1, 3).Draw(rt, "thread"), from, to, strings.Join(stacks.Draw(rt, "stack"), " "),
				truth(sample.KeyPartial, rapid.Bool().Draw(rt, "partial")))
		}
		r := s.result(window)
		require.Equal(rt, spansAlone.Spans, r.Spans)
		require.Len(rt, r.Findings, len(spansAlone.Findings))
		requireSpansUnchanged(rt, r)
		var selves time.Duration
		for _, f := range r.Functions {
			require.LessOrEqual(rt, f.Self, f.Total)
			require.LessOrEqual(rt, f.Total, r.Sampling.Work)
			selves += f.Self
		}
		require.Equal(rt, r.Sampling.Work, selves)
		require.Equal(rt, time.Duration(r.Sampling.Samples)*period, r.Sampling.CPU())
	})
}

func TestSlightFunctionsAreLeftOutUnlessTheyLeadToASpan(t *testing.T) {
	s := newScript(stream.ThreadTrack)
	s.openMP(func() time.Duration { return s.share("spawn", 0, ms, 0) + 3999*ms })
	s.runs(1, 0, ms, "main:1 setup:2"+fork+"body:3")
	s.runs(1, ms, 2*ms, "main:4 slight:5")
	s.runs(1, 2*ms, 4000*ms, "main:6 solve:7")
	tree := treeOf(s.result().TopDown)
	assert.Contains(t, tree, "\n    setup 2ms\n      1 parallel 2ms\n")
	assert.NotContains(t, tree, "slight")
}
