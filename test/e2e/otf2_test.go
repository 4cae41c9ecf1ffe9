//go:build linux

package e2e

// Package export has the tests of what each event and definition holds.

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/sample"
	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/internal/source/mpitest"
)

// simulateRing writes a job into a folder. Each step takes a millisecond, and its messages and collectives two microseconds more.
func (s *shell) simulateRing(folder string, ranks, steps int) {
	require.NoError(s, os.Mkdir(s.path(folder), 0o777))
	_, err := mpitest.Job{Ranks: ranks, Latency: time.Microsecond}.Write(s.path(folder), func(r mpitest.Rank) {
		for range steps {
			r.Range("solve", time.Millisecond)
			r.Wait(r.Irecv((r.Number+ranks-1)%ranks, 7), r.Isend((r.Number+1)%ranks, 7, 800))
			r.Allreduce(16)
		}
	})
	require.NoError(s, err)
}

func TestOTF2PrintGivesASimulatedJobExactly(t *testing.T) {
	native.Require(t, "otf2-print")
	s := newShell(t)
	s.simulateRing("job", 3, 2)
	a := s.otf2("job")
	assert.Empty(t, a.notes)
	assert.Regexp(t, `MPI_COMMUNICATION_COMPLETE\nProperty value +true`, a.definitions)
	assert.Equal(t, map[string]int{"0>1 tag 7, 800": 2, "1>2 tag 7, 800": 2, "2>0 tag 7, 800": 2}, a.messages(s))
	assert.Equal(t, map[string]int{
		"0 ALLREDUCE root NONE, 16 and 16": 2, "1 ALLREDUCE root NONE, 16 and 16": 2, "2 ALLREDUCE root NONE, 16 and 16": 2,
	}, a.count("MPI_COLLECTIVE_END", describeCollective))
	assert.Equal(t, map[string]int{
		"MPI_Init": 3, "solve": 6, "MPI_Irecv": 6, "MPI_Isend": 6, "MPI_Waitall": 6, "MPI_Allreduce": 6, "MPI_Finalize": 3,
	}, a.count("ENTER", printedEvent.region))
	at := func(e printedEvent) string { return time.Duration(e.time).String() }
	assert.Equal(t, map[string]int{"1ms": 3, "2.002ms": 3}, a.count("MPI_ISEND", at))
	assert.Equal(t, map[string]int{"1.001ms": 3, "2.003ms": 3}, a.count("MPI_IRECV", at))
	assert.Equal(t, map[string]int{"1.002ms": 3, "2.004ms": 3}, a.count("MPI_COLLECTIVE_END", at))

	a = s.otf2("--rank", "1", "--from", "1.5ms", "job")
	assert.Contains(t, a.notes, "ranks that are not in the export, and have an empty location: 2")
	assert.Equal(t, map[string]int{"2": 1}, a.count("MPI_ISEND", func(e printedEvent) string { return e.worldRank("Receiver") }))
	assert.Len(t, s.files("archive/traces/*"), 6)
}

func TestOTF2PrintGivesARealJobExactly(t *testing.T) {
	native.Require(t, "otf2-print")
	forMPIs(t, []mpiLibrary{mpich, openMPI}, func(s *mpiShell) {
		out := s.recordRanks(4, s.buildMPI("otf2.c", "-fopenmp"))
		require.Zero(s, out.status, out.stderr)
		a := s.otf2(rankTraces)
		assert.Empty(s, a.notes)
		assert.Regexp(s, `MPI_COMMUNICATION_COMPLETE\nProperty value +true`, a.definitions)
		assert.Regexp(s, fmt.Sprintf(`SOURCE_CODE_LOCATION .*otf2.c.*Line Number: %d\n`, s.lineOf("otf2.c", "ring")), a.definitions)

		const steps = 5
		want := map[string]int{"2>0 tag 2, 16": 1, "3>1 tag 2, 16": 1}
		for rank := range 4 {
			want[fmt.Sprint(rank, ">", (rank+1)%4, " tag 1, ", 80+8*rank)] = steps
			want[fmt.Sprint(rank, ">", rank^1, " tag 3, 32")] = 1
			want[fmt.Sprint(rank, ">", rank, " tag 4, 48")] = 1
			want[fmt.Sprint(rank, ">", rank, " tag 5, 56")] = 1
		}
		assert.Equal(s, want, a.messages(s.shell))

		collectives := a.count("MPI_COLLECTIVE_END", describeCollective)
		maps.DeleteFunc(collectives, func(what string, _ int) bool { return strings.Contains(what, "_HANDLE") })
		assert.Equal(s, map[string]int{
			"0 BCAST root 2, 0 and 24": 1, "2 BCAST root 2, 24 and 0": 1, "1 BCAST root 3, 0 and 24": 1, "3 BCAST root 3, 24 and 0": 1,
			"0 BCAST root SELF, 40 and 0": 1, "2 BCAST root THIS_GROUP, 0 and 0": 1, "1 BCAST root 0, 0 and 40": 1, "3 BCAST root 0, 0 and 40": 1,
		}, collectives)
		assert.Equal(s, map[string]int{"ALLREDUCE 64 64": 4}, a.count("NON_BLOCKING_COLLECTIVE_COMPLETE", func(e printedEvent) string {
			return e.field("Operation") + " " + e.field("Sent") + " " + e.field("Received")
		}))

		thread := func(e printedEvent) string { return fmt.Sprint(e.location >> 32) }
		for name, byThread := range map[string]map[string]int{
			"THREAD_FORK": {"0": 4 * steps}, "THREAD_TEAM_BEGIN": {"0": 4 * steps, "1": 4 * steps},
			"MPI_ISEND_COMPLETE": {"0": 4 * (steps + 1)}, "MPI_IRECV_REQUEST": {"0": 4 * (steps + 2)}, "MPI_REQUEST_CANCELLED": {"0": 4},
		} {
			assert.Equal(s, byThread, a.count(name, thread), name)
		}
	})
}

