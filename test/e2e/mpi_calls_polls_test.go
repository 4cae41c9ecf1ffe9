//go:build linux

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const pollsSource = "mpi_calls/polls.c"

// polled is what a line's polls came to.
type polled struct {
	calls, spans int
	time         time.Duration
	lastEnd      time.Duration
}

// sumPolls requires that the trace counts the calls that the program has.
func (s *mpiShell) sumPolls(out outcome) (events []callEvent, byLine map[int]polled) {
	s.Helper()
	require.Zero(s, out.status, out.stderr)
	events, byLine = s.mpiEvents(), make(map[int]polled)
	for _, e := range events {
		if e.isEnd() {
			sum := byLine[e.Line]
			byLine[e.Line] = polled{sum.calls + e.calls(), sum.spans + 1, sum.time + time.Duration(e.length), time.Duration(e.Time)}
			assert.False(s, e.Truncated || e.Inferred, "%+v", e)
		}
	}
	require.NotEmpty(s, out.stdout)
	for printed := range strings.Lines(out.stdout) {
		var line, calls int
		_, err := fmt.Sscan(printed, &line, &calls)
		require.NoError(s, err)
		assert.Equal(s, calls, byLine[line].calls, "the calls of line %d", line)
	}
	return events, byLine
}

// mostRuns allows for a machine so busy that a run is broken every millisecond.
const mostRuns = 400

func TestAPollingLoopIsFewSpans(t *testing.T) {
	forMPIs(t, everyMPI, func(s *mpiShell) {
		events, byLine := s.sumPolls(s.recordJob(2, s.buildMPI(pollsSource), "late"))
		assert.Equal(s, 2, s.assertRanksAgree(events))
		for _, comment := range []string{"alone", "in turns"} {
			line := s.lineOf(pollsSource, comment)
			assert.Less(s, byLine[line].spans, mostRuns, comment)
			assert.True(s, slices.ContainsFunc(events, func(e callEvent) bool { return e.Kind == "message_received" && e.Line == line }), comment)
		}
	})
}

func TestPollsTakeNoTimeThatIsNotTheirs(t *testing.T) {
	forMPIs(t, []mpiLibrary{mpich}, func(s *mpiShell) {
		events, byLine := s.sumPolls(s.record(s.buildMPI(pollsSource), "stops"))
		at := func(comment string) polled { return byLine[s.lineOf(pollsSource, comment)] }
		const slept, worked, tolerance = 150 * time.Millisecond, 50 * time.Millisecond, 0.95

		gaveUp, resumed := at("gives up"), at("after giving up")
		assert.Greater(s, float64(resumed.lastEnd-gaveUp.lastEnd), tolerance*float64(slept))
		joined := events[slices.IndexFunc(events, callEvent.isEnd)]
		assert.Greater(s, float64(resumed.lastEnd-time.Duration(joined.Time)-gaveUp.time), tolerance*float64(2*slept))

		works := at("works")
		assert.Greater(s, float64(at("after working").lastEnd-resumed.lastEnd-works.time), tolerance*float64(worked))
		assert.Less(s, works.spans, mostRuns)

		assert.Len(s, slices.DeleteFunc(events, func(e callEvent) bool { return e.Stream != "own" }), 10)
	})
}

func TestAProcessThatExitsAfterPollsIsNotInOne(t *testing.T) {
	forMPIs(t, []mpiLibrary{mpich}, func(s *mpiShell) { s.sumPolls(s.record(s.buildMPI(pollsSource), "exits")) })
}

func TestARankThatIsKilledWhilePollingSaysWhatItAwaited(t *testing.T) {
	forMPIs(t, []mpiLibrary{mpich}, func(s *mpiShell) {
		program := s.buildMPI(pollsSource)
		for _, sleep := range []string{"0", "2000"} {
			require.NotZero(s, s.record(program, "hangs", sleep).status)
			events, requests := s.mpiEvents(), make(teller)
			var awaited []string
			for _, e := range events {
				if told := requests.tell(e); e.Kind == "request_awaited" {
					awaited = append(awaited, told)
				}
			}
			assert.ElementsMatch(s, []string{"awaited t0", "awaited t1", "awaited t2", "awaited 0 t7"}, awaited, "sleeping %s µs", sleep)
			assert.True(s, events[len(events)-1].Truncated)
		}
	})
}
