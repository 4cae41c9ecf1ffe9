package report_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
	"github.com/weft/weft/stream"
)

var resume = sortOf(recording.Stream, stream.Diagnostics, recording.Resume, stream.Overhead)

// headless writes a span whose begin is not in the trace, as a decoder does.
func (s *script) headless(of sort, name string, track uint64, from, to time.Duration) {
	s.span(of, name, track, from, to)
	s.events[len(s.events)-2].Truncated = true
}

// tail is result for a trace that holds only the end of a run.
func (s *script) tail() *report.Result {
	s.add(resume, "resume", 1, -1, 0, 0)
	r, summary := s.replay()
	summary.Skipped, summary.Discarded = time.Hour, 1
	return r.Result(summary)
}

func TestSerialCodeIsFoundInTheEndOfARunButNoStartUp(t *testing.T) {
	s := threads()
	s.headless(initialTask, "initial task", 1, 500*ms, 900*ms)
	s.share("a", 500*ms, 100*ms, 100*ms)
	s.share("b", 800*ms, 100*ms, 100*ms)
	assert.Len(t, s.result().Findings, 2)
	assert.Equal(t, []found{{"serial", "a", 100 * ms}}, findingsOf(s.tail()))
}

func TestWhatRanInARegionThatBeganEarlierIsNotSerial(t *testing.T) {
	for name, sign := range map[string]func(s *script){
		"it ends":                     func(s *script) { s.headless(parallel, "(unknown)", 1, 650*ms, 650*ms) },
		"its other thread has a team": func(s *script) { s.span(parallel, "inner", 3, 200*ms, 201*ms) },
	} {
		s := threads()
		s.headless(initialTask, "initial task", 1, 0, 700*ms)
		s.share("inner", 0, 50*ms, 50*ms)
		s.span(loop, "shared", 1, 100*ms, 600*ms)
		s.share("inner", 600*ms, 40*ms, 40*ms)
		require.NotEmpty(t, s.tail().Findings)
		sign(s)
		assert.Empty(t, s.tail().Findings, name)
		assert.Nil(t, s.tail().Efficiency, name)
	}
}

func TestAWorkerIsNotAloneBesideOneWhoseTaskBeganEarlier(t *testing.T) {
	s := goroutines()
	s.span(starving, "idle", 1, 0, 300*ms)
	s.span(job, "work", 2, 0, 300*ms)
	require.NotEmpty(t, s.tail().Findings)
	s.headless(job, "other work", 3, 290*ms, 290*ms)
	assert.Empty(t, s.tail().Findings)
}

func TestOutliersInTheEndOfARun(t *testing.T) {
	s := goroutines()
	s.span(region, "step", 1, 0, 100*ms)
	for i := range time.Duration(20) {
		s.span(region, "step", 1, (100+i)*ms, (101+i)*ms)
		s.headless(region, "long", uint64(2+i), i*ms, i*ms)
	}
	s.span(region, "long", 2, 0, 100*ms)
	assert.Contains(t, s.result().Findings[0].Remedy, "it was the first")
	r := s.tail()
	require.Len(t, r.Findings, 1)
	assert.Equal(t, "step", r.Findings[0].Name)
	assert.NotContains(t, r.Findings[0].Remedy, "it was the first")
}

func TestRanksAreNotJudgedOnDifferentStretches(t *testing.T) {
	s := threads()
	for rank := range 2 {
		s.process = &stream.Process{PID: rank, Ranked: true, Rank: rank, Ranks: 2}
		s.span(region, "solve", 1, 0, time.Duration(1+rank)*time.Second)
	}
	require.NotEmpty(t, s.result().Findings)
	assert.Empty(t, s.tail().Findings)
}

func TestOnlyRanksThatWereChosenAreMissed(t *testing.T) {
	s := threads()
	for _, rank := range []int{1, 4} {
		s.process = &stream.Process{PID: rank, Ranked: true, Rank: rank, Ranks: 10}
		s.span(region, "solve", 1, 0, ms)
	}
	r, summary := s.replay()
	assert.Equal(t, "0, 2-3, 5-9", r.Result(summary).Job.Missing)
	summary.Ranks = []recording.RankRange{{First: 1, Last: 2}, {First: 4, Last: 4}, {First: 8, Last: 20}}
	assert.Equal(t, "2, 8-9", r.Result(summary).Job.Missing)
}
