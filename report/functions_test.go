package report_test

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/sample"
	"github.com/weft/weft/internal/capture/sampler/refusal"
	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/internal/trace/samples"
	"github.com/weft/weft/report"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

const start = "_start libc.so.6!__libc_start_main "

// plainProgram has no spans, and runs for 200 ms.
func plainProgram() *script {
	s := newScript(stream.ThreadTrack)
	s.runs(1, 0, 100*ms, start+"main:3 solve:20 +dot:7")
	s.runs(1, 100*ms, 130*ms, start+"main:3 solve:21")
	s.runs(1, 130*ms, 140*ms, start+"main:3 solve:22")
	s.runs(1, 140*ms, 200*ms, start+"main:4 output:30 libm.so.6!exp")
	s.exits(1, 200*ms)
	return s
}

// timesOf returns the name, the self time and the total of each function.
func timesOf(functions []model.Function) (all []string) {
	for _, f := range functions {
		all = append(all, fmt.Sprint(f.Name, " ", f.Self, " ", f.Total))
	}
	return all
}

func TestFunctionsInJSON(t *testing.T) {
	text, err := json.Marshal(plainProgram().result().Top(3).Functions)
	require.NoError(t, err)
	assert.JSONEq(t, `[
		{"name": "dot", "file": "src/app.c", "line": 7, "module": "app", "self_ns": 100000000, "total_ns": 100000000,
			"lines": [{"file": "src/app.c", "line": 7, "self_ns": 100000000}]},
		{"name": "exp", "file": "", "line": 0, "module": "libm.so.6", "self_ns": 60000000, "total_ns": 60000000},
		{"name": "solve", "file": "src/app.c", "line": 21, "module": "app", "self_ns": 40000000, "total_ns": 140000000,
			"lines": [{"file": "src/app.c", "line": 21, "self_ns": 30000000}, {"file": "src/app.c", "line": 22, "self_ns": 10000000}]}
	]`, string(text))
}

func TestAProgramWithoutSpansGetsAProfile(t *testing.T) {
	r := plainProgram().result()
	assert.Equal(t, `200 ms wall time, 201 events, 0 lost
tracing took an estimated 2.20 ms from the threads (1.10% of the wall time)
note: there are no spans, only what the kernel saw; if you expected some, check the build (as for -fopenmp) with `+"`weft doctor PROGRAM`"+`

200 ms of CPU time: 100% in functions
200 samples; 0% missed, and 0% lack their outer frames
     SELF  SHARE    TOTAL  SHARE  WHERE      FUNCTION
   100 ms    50%   100 ms    50%  app.c:7    dot
  60.0 ms    30%  60.0 ms    30%  libm.so.6  exp
  40.0 ms    20%   140 ms    70%  app.c:21   solve
                   200 ms   100%  app.c:3    main
                  60.0 ms    30%  app.c:30   output

more: --view functions|top-down|bottom-up|threads, or --html FILE
`, textOf(t, r, 10))
	assert.Contains(t, textOf(t, r, 10, "functions", "top-down", "bottom-up"), `
Hot lines
     SELF  SHARE  WHERE     FUNCTION
   100 ms    50%  app.c:7   dot
  30.0 ms    15%  app.c:21  solve
  10.0 ms     5%  app.c:22  solve
note: 30% of the time in functions has no lines, as in code that was built without -g

Top down: the time of all threads, with what ran inside each
     TOTAL  SHARE     SELF  COUNT  NAME
   ~200 ms   100%                  main
   ~140 ms    70%  40.0 ms           solve
   ~100 ms    50%   100 ms             dot
  ~60.0 ms    30%  60.0 ms           output > exp
~ marks a row that is estimated from samples

Bottom up: the self time of all threads, with what each ran inside
     TOTAL  SHARE     SELF  COUNT  NAME
   ~100 ms    50%   100 ms         dot < solve < main
  ~60.0 ms    30%  60.0 ms         exp < output < main
  ~40.0 ms    20%  40.0 ms         solve < main
`)
	assert.Contains(t, textOf(t, r, 2, "functions"), `
By total time
     SELF  SHARE   TOTAL  SHARE  WHERE     FUNCTION
                  200 ms   100%  app.c:3   main
  40.0 ms    20%  140 ms    70%  app.c:21  solve
and 3 more; --top 0 shows all
`)
}

func TestRecursionCountsOnce(t *testing.T) {
	s := newScript(stream.ThreadTrack)
	s.runs(1, 0, 10*ms, "main:1 even:5 odd:9 even:5 odd:9 even:6")
	s.runs(1, 10*ms, 40*ms, "main:1 even:5 odd:9 even:5 odd:8")
	r := s.result()
	assert.Equal(t, []string{"odd 30ms 40ms", "even 10ms 40ms", "main 0s 40ms"}, timesOf(r.Functions))
	assert.Equal(t, "main 40ms\n  even 40ms\n    odd 30ms\n", treeOf(r.TopDown))
}

