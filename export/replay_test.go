package export_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/export"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// manySteps make a part too large to wait in memory.
const manySteps = 6000

// traceOn records steps as if on a host. The rank may be "". All such traces have the same PID.
func traceOn(t *testing.T, host, rank string, steps int) string {
	t.Setenv("SLURMD_NODENAME", host)
	t.Setenv("PMI_RANK", rank)
	return traceOf(t, "job.weft", func(s *xpti.Stream) {
		solve, step := s.Tracepoint(stream.Region, "solve").Begin(), s.Tracepoint(stream.Task, "step")
		for i := range steps {
			step.Begin(stream.KeyBytes.Int(int64(i))).End()
		}
		solve.End()
	})
}

// job has a rank twice, two processes with one host and PID, and stored traces with threads
// and flows. They are in the order of merging.
func job(t *testing.T) []string {
	paths := append(traces(t),
		traceOn(t, "a", "1", 3), traceOn(t, "b", "2", manySteps), traceOn(t, "c", "2", 600), traceOn(t, "d", "", 5), traceOn(t, "d", "", manySteps))
	paths = append(paths, paths[2])
	var inOrder []string
	_, err := recording.ReplayEach(recording.ReplayOptions{}, func(file *recording.File) (func() error, error) {
		return func() error { inOrder = append(inOrder, file.Path); return nil }, nil
	}, paths...)
	require.NoError(t, err)
	return inOrder
}

// written returns the files that an export makes, by their names.
func written(t *testing.T, name string, read reading, paths []string) map[string][]byte {
	dir := t.TempDir()
	var e *export.Export
	if as := map[string]format{"perfetto": export.NewPerfetto, "chrome": export.NewChrome, "pprof": export.NewPprof}[name]; as != nil {
		out, err := os.Create(filepath.Join(dir, "out"))
		require.NoError(t, err)
		defer out.Close()
		e = as(out, subscriber.Selection{})
	} else {
		e = stream.Must(export.NewParquet(dir, subscriber.Selection{}))
	}
	_, err := e.Finish(read(t, e, paths))
	require.NoError(t, err)

	files := make(map[string][]byte)
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path[len(dir)+1:]], err = os.ReadFile(path)
		}
		return err
	}))
	return files
}

// assertSameFiles does not print their content.
func assertSameFiles(t *testing.T, want, got map[string][]byte) {
	t.Helper()
	assert.Len(t, got, len(want))
	for name, content := range want {
		assert.True(t, bytes.Equal(content, got[name]), name)
	}
}

func TestOutputDependsOnNeitherCoresNorOrder(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	paths := job(t)
	reversed := slices.Clone(paths)
	slices.Reverse(reversed)
	for name, files := range map[string]int{"perfetto": 1, "chrome": 1, "pprof": 1, "parquet": 4 * len(paths)} {
		runtime.GOMAXPROCS(1)
		want := written(t, name, inParallel, paths)
		require.Len(t, slices.Sorted(maps.Keys(want)), files, name)
		runtime.GOMAXPROCS(5)
		assertSameFiles(t, want, written(t, name, inParallel, reversed))
	}
}

func TestTablesAndProfilesAreAsFromASubscriber(t *testing.T) {
	paths := job(t)
	for _, name := range []string{"pprof", "parquet"} {
		assertSameFiles(t, written(t, name, subscribed, paths), written(t, name, inParallel, paths))
	}
}

// chromeEvents returns the names of the processes, and the other events with their IDs numbered in order of
// appearance. So they are equal if the IDs are unique in the same way.
func chromeEvents(t *testing.T, trace []byte) (processes, events []string) {
	var content struct {
		TraceEvents []struct {
			Ph, Name, Cat string
			PID, TID, ID  uint64
			TS, Dur       json.Number
			Args          json.RawMessage
		}
	}
	require.NoError(t, json.Unmarshal(trace, &content))
	threads, flows := make(map[uint64]int), make(map[uint64]int)
	number := func(known map[uint64]int, id uint64) int {
		if known[id] == 0 {
			known[id] = len(known) + 1
		}
		return known[id]
	}
	names := make(map[uint64]string)
	for _, e := range content.TraceEvents {
		if e.Name == "process_name" {
			var args struct{ Name string }
			require.NoError(t, json.Unmarshal(e.Args, &args))
			require.NotContains(t, names, e.PID)
			names[e.PID] = args.Name
			processes = append(processes, args.Name)
			continue
		}
		events = append(events, fmt.Sprintln(e.Ph, e.Name, e.Cat, e.TS, e.Dur, string(e.Args),
			names[e.PID], number(threads, e.PID), number(threads, e.TID), number(flows, e.ID)))
	}
	return processes, events
}

