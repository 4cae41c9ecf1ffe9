package waits_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/subscriber"
)

const (
	ms    = time.Millisecond
	large = mpitest.EagerLimit + 1
)

func write(t testing.TB, job mpitest.Job, program func(mpitest.Rank)) []string {
	paths, err := job.Write(t.TempDir(), program)
	require.NoError(t, err)
	return paths
}

func readSome(t testing.TB, selection subscriber.Selection, paths ...string) *model.Result {
	r := report.New(report.Narrow(selection))
	summary, err := r.Replay(recording.ReplayOptions{}, paths...)
	require.NoError(t, err)
	result := (*model.Result)(r.Result(summary))
	requireConsistent(t, result.Communication)
	return result
}

func read(t testing.TB, paths ...string) *model.Result {
	return readSome(t, subscriber.Selection{}, paths...)
}

func run(t testing.TB, job mpitest.Job, program func(mpitest.Rank)) *model.Result {
	return read(t, write(t, job, program)...)
}

// requireConsistent checks that no time is negative, lost or counted twice.
func requireConsistent(t testing.TB, c *model.Communication) {
	if c == nil {
		return
	}
	var inRanks, waitingInRanks, caused, inCalls, waitingInCalls, waited, scattered time.Duration
	for _, r := range c.Ranks {
		require.GreaterOrEqual(t, min(r.Outside, r.Waiting, r.Transfer, r.Unsplit, r.Files, r.Setup), time.Duration(0))
		inRanks += r.Waiting + r.Transfer + r.Unsplit + r.Files + r.Setup
		waitingInRanks += r.Waiting
		caused += r.Caused
	}
	for _, call := range c.Calls {
		inCalls += call.Total
		waitingInCalls += call.Waiting
	}
	for _, w := range c.Waits {
		sum := w.Scattered
		for _, cause := range w.Causes {
			require.Positive(t, cause.Waited)
			require.LessOrEqual(t, cause.Indirect, cause.Waited)
			sum += cause.Waited
		}
		require.Equal(t, w.Waited, sum)
		waited += w.Waited
		scattered += w.Scattered
	}
	require.Equal(t, inCalls, inRanks)
	require.Equal(t, waitingInCalls, waitingInRanks)
	require.Equal(t, waitingInCalls, waited+c.Startup)
	require.LessOrEqual(t, caused, waited)
	require.GreaterOrEqual(t, caused, waited-scattered)
}

// doing reads like "2 solve", "2 MPI_Recv:10", or "2 10..20" for the code between two lines.
func doing(d model.Doing) string {
	line := func(c *model.Construct) string {
		if c == nil {
			return ""
		}
		return fmt.Sprint(c.Line)
	}
	switch {
	case d.In == nil:
		return fmt.Sprint(d.Rank, " ", line(d.After), "..", line(d.Before))
	case d.In.Line == 0:
		return fmt.Sprint(d.Rank, " ", d.In.Name)
	default:
		return fmt.Sprint(d.Rank, " ", d.In.Name, ":", d.In.Line)
	}
}

// waitsOf leaves out those in MPI_Finalize. An indirect cause is marked with a *.
func waitsOf(r *model.Result) (lines []string) {
	for _, w := range r.Communication.Waits {
		var causes []string
		for _, c := range w.Causes {
			text := fmt.Sprint(doing(c.Doing), " ", c.Waited)
			if c.Indirect > 0 {
				text += fmt.Sprint(" *", c.Indirect)
			}
			causes = append(causes, text)
		}
		if w.Call.Name != "MPI_Finalize" {
			lines = append(lines, fmt.Sprintf("%s %s:%d %v: %s", w.Kind, w.Call.Name, w.Call.Line, w.Waited, strings.Join(causes, ", ")))
		}
	}
	return lines
}

func path(r *model.Result) (lines []string) {
	for _, share := range r.Communication.CriticalPath {
		lines = append(lines, fmt.Sprint(doing(share.Doing), " ", share.Time))
	}
	return lines
}

func callAt(t testing.TB, r *model.Result, line int) model.CallSite {
	for _, c := range r.Communication.Calls {
		if c.Line == line {
			return c
		}
	}
	require.Fail(t, "no such call", "line %d", line)
	return model.CallSite{}
}