func TestFunctionsOfProcessesAddUp(t *testing.T) {
	s := newScript(stream.ThreadTrack)
	for i := range 3 {
		s.process = &stream.Process{PID: i + 1, Name: "app"}
		s.runs(1, 0, 10*ms, "main:1 solve:5")
		s.runs(2, 0, time.Duration(i)*ms, "worker:2 libother.so!solve")
	}
	r, summary := s.replay()
	for range 2 { // a result leaves the report as it was
		assert.Equal(t, []string{"solve 30ms 30ms", "solve 3ms 3ms", "main 0s 30ms", "worker 0s 3ms"}, timesOf(r.Result(summary).Functions))
	}
}

func TestFunctionsOfASelection(t *testing.T) {
	s := plainProgram()
	s.span(region, "step", 1, 90*ms, 110*ms)
	s.uses(1, 200*ms, samples.Usage{Interval: 200 * ms, Running: 200 * ms, HasSamples: true})
	for name, c := range map[string]struct {
		subscriber.Selection
		want []string
	}{
		"window":   {subscriber.Selection{From: 135 * ms, To: 150 * ms}, []string{"exp 10ms 10ms", "solve 5ms 5ms", "main 0s 15ms", "output 0s 10ms"}},
		"span":     {subscriber.Selection{Names: []string{"step"}}, []string{"solve 10ms 20ms", "dot 10ms 10ms", "main 0s 20ms"}},
		"stream":   {subscriber.Selection{Streams: []string{"app"}}, []string{"solve 10ms 20ms", "dot 10ms 10ms", "main 0s 20ms"}},
		"function": {subscriber.Selection{Names: []string{"out*"}}, []string{"exp 60ms 60ms", "main 0s 60ms", "output 0s 60ms"}},
		"samples":  {subscriber.Selection{Streams: []string{sample.Stream}}, timesOf(plainProgram().result().Functions)},
		"nothing":  {subscriber.Selection{Names: []string{"absent"}}, nil},
	} {
		r := s.result(c.Selection)
		assert.Equal(t, c.want, timesOf(r.Functions), name)
		assert.Equal(t, r.Sampling.Work, r.Sampling.CPU(), name)
	}
}

func TestWhatSamplesMissIsStated(t *testing.T) {
	s := newScript(stream.ThreadTrack)
	s.runs(1, 0, 12*ms, "main:1 solve:5")
	s.runs(1, 12*ms, 16*ms, "deep:9", truth(sample.KeyPartial, true))
	s.misses(1, 20*ms, 4)
	s.uses(1, 40*ms, samples.Usage{Interval: 40 * ms, Running: 40 * ms, System: 20 * ms, HasSamples: true})
	r := s.result()
	assert.Equal(t, &model.Sampling{
		Samples: 16, Partial: 4, Missed: 4, Working: 16, Work: 16 * ms, Kernel: 20 * ms, Unsampled: 4 * ms, Waits: []model.Function{},
	}, r.Sampling)
	assert.Equal(t, "main 12ms\n  solve 12ms\n(unknown callers) 4ms\n  deep 4ms\n", treeOf(r.TopDown))
	assert.Contains(t, textOf(t, r, 10), `
40.0 ms of CPU time: 40% in functions; 50% in the kernel, which is not sampled; 10% with no sample
16 samples; 20% missed, and 25% lack their outer frames
note: with so few samples a share may be off by 25 points; run for longer, or raise --sample
note: callers get no total time from a stack that lacks them; see (unknown callers) in --view top-down
     SELF  SHARE    TOTAL  SHARE  WHERE    FUNCTION
  20.0 ms    50%                           (the kernel)
`)
}

func TestWithoutSamplesTheViewSaysWhy(t *testing.T) {
	s := newScript(stream.ThreadTrack)
	s.span(region, "step", 1, 0, ms)
	r := s.result()
	text, err := json.Marshal(r)
	require.NoError(t, err)
	assert.NotContains(t, string(text), `"functions"`)
	assert.Contains(t, textOf(t, r, 10, "functions"), "weft record takes them unless it is given --sample off")

	r.Exclude = []string{sample.Stream}
	assert.Contains(t, textOf(t, r, 10, "functions"), "--only or --exclude")
	r.Notes = []string{refusal.Note(os.ErrPermission)}
	assert.Contains(t, textOf(t, r, 10, "functions"), "the note above says why")
}

func TestSpinningIsNoWork(t *testing.T) {
	s := newScript(stream.ThreadTrack)
	s.openMP(func() time.Duration { return s.share("step", 0, 40*ms, 10*ms) })
	s.runs(1, 0, 40*ms, "main:1 libgomp.so.1!GOMP_parallel body:5")
	s.runs(2, 0, 10*ms, worker+"body:5")
	s.runs(2, 10*ms, 40*ms, worker+"libgomp.so.1!gomp_team_barrier_wait_end")
	s.runs(3, 0, 20*ms, "libc.so.6!start_thread libopenblas.so.0!blas_thread_server libc.so.6!sched_yield")
	r := s.result()
	assert.Equal(t, []string{"body 50ms 50ms", "main 0s 40ms"}, timesOf(r.Functions))
	assert.Equal(t, []string{"gomp_team_barrier_wait_end 30ms 30ms", "blas_thread_server 20ms 20ms"}, timesOf(r.Sampling.Waits))
	assert.Equal(t, 50*ms, r.Sampling.Spinning)
}

