//go:build linux

package e2e

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/report/model"
)

// buildCalls builds a program of testdata/mpi_calls, in which every call keeps its own line.
func (s *mpiShell) buildCalls(source string) string { return s.buildMPI("mpi_calls/"+source, "-O0") }

// checkCalls records a program, and holds the trace against its comments. It also returns the number of messages.
func (s *mpiShell) checkCalls(source string, ranks int, command ...string) (events []callEvent, messages int) {
	s.Helper()
	out := s.recordJob(ranks, command...)
	require.Zero(s, out.status, out.stderr)
	events = s.mpiEvents()
	s.assertAsCommented("mpi_calls/"+source, ranks, events, s.mpi.tool == "mpich")
	return events, s.assertRanksAgree(events)
}

func TestMPICallsAreRecordedExactly(t *testing.T) {
	for _, mpi := range everyMPI {
		native.Tool(t, mpi.tool)
	}
	t.Parallel()
	for _, program := range []struct {
		source string
		ranks  int
	}{{"messages.c", 2}, {"collectives.c", 3}, {"accesses.c", 2}} {
		t.Run(program.source, func(t *testing.T) {
			forMPIs(t, everyMPI, func(s *mpiShell) { s.checkCalls(program.source, program.ranks, s.buildCalls(program.source)) })
		})
	}
}

func TestCallsOfMPI4AreRecordedExactly(t *testing.T) {
	forMPIs(t, everyMPI, func(s *mpiShell) {
		events, _ := s.checkCalls("newer.c", 2, s.buildCalls("newer.c"))
		var bytes []string
		for _, e := range events {
			if e.Kind == "message_received" && e.Name == "MPI_Wait" {
				bytes = append(bytes, e.text("bytes"))
			}
		}
		want := []string{"4", "8", "12", "12"}
		if s.mpi.tool == "mpich" { // which does not fill in the status of an MPI_Isendrecv
			want = []string{"", "", "", ""}
		}
		assert.ElementsMatch(s, want, bytes)
	})
}

func TestMPICommunicatorsHaveOneIDOnAllRanks(t *testing.T) {
	forMPIs(t, everyMPI, func(s *mpiShell) {
		events, messages := s.checkCalls("communicators.c", 4, s.buildCalls("communicators.c"))
		assert.Equal(s, 68, messages)
		jobs := make(map[string]bool)
		for _, e := range events {
			if e.Kind == "communicator_defined" {
				assert.Equal(s, 4, e.number("world_size"))
				assert.Equal(s, e.Name == "MPI_Init", e.number("comm") == 1)
				jobs[e.text("job")] = true
			}
		}
		assert.Len(s, jobs, 1)
		assert.Equal(s, s.mpi.tool == "mpich", jobs[""], "only Open MPI's launcher names the job")
	})
}

func TestMPISessions(t *testing.T) {
	forMPIs(t, everyMPI, func(s *mpiShell) {
		program := s.buildCalls("sessions.c")
		for kind, command := range map[string][]string{"init": {program}, "communicator": {program, "in the world"}} {
			events, _ := s.checkCalls("sessions.c", 2, command...)
			for _, e := range events {
				if e.Name == "MPI_Session_init" && e.isEnd() {
					assert.Equal(s, kind, e.Kind)
				}
			}
		}
	})
}

func TestMPICallsFailAsTheyDoUntraced(t *testing.T) {
	forMPIs(t, everyMPI, func(s *mpiShell) {
		program := s.buildCalls("errors.c")
		untraced := s.runRanks(1, program)
		require.Zero(s, untraced.status, untraced.stderr)
		assert.Equal(s, untraced.stdout, s.recordJob(1, program).stdout)
		events := s.mpiEvents()
		s.assertAsCommented("mpi_calls/errors.c", 1, events, false)
		assert.Equal(s, 12, s.assertRanksAgree(events))
	})
}

func TestWhatMPICHForgivesIsForgivenWhenTraced(t *testing.T) {
	forMPIs(t, []mpiLibrary{mpich}, func(s *mpiShell) {
		program := s.buildCalls("forgiven.c")
		untraced := s.run(program)
		require.Zero(s, untraced.status, untraced.stderr)
		assert.Equal(s, untraced, s.record(program))
		s.assertAsCommented("mpi_calls/forgiven.c", 1, s.mpiEvents(), false)
	})
}

