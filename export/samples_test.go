//go:build linux

package export_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/export"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/internal/source/sampletest"
	"github.com/weft/weft/internal/trace/samples"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/subscriber"
)

// awkwardEscaped is awkward where a terminal may show it.
const awkwardEscaped = `say "hi",\n<b>` + "\ufffd\ufffd" + `\x1b[1m`

// sampledJob has two ranks, which are in the range "step" from 10 to 30 ms, and end at 40. Beside its
// main thread, each has one that no runtime knows, and a shell with its rank that ends at 5 ms.
func sampledJob(t *testing.T) []string {
	paths := simulate(t, mpitest.Job{Ranks: 2}, func(r mpitest.Rank) {
		r.Work(10 * ms)
		r.Range("step", 20*ms)
		r.Work(10 * ms)
	})
	for rank, path := range paths {
		paths[rank] = sampletest.Add(t, path, func(trace *sampletest.Trace) {
			main := trace.Processes[0].Thread(1000+uint64(rank), 1)
			main.Describe(0, "app", "0-1")
			main.Runs(0, 4*ms, "main:3", "walk:11", "walk:12")
			main.Faults(5*ms, 64, "main:3", "libc.so.6!memset")
			main.Runs(10*ms, 20*ms, "main:4", "solve:20", "+dot:7")
			main.Queues(20*ms, 26*ms)
			main.Runs(26*ms, 28*ms, "main:4", "solve:21")
			main.Misses(29*ms, 3)
			main.Blocks(31*ms, 39*ms)
			main.Uses(40*ms, samples.Usage{Interval: 40 * ms, Running: 26 * ms, Queued: 6 * ms, HasSamples: true, HasSwitches: true})

			other := trace.Processes[0].Thread(2000, 0)
			other.Describe(0, awkward, "1")
			other.Runs(12*ms, 15*ms, "libc.so.6!start_thread", awkward)
			other.Uses(20*ms, samples.Usage{Interval: 20 * ms, Running: 4 * ms, Queued: 12 * ms, HasSamples: true})
			other.Exits(20 * ms)

			shell := trace.Start("sh", 500+rank, rank, 2)
			shell.End = 5 * ms
			shell.Thread(500, 0).Describe(0, "sh", "0-1")
			shell.Thread(500, 0).Runs(0, ms, "sh!main")
		})
	}
	return paths
}

// exportOf does not need the traces to have spans.
func exportOf(t *testing.T, as format, selection subscriber.Selection, paths ...string) []byte {
	var out bytes.Buffer
	e := as(&out, selection)
	summary, err := e.Replay(recording.ReplayOptions{To: selection.To}, paths...)
	require.NoError(t, err)
	_, err = e.Finish(summary)
	require.NoError(t, err)
	return out.Bytes()
}

func dumpOf(t *testing.T, as func(io.Writer) *export.Lines, paths ...string) []string {
	var out strings.Builder
	lines := as(&out)
	replay(t, lines, paths)
	require.NoError(t, lines.Flush())
	return strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
}

func TestTheDumpHasStacks(t *testing.T) {
	path := sampledJob(t)[0]
	text := dumpOf(t, export.NewTextLines, path)
	assert.Contains(t, text, `0.010500000 r0:1000/1000@node sample signal        cpu_sample    dot at app.c:7 thread_track=1 period_ns=1000000 < solve < main`)
	assert.Contains(t, text, `0.026000000 r0:1000/1000@node sched signal        off_cpu       off_cpu thread_track=1 duration_ns=6000000 preempted=true`)
	assert.Contains(t, text, `0.005000000 r0:1000/1000@node sample signal        fault_sample  memset at libc.so.6 thread_track=1 count=64 < main`)
	assert.NotContains(t, strings.Join(text, ""), "\x1b")

	asJSON := dumpOf(t, export.NewJSONLines, path)
	require.Len(t, asJSON, len(text), "no name breaks a line")
	stacks := make(map[int]string)
	for _, line := range asJSON {
		var e struct {
			Time  int `json:"time_ns"`
			Track int
			Stack json.RawMessage
		}
		require.NoError(t, json.Unmarshal([]byte(line), &e))
		if e.Stack != nil {
			stacks[e.Time+e.Track] = string(e.Stack)
		}
	}
	assert.Len(t, stacks, 4+1+10+2+3+1)
	assert.JSONEq(t, `[{"name": "dot", "file": "src/app.c", "line": 7, "module": "app", "offset": 0, "inlined": true},
		{"name": "solve", "file": "src/app.c", "line": 20, "module": "app", "offset": 0},
		{"name": "main", "file": "src/app.c", "line": 4, "module": "app", "offset": 0}]`, stacks[10_500_000+1000])
}

func TestSamplesLeaveTheRestOfTheDumpAlone(t *testing.T) {
	paths := traces(t)
	isOfSamples := func(line string) bool {
		return strings.Contains(line, `"stream":"sample"`) || strings.Contains(line, `"stream":"sched"`)
	}
	with := dumpOf(t, export.NewJSONLines, sampletest.Everywhere(t, paths...)...)
	require.True(t, slices.ContainsFunc(with, isOfSamples))
	assert.Equal(t, dumpOf(t, export.NewJSONLines, paths...), slices.DeleteFunc(with, isOfSamples))
}

func TestSampledOutputDependsOnNeitherCoresNorOrder(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	paths := sampletest.Everywhere(t, job(t)...)
	reversed := slices.Clone(paths)
	slices.Reverse(reversed)
	for _, name := range []string{"perfetto", "chrome", "pprof", "parquet"} {
		runtime.GOMAXPROCS(1)
		want := written(t, name, inParallel, paths)
		runtime.GOMAXPROCS(5)
		assertSameFiles(t, want, written(t, name, inParallel, reversed))
	}
}

// liveBytes is the size of what is reachable.
func liveBytes() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// Every generation of a trace defines its stacks again.
func TestMemoryDoesNotGrowWithSamples(t *testing.T) {
	runOf := func(seconds int) string {
		path := simulate(t, mpitest.Job{Ranks: 1}, func(r mpitest.Rank) {
			for range seconds {
				r.Range("step", time.Second)
			}
		})[0]
		return sampletest.Add(t, path, func(trace *sampletest.Trace) {
			thread := trace.Processes[0].Thread(1000, 1)
			for at := time.Duration(0); at < trace.End; at += ms {
				thread.Sample(at, "main:3", fmt.Sprint("solve:", int(at/ms)%100+1))
				thread.Queues(at, at+ms/2)
			}
		})
	}
	const short, long, bytesPerSample = 70, 140, 8 // seconds that fill every queue and group of rows
	paths := []string{runOf(short), runOf(long)}
	for name, newExport := range map[string]func() (*export.Export, error){
		"perfetto": func() (*export.Export, error) { return export.NewPerfetto(io.Discard, everything), nil },
		"chrome":   func() (*export.Export, error) { return export.NewChrome(io.Discard, everything), nil },
		"pprof":    func() (*export.Export, error) { return export.NewPprof(io.Discard, everything), nil },
		"parquet":  func() (*export.Export, error) { return export.NewParquet(t.TempDir(), everything) },
		"otf2":     func() (*export.Export, error) { return export.NewOTF2(t.TempDir(), everything) },
	} {
		var held []int
		for _, path := range paths {
			e, err := newExport()
			require.NoError(t, err)
			inParallel(t, e, []string{path})
			runtime.GC() // and again below, which empties the pools
			held = append(held, liveBytes())
			e.Abandon()
		}
		assert.Less(t, held[1]-held[0], (long-short)*1000*bytesPerSample, name)
	}
}
