package report_test

// Made-up runs of one problem on any number of threads or ranks.

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/report"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// scaledTeam writes an OpenMP program, step by step. It has samples, of functions that are named as their code is.
type scaledTeam struct {
	*script
	threads int
	now     time.Duration
}

func (s *scaledTeam) alone(function string, length time.Duration) {
	s.runs(1, s.now, s.now+length, "main "+function)
	s.now += length
}

// region has each thread work for its own time, in a loop if that has a name.
func (s *scaledTeam) region(name, loopName string, work func(thread int) time.Duration) {
	id := s.newID()
	ends := []func(time.Duration){s.open(parallel, name, 1, s.now, id, 0)}
	var arrivals []time.Duration
	for thread := range s.threads {
		track, done := uint64(thread+1), s.now+work(thread)
		ends = append(ends, s.open(implicitTask, name, track, s.now, s.newID(), id))
		if loopName != "" {
			s.span(loop, loopName, track, s.now, done)
		}
		s.runs(track, s.now, done, "main "+name)
		arrivals = append(arrivals, done)
	}
	s.now = s.meet(name, arrivals...)
	for _, end := range slices.Backward(ends) {
		end(s.now)
	}
}

// even shares out some work.
func (s *scaledTeam) even(name string, work time.Duration) {
	s.region(name, "", func(int) time.Duration { return work / time.Duration(s.threads) })
}

func teamRun(threads int, program func(*scaledTeam)) report.Run {
	s := &scaledTeam{script: newScript(stream.ThreadTrack), threads: threads}
	s.openMP(func() time.Duration {
		program(s)
		return s.now
	})
	return report.Run{Name: fmt.Sprint(threads, ".weft"), Result: s.result()}
}

func teamRuns(program func(*scaledTeam), sizes ...int) (runs []report.Run) {
	for _, threads := range sizes {
		runs = append(runs, teamRun(threads, program))
	}
	return runs
}

// amdahl takes 100 ms + 1600 ms / n.
func amdahl(s *scaledTeam) {
	for range 2 {
		s.even("solve", 480*ms)
		s.alone("check", 50*ms)
		s.even("update", 320*ms)
	}
}

// timedRuns last as long as they are told to, in milliseconds, on 1, 2, 4 and more threads.
func timedRuns(walls ...time.Duration) (runs []report.Run) {
	for i, wall := range walls {
		runs = append(runs, teamRun(1<<i, func(s *scaledTeam) { s.region("solve", "", func(int) time.Duration { return wall * ms }) }))
	}
	return runs
}

func jobRuns(t *testing.T, latency time.Duration, program func(rank), sizes ...int) (runs []report.Run) {
	for _, ranks := range sizes {
		paths := simulate(t, mpitest.Job{Ranks: ranks, Latency: latency}, program)
		runs = append(runs, report.Run{Name: fmt.Sprint("ranks-", ranks), Result: readJob(t, paths)})
	}
	return runs
}

// scalingOf also checks that causes add up.
func scalingOf(t *testing.T, runs ...report.Run) *report.Scaling {
	t.Helper()
	s, err := report.Scale(runs...)
	require.NoError(t, err)
	assertSum := func(want time.Duration, causes []model.ScalingCause) {
		for _, c := range causes {
			want -= c.Cost
		}
		require.Less(t, want.Abs(), us)
	}
	for _, r := range s.Runs {
		assertSum(r.Wall-r.Ideal, r.Causes)
	}
	for _, code := range slices.Concat(s.Constructs, s.Functions) {
		assertSum(code.Lost, code.Causes)
		require.Equal(t, *code.Walls[len(s.Runs)-1], code.Ideal+code.Lost)
	}
	return s
}

func gistOfCauses(causes []model.ScalingCause) (all []string) {
	for _, c := range causes {
		all = append(all, fmt.Sprint(c.Cause, " ", c.Cost.Round(us)))
	}
	return all
}

func gistOfCode(list []model.ScaledCode) (all []string) {
	for _, code := range list {
		all = append(all, fmt.Sprint(code.Side, code.Kind, " ", code.Name, " ", gistOfCauses(code.Causes)))
	}
	return all
}

func sizesOf(s *report.Scaling) (all []string) {
	for _, r := range s.Runs {
		all = append(all, fmt.Sprint(r.Ranks, "x", r.Threads))
	}
	return all
}