func TestMPIThreadsAndAFork(t *testing.T) {
	forMPIs(t, []mpiLibrary{mpich, openMPI}, func(s *mpiShell) {
		out := s.recordJob(2, s.buildCalls("threads.c"))
		require.Zero(s, out.status, out.stderr)
		events := s.mpiEvents()
		children, calls := make(map[int]bool), make(map[int]int)
		inChild, beforeFork := s.lineOf("mpi_calls/threads.c", "in the child"), s.lineOf("mpi_calls/threads.c", "before the fork")
		for _, e := range events {
			assert.True(s, strings.HasPrefix(e.Name, "MPI_"), "%+v", e)
			children[e.PID] = children[e.PID] || e.Line == inChild
			if e.isEnd() {
				calls[e.Line] += e.calls()
			}
		}
		assert.Equal(s, []int{10, 2}, []int{calls[beforeFork], calls[inChild]})
		const ranks, threads, rounds, burst = 2, 3, 4, 50
		assert.Equal(s, ranks*threads*rounds*burst, s.assertRanksAgree(slices.DeleteFunc(events, func(e callEvent) bool { return children[e.PID] })))
	})
}

func TestMPICountsGoOnInAPauseAndAreBounded(t *testing.T) {
	forMPIs(t, []mpiLibrary{mpich}, func(s *mpiShell) {
		require.Equal(s, outcome{}, s.record(s.buildCalls("pauses.c")))
		events := slices.DeleteFunc(s.mpiEvents(), func(e callEvent) bool { return e.Stream != "mpi" })
		s.assertAsCommented("mpi_calls/pauses.c", 1, events, false)
		assert.Equal(s, "2", events[len(events)-2].text("sequence"), "MPI_Finalize comes after an MPI_Comm_dup")

		r := s.wholeReport()
		assert.Equal(s, []int{3, 0}, []int{r.count("paused"), r.truncated()})
		around := r.Spans[slices.IndexFunc(r.Spans, func(row model.Span) bool { return row.Name == "around" })]
		assert.GreaterOrEqual(s, around.Self, 100*time.Millisecond)
	})
}

func TestMPIGroups(t *testing.T) {
	forMPIs(t, []mpiLibrary{mpich}, func(s *mpiShell) {
		program := s.buildCalls("groups.c")
		for filter, want := range map[string]string{
			"--only=mpi.setup":       "",
			"--only=mpi.p2p":         "Isend Recv Waitall Wait ",
			"--only=mpi.collectives": "Ibarrier Waitall ",
			"--only=mpi.one_sided":   "Win_allocate Win_free ",
			"--only=mpi.io":          "File_open File_iwrite Wait File_close ",
			"--exclude=mpi.p2p":      "Ibarrier Waitall Win_allocate Win_free File_open File_iwrite Wait File_close ",
		} {
			require.Equal(s, outcome{}, s.record(filter, program))
			events := s.mpiEvents()
			var called []string
			for _, e := range events {
				if e.isEnd() {
					called = append(called, strings.TrimPrefix(e.Name, "MPI_"))
				}
			}
			assert.Equal(s, "Init Comm_dup "+want+"Finalize", strings.Join(called, " "), filter)
			s.assertRanksAgree(events)
		}
	})
}

func TestAnUnseenMPICommunicatorMatchesNothing(t *testing.T) {
	forMPIs(t, []mpiLibrary{mpich, openMPI}, func(s *mpiShell) {
		out := s.recordJob(2, s.buildCalls("unseen.c"))
		require.Zero(s, out.status, out.stderr)
		events := s.mpiEvents()
		s.assertAsCommented("mpi_calls/unseen.c", 2, events, false)
		ids := make(map[string]bool)
		for _, e := range events {
			if e.Name == "MPI_Barrier" && e.isEnd() {
				ids[e.text("comm")] = true
			}
		}
		assert.Len(s, ids, 2)
	})
}

func TestCallsAcrossASpawnAreBareSpans(t *testing.T) {
	forMPIs(t, []mpiLibrary{mpich}, func(s *mpiShell) {
		out := s.recordJob(2, s.buildCalls("unseen.c"), "spawn")
		require.Zero(s, out.status, out.stderr)
		events := s.mpiEvents()
		calls, sizes := make(map[string]int), make(map[string]int)
		for _, e := range events {
			switch {
			case e.isEnd():
				calls[e.Name]++
			case e.Kind == "communicator_defined":
				sizes[e.text("job")] = e.number("world_size")
			case e.Type == "signal":
				assert.Contains(s, []string{"comm_spawn", "finalize"}, e.text("operation"), "%+v", e)
			}
		}
		assert.Equal(s, []int{1, 1, 3}, []int{calls["MPI_Send"], calls["MPI_Recv"], calls["MPI_Barrier"]})
		assert.ElementsMatch(s, []int{1, 2}, slices.Collect(maps.Values(sizes)))
	})
}