func TestOTF2PrintGivesTheTimesOfEveryStoredTrace(t *testing.T) {
	native.Require(t, "otf2-print")
	s := newShell(t)
	for _, path := range filesIn(t, "testdata/released/*/*.weft") {
		path, err := filepath.Abs(path)
		require.NoError(t, err)
		// An instant is an enter and a leave, and a parallel region a fork and a join.
		var want, got []int64
		threadInfo := make(map[int]string)
		for _, line := range strings.Split(strings.TrimSpace(s.weft("dump", "--json", path).stdout), "\n") {
			e := parseEvent(s, line)
			isBackdrop := e.Stream == "ompt" && slices.Contains([]string{"thread", "initial_task", "idle"}, e.Kind)
			switch {
			case e.Stream == sample.Stream && e.Type == "signal":
				want = append(want, e.Time)
			case isBackdrop, e.Type == "edge_create", e.Kind == "thread_exit":
			case e.Kind == "thread_info": // which is left out unless it has changed
				if info := fmt.Sprint(e.Name, e.Attrs); threadInfo[e.Track] != info {
					threadInfo[e.Track] = info
					want = append(want, e.Time, e.Time)
				}
			case strings.HasSuffix(e.Type, "_begin"), strings.HasSuffix(e.Type, "_end"):
				want = append(want, e.Time)
			case e.Stream != "mpi":
				want = append(want, e.Time, e.Time)
			}
		}
		for _, e := range s.otf2(path).events {
			if slices.Contains([]string{"ENTER", "LEAVE", "THREAD_FORK", "THREAD_JOIN", "CALLING_CONTEXT_SAMPLE"}, e.name) {
				got = append(got, e.time)
			}
		}
		slices.Sort(want)
		require.NotEmpty(t, want, path)
		assert.Equal(t, want, got, path)
	}
}

// parseEvent leaves out the IDs, since OpenTelemetry's do not fit an int.
func parseEvent(s *shell, line string) event {
	var e struct {
		event
		ID, Parent uint64
	}
	require.NoError(s, json.Unmarshal([]byte(line), &e))
	return e.event
}

func TestAFailedOTF2ExportHarmsNothing(t *testing.T) {
	s := newShell(t)
	s.simulateRing("traces", 2, 300)
	export := []string{"export", "--format=otf2"}
	require.Equal(t, outcome{}, s.weft(append(export, "-o", ".", "traces")...)) // beside the traces, in a folder of the same name
	want := s.files("traces/*")
	assert.Len(t, want, 6)
	earlier := s.read("traces/0.evt")

	require.NoError(t, os.Mkdir(s.path("other"), 0o777))
	s.write("other/traces.otf2", []byte("another tool's"))
	for message, args := range map[string][]string{
		"name the output with -o":                    {"traces"},
		"for parquet and otf2 a folder":              {"-o", "-", "traces"},
		"cannot make the folder traces.def":          {"-o", "traces.def", "traces"},
		"-o takes the file to write":                 {"-o", "traces/0.weft", "traces"},
		"other/traces.otf2: file already exists, an": {"-o", "other", "traces"},
		"after the end":                              {"-o", ".", "--from=1h", "traces"},
	} {
		out := s.weft(append(export, args...)...)
		assert.Equal(t, 2, out.status, message)
		assert.Contains(t, out.stderr, message)
	}
	full := s.run("sh", "-c", `ulimit -f 8 && exec "$0" export --format=otf2 -o . traces`, weftPath)
	assert.Contains(t, full.stderr, "cannot write .: file too large")

	require.NoError(t, syscall.Mkfifo(s.path("pipe"), 0o666))
	waiting := s.command(weftPath, append(export, "-o", ".", "pipe")...)
	require.NoError(t, waiting.Start())
	pipe, err := os.OpenFile(s.path("pipe"), os.O_WRONLY, 0) // which returns once the export is reading
	require.NoError(t, err)
	defer pipe.Close()
	require.NoError(t, waiting.Process.Signal(syscall.SIGTERM))
	require.EqualError(t, waiting.Wait(), "exit status 143")

	assert.Equal(t, []string{"other", "pipe", "traces", "traces.def", "traces.otf2"}, s.files("*"))
	assert.Equal(t, want, s.files("traces/*"))
	assert.Equal(t, earlier, s.read("traces/0.evt"))
	assert.Equal(t, "another tool's", string(s.read("other/traces.otf2")))
}

func TestOTF2TakesManyRanksAndManyMessagesInLittleMemory(t *testing.T) {
	native.Slow(t)
	native.WithoutRace(t)
	s := newShell(t)
	peak := func(ranks, steps int) (kiB int) {
		folder := fmt.Sprint(ranks, "x", steps)
		s.simulateRing(folder, ranks, steps)
		_, kiB = s.peakMemory("sh", "-c", `ulimit -n 64 && GOMAXPROCS=2 exec "$0" export --format=otf2 -o archive $1`, weftPath, folder)
		assert.Len(t, s.files("archive/traces/*"), 2*ranks)
		return kiB
	}
	assert.Less(t, peak(4096, 2), 200<<10)
	short := peak(2, 10_000)
	assert.Less(t, peak(2, 100_000), short+short/2)
}