// sampledFaults has a serial finding in a function of the given name, which calls a library of that name.
func sampledFaults(name string) *script {
	s := newScript(stream.ThreadTrack)
	s.runs(1, 10*ms, 210*ms, "main:1 "+name+":5 libblas"+name+"!"+name)
	return s.openMP(func() time.Duration { return s.share("step", s.share("step", 0, 10*ms, 10*ms)+200*ms, 10*ms, 10*ms) })
}

const hostileFunction = "</script><img/src=x/onerror=document.title=1>\x1b[2J\u202e\xff"

func TestAFunctionsNameStaysText(t *testing.T) {
	native.Slow(t)
	s := sampledFaults(hostileFunction + strings.Repeat("x", 100_000))
	r := s.result()
	require.Len(t, r.Findings, 1)
	assert.Less(t, len(r.Findings[0].Message+r.Findings[0].Remedy), 2000)
	for _, text := range []string{textOf(t, r, 10), textOf(t, r, 10, report.Views()...), textOf(t, r, 0, report.Views()...)} {
		assert.Contains(t, text, "</script><img")
		for _, raw := range []string{"\x1b", "\u202e", "\xff"} {
			assert.NotContains(t, text, raw)
		}
	}
	page := pageOf(t, s, "names")
	for _, raw := range []string{"<img", `\u001b`, "\u202e"} {
		assert.Zero(t, strings.Count(page, raw), "%.10q", raw)
	}
}

func TestEverNewStacksTakeBoundedMemory(t *testing.T) {
	native.Slow(t)
	const few, many = 140_000, 200_000 // both past every limit
	heapWith := func(stacks int) int64 {
		s := newScript(stream.ThreadTrack)
		for i := range time.Duration(stacks) {
			s.runs(1, i*ms, (i+1)*ms, fmt.Sprintf("main:1 a%d:1 b%d:1", i/500, i%500))
		}
		r, summary := s.replay()
		s.events = nil
		result := r.Result(summary)
		whole := time.Duration(stacks) * ms
		require.Equal(t, whole, result.Sampling.Work)
		require.Equal(t, whole, totalOf(result.TopDown))
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		runtime.KeepAlive(r)
		return int64(stats.HeapAlloc)
	}
	less := heapWith(few)
	assert.Less(t, (heapWith(many)-less)/(many-few), int64(10), "bytes for each further stack")
}

func TestAProgramThatOnlySpinsIsToldWhere(t *testing.T) {
	s := newScript(stream.ThreadTrack)
	s.runs(1, 0, 100*ms, "main:1 await:5 libc.so.6!pthread_spin_lock")
	assert.Contains(t, textOf(t, s.result(), 10), "  100 ms   100%  app     await\n\nmore: ")
}

func TestTheProbeIsNoPlaceWhereThreadsSpun(t *testing.T) {
	s := newScript(stream.ThreadTrack)
	s.openMP(func() time.Duration { return s.share("step", 0, 40*ms, 10*ms) })
	const atBarrier = worker + "libgomp.so.1!GOMP_barrier "
	s.runs(2, 10*ms, 30*ms, atBarrier)
	s.runs(2, 30*ms, 37*ms, atBarrier+"libweft.so!emit libc.so.6!clock_gettime")
	s.runs(2, 37*ms, 40*ms, atBarrier+"libweft.so!await_room libc.so.6!sched_yield")
	r := s.result()
	assert.Equal(t, []string{"GOMP_barrier 20ms 20ms", "await_room 3ms 3ms"}, timesOf(r.Sampling.Waits))
	assert.Contains(t, timesOf(r.Functions), "emit 0s 7ms")
	assert.Equal(t, []time.Duration{7 * ms, 23 * ms}, []time.Duration{r.Sampling.Work, r.Sampling.Spinning})
}

func TestOnlySamplesCountAsTheSystemsOverhead(t *testing.T) {
	s := newScript(stream.ThreadTrack)
	s.misses(1, ms, 4)
	s.uses(1, 2*ms, samples.Usage{Interval: 2 * ms, Running: 2 * ms, HasSamples: true})
	assert.NotContains(t, textOf(t, s.result(), 10), "tracing took")

	s.runs(1, 0, ms, "main:1")
	s.faults(1, ms, 100, "main:1")
	r := s.result()
	assert.Equal(t, 22*us, r.Overhead)
	assert.Contains(t, textOf(t, r, 10), "\nnote: so few samples show only that a function ran")
}
