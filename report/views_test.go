package report_test

import (
	"encoding/json"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft/weft/adapter/ompt"
	_ "github.com/weft/weft/internal/seeded"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

func outline(forest []*model.Call, indent string) (lines []string) {
	for _, c := range forest {
		lines = append(append(lines, indent+c.Name+" "+c.Total.String()+" "+c.Self.String()), outline(c.Children, indent+" ")...)
	}
	return lines
}

func TestCallTrees(t *testing.T) {
	s := threads()
	main := s.open(region, "main", 1, 0, 100, 0)
	s.span(section, "overlaps", 1, 5, 95)
	s.span(region, "leaf", 1, 10, 20)
	solve := s.open(region, "solve", 1, 30, 101, 0)
	again := s.open(region, "solve", 1, 35, 102, 0)
	s.span(region, "leaf", 1, 40, 70)
	again(75)
	solve(80)
	main(100)
	r := s.result()
	assert.Equal(t, []string{"main 100ns 40ns", " solve 50ns 20ns", "  leaf 30ns 30ns", " leaf 10ns 10ns"}, outline(r.TopDown, ""))
	assert.Equal(t, []string{
		"main 40ns 40ns", "leaf 40ns 40ns", " solve 30ns 0s", "  main 30ns 0s", " main 10ns 0s", "solve 20ns 20ns", " main 20ns 0s",
	}, outline(r.BottomUp, ""))
	assert.Equal(t, []string{"main 100ns 40ns", " solve 50ns 20ns"}, outline(r.Top(2).TopDown, ""))
	assert.Equal(t, []time.Duration{90, 0}, []time.Duration{rowOf(t, r, "section", "overlaps").Total, rowOf(t, r, "section", "overlaps").Self})

	r = s.result(subscriber.Selection{Names: []string{"solve"}, From: 50, To: 78})
	assert.Equal(t, []string{"solve 28ns 8ns", " leaf 20ns 20ns"}, outline(r.TopDown, ""))
	require.Len(t, r.Spans, 1)
	assert.Equal(t, []uint64{2, 2}, []uint64{r.Spans[0].Count, r.Spans[0].Truncated})
}

func read(t require.TestingT, selection subscriber.Selection, path string) *report.Result {
	f, r := xpti.New(), report.New(report.Narrow(selection))
	subscription := f.Subscribe(r, subscriber.Options{})
	summary, err := recording.Replay(f, path)
	require.NoError(t, err)
	require.NoError(t, subscription.Err())
	return r.Result(summary)
}

func recorded(t *testing.T) []string {
	openMP, err := filepath.Glob("../adapter/ompt/testdata/*.weft")
	require.NoError(t, err)
	planted, err := filepath.Glob("testdata/*.weft")
	require.NoError(t, err)
	return slices.Concat(openMP, planted, []string{"../adapter/kokkos/testdata/current.weft"})
}

func TestTwoWindowsAddUpToTheWhole(t *testing.T) {
	paths := recorded(t)
	rapid.Check(t, func(t *rapid.T) {
		path := rapid.SampledFrom(paths).Draw(t, "trace")
		whole := read(t, subscriber.Selection{}, path)
		near := rapid.SampledFrom(whole.Spans).Draw(t, "span")
		cut := near.Slowest.At + time.Duration(rapid.Int64Range(0, int64(near.Max)).Draw(t, "into"))
		type key struct {
			model.Construct
			total bool
		}
		sums := make(map[key]time.Duration)
		for i, r := range []*report.Result{whole, read(t, subscriber.Selection{To: cut}, path), read(t, subscriber.Selection{From: cut}, path)} {
			sign := time.Duration(min(1, 2*i-1))
			for _, s := range r.Spans {
				s.LaunchOnly = false
				sums[key{s.Construct, true}] += sign * s.Total
				sums[key{s.Construct, false}] += sign * s.Self
			}
			for _, g := range r.Graphs {
				sums[key{}] += sign * g.Work
			}
			for _, thread := range r.Threads {
				require.Equal(t, r.Window, thread.Work+thread.Wait+thread.Overhead+thread.Idle)
				require.GreaterOrEqual(t, min(thread.Work, thread.Wait, thread.Overhead, thread.Idle), time.Duration(0))
			}
			if e := r.Efficiency; e != nil {
				require.InDelta(t, e.Parallel, e.LoadBalance*e.Serial*e.Synchronisation, 1e-9)
				require.LessOrEqual(t, max(e.LoadBalance, e.Serial, e.Synchronisation, e.SerialFraction), 1+1e-9)
			}
			_, err := json.Marshal(r)
			require.NoError(t, err)
		}
		for key, difference := range sums {
			require.Zero(t, difference, "%+v", key)
		}
	})
}

// Whatever a program or a damaged file raises, in any order, gives a report.
func TestAnyNotificationsGiveAReport(t *testing.T) {
	sorts := []sort{
		initialTask, parallel, implicitTask, loop, barrier, wait, critical, spawn, task, taskwait, taskgroup, kernel, section,
		allocate, deallocate, deepCopy, finalize, region, job, node, edge, starving, locking, holding, lost, stall,
		sortOf(task.stream, stream.EdgeCreate, 0, stream.Active),
	}
	rapid.Check(t, func(t *rapid.T) {
		s := newScript(rapid.SampledFrom([]stream.TrackKind{stream.ThreadTrack, stream.GoroutineTrack}).Draw(t, "tracks"))
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		few := func() uint64 { return random.Uint64N(5) }
		for range 400 {
			of, at := sorts[random.IntN(len(sorts))], time.Duration(random.IntN(1000))*ms
			attrs := []metadata.Attr{
				stream.KeySource.Uint(few()), stream.KeyTarget.Uint(few()), stream.KeyAddress.Uint(few()), stream.KeyBytes.Uint(few()),
				ompt.KeyWaitID.Uint(few()), stream.KeyResumed.Bool(few() == 0), stream.KeySuspended.Bool(few() == 0),
			}
			if track := random.Uint64N(300) % (1 + few()*80); of.Type.IsBegin() {
				s.open(of, "x", track, at, few(), few(), attrs...)(at + time.Duration(random.IntN(200))*ms)
			} else {
				s.add(of, "x", track, at, few(), few(), attrs...)
			}
		}
		r, summary := s.replay(report.ForHTML())
		if result := r.Result(summary); few() == 0 { // writing takes most of the time
			require.NoError(t, r.WriteHTML(io.Discard, "", summary, 0))
			require.NoError(t, result.WriteText(io.Discard, 0, report.Views()...))
			require.NoError(t, json.NewEncoder(io.Discard).Encode(result))
		}
	})
}

// everything has something for each view, all with the given name.
func everything(name string, attrs ...metadata.Attr) *script {
	s := threads()
	s.line = 7
	return s.openMP(func() time.Duration {
		s.block(allocate, name, 0, 1, mib)
		s.add(node, name, 1, 0, 1000, 0)
		s.open(kernel, name, 1, 0, 1000, 0, attrs...)(100 * ms)
		for i := range time.Duration(20) {
			s.copy(name, 100*ms+i*5*ms, 5*ms, 1, 2, mib, attrs...)
		}
		at := s.share(name, 200*ms, 300*ms, 100*ms)
		s.add(finalize, "Kokkos", 1, at, 0, 0)
		return at
	})
}

func TestEveryViewEscapesNames(t *testing.T) {
	s := everything("a\x1b[2J\n\u202e\"")
	s.process.Ranked = true
	r := s.result()
	assert.Contains(t, pageOf(t, s, "title"), `"label":"a\\x1b[2J\\n\\u202e\" at app.c:7"`)
	ofMPI := slices.Index(report.Views(), "calls") // those have a test of their own
	for _, view := range append(slices.Collect(slices.Chunk(report.Views()[:ofMPI], 1)), nil) {
		text := textOf(t, r, 10, view...)
		assert.Contains(t, text, `a\x1b[2J\n\u202e"`, view)
		assert.False(t, strings.ContainsAny(text, "\x1b\u202e"), view)
	}
	assert.ErrorContains(t, r.WriteText(io.Discard, 0, "tree"), `no view "tree"`)
}

func TestALaunchIsNeverPassedOffAsExecution(t *testing.T) {
	r := everything("x", stream.KeyLaunchOnly.Bool(true)).result()
	for _, view := range []string{"findings", "flat", "top-down", "bottom-up", "graph", "transfers"} {
		_, body, _ := strings.Cut(textOf(t, r, 0, view), "\n\n")
		assert.Regexp(t, "launch(es)? only", body, view)
	}
	assert.Equal(t, []time.Duration{300 * ms, 200 * ms}, []time.Duration{r.Threads[0].Work, r.Threads[0].Overhead})
	assert.Zero(t, r.Transfers[0].Rate+r.Routes[0].Rate)

	d := report.Diff(r, everything("x").result())
	i := slices.IndexFunc(d.Spans, func(c model.SpanChange) bool { return c.Kind == "parallel_for" })
	assert.Equal(t, "incomparable", d.Spans[i].Verdict)
}

func TestTheSummaryFitsAScreen(t *testing.T) {
	s := threads()
	r := s.openMP(func() (at time.Duration) {
		for i := range 10 {
			at = s.share(strings.Repeat("long::", 50)+string(rune('a'+i)), at, 300*ms, 0)
		}
		return at
	}).result()
	lines := strings.Split(textOf(t, r, 10), "\n")
	assert.LessOrEqual(t, len(lines), 40)
	assert.Regexp(t, `^1\. imbalance, 150 ms \(5%\): long::`, lines[3])
	for _, line := range lines {
		assert.LessOrEqual(t, len(line), 140)
	}
}

// OpenMP starts at its first use, which is often inside a range of the program's own.
func TestAnInitialTaskLiesBeneathWhatIsOpenWhenItBegins(t *testing.T) {
	s := newScript(stream.ThreadTrack)
	endFirst := s.open(region, "first", 1, 0, s.newID(), 0)
	endInitial := s.open(initialTask, "initial task", 1, 10*ms, s.newID(), 0)
	endFirst(s.share("solve", 20*ms, 30*ms, 30*ms) + 5*ms)
	s.span(region, "second", 1, 60*ms, 100*ms)
	endInitial(100 * ms)

	r := s.result()
	assert.Equal(t, 25*ms, rowOf(t, r, stream.Kind(0).String(), "first").Self)
	assert.Equal(t, 5*ms, rowOf(t, r, "initial_task", "initial task").Self)
	require.Len(t, r.TopDown, 2)
	for i, want := range [][2]string{{"first", "solve"}, {"initial task", "second"}} {
		require.Len(t, r.TopDown[i].Children, 1)
		assert.Equal(t, want, [2]string{r.TopDown[i].Name, r.TopDown[i].Children[0].Name})
	}
}