func TestATimelineIsAsFromASubscriberButForItsIDs(t *testing.T) {
	paths := job(t)
	wantProcesses, want := chromeEvents(t, written(t, "chrome", subscribed, paths)["out"])
	processes, got := chromeEvents(t, written(t, "chrome", inParallel, paths)["out"])
	assert.Len(t, processes, len(paths))
	assert.Equal(t, wantProcesses, processes)
	require.Len(t, got, len(want))
	for i := range want {
		require.Equal(t, want[i], got[i])
	}
}

func TestProcessesAreNamedWithTheirRanksAndHosts(t *testing.T) {
	paths := []string{traceOn(t, "a", "0", 1), traceOn(t, "b", "1", 1), traceOn(t, "a", "", 1), traceOn(t, "b", "", 1)}
	processes, _ := chromeEvents(t, written(t, "chrome", inParallel, paths)["out"])
	name, pid := filepath.Base(stream.Must(os.Executable())), fmt.Sprintf(" (pid %d)", os.Getpid())
	assert.Equal(t, []string{"rank 0: " + name + " on a", "rank 1: " + name + " on b" + pid, name + pid, name + " on b" + pid}, processes)
}

func TestAnExportIsEmptyOnlyIfEveryPartIs(t *testing.T) {
	paths := []string{traceOn(t, "a", "0", 0), traceOn(t, "a", "1", 1), traceOn(t, "a", "2", 0)}
	for name, noteCount := range map[string]int{"step": 0, "absent": 1} {
		selection := subscriber.Selection{Names: []string{name}}
		for _, e := range []*export.Export{
			export.NewChrome(io.Discard, selection), export.NewPprof(io.Discard, selection), stream.Must(export.NewParquet(t.TempDir(), selection)),
		} {
			notes, err := e.Finish(inParallel(t, e, paths))
			require.NoError(t, err)
			assert.Len(t, notes, noteCount)
		}
	}
}

func TestAPartThatHasNoRoomIsAnError(t *testing.T) {
	paths := []string{traceOn(t, "a", "0", 1), traceOn(t, "a", "1", manySteps)}
	beside, err := os.Create(filepath.Join(t.TempDir(), "out"))
	require.NoError(t, err)
	defer beside.Close()
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "absent"))

	e := export.NewChrome(io.Discard, subscriber.Selection{})
	defer e.Abandon()
	_, err = e.Replay(recording.ReplayOptions{}, paths...)
	require.ErrorContains(t, err, "cannot keep a part of the export in a temporary file")

	e = export.NewChrome(beside, subscriber.Selection{})
	defer e.Abandon()
	_, err = e.Replay(recording.ReplayOptions{}, paths...)
	require.NoError(t, err)
}

func TestAnExportReplaysOnce(t *testing.T) {
	paths := []string{goTrace(t)}
	for _, read := range []reading{subscribed, inParallel} {
		e := export.NewPprof(io.Discard, subscriber.Selection{})
		read(t, e, paths)
		_, err := e.Replay(recording.ReplayOptions{}, paths...)
		require.ErrorContains(t, err, "only once")
		e.Abandon()
		_, err = e.Replay(recording.ReplayOptions{}, paths...)
		require.ErrorContains(t, err, "is over")
	}
}

func TestAbandoningAReplayLeavesNoFile(t *testing.T) {
	paths, dir := job(t), t.TempDir()
	e := stream.Must(export.NewParquet(dir, subscriber.Selection{}))
	_, err := e.Replay(recording.ReplayOptions{Progress: func(int64, int64) { e.Abandon() }}, paths...)
	require.ErrorContains(t, err, "is over")
	assert.Empty(t, stream.Must(os.ReadDir(dir)))
}

func TestAReplayThatStopsAfterTheWindowGivesTheSameExport(t *testing.T) {
	path := traceOn(t, "a", "", manySteps)
	var window subscriber.Selection
	steps := 0
	replay(t, subscriber.Func(func(n stream.Notification) {
		if n.Type() == stream.TaskBegin && steps < 10 {
			steps++
			window.To = n.Time()
		}
	}), []string{path})

	exportWith := func(options recording.ReplayOptions) (trace string, replayed uint64) {
		var out bytes.Buffer
		e := export.NewChrome(&out, window)
		summary, err := e.Replay(options, path)
		require.NoError(t, err)
		_, err = e.Finish(summary)
		require.NoError(t, err)
		return out.String(), summary.Notifications
	}
	want, all := exportWith(recording.ReplayOptions{})
	got, fewer := exportWith(recording.ReplayOptions{To: window.To})
	assert.Less(t, fewer, all)
	assert.Contains(t, got, `"truncated":true`)
	assert.Equal(t, want, got)
}
