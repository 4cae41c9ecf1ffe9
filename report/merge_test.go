package report_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

func storedTraces(t *testing.T) []string {
	paths, err := filepath.Glob("testdata/*.weft")
	require.NoError(t, err)
	require.Greater(t, len(paths), 10)
	return paths
}

func TestNeitherCoresNorTheOrderOfFilesMatter(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	paths := storedTraces(t)
	var first string
	for _, cores := range []int{1, 2, 7} {
		runtime.GOMAXPROCS(cores)
		rand.New(rand.NewPCG(uint64(cores), 0)).Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
		r := report.New(report.ForHTML())
		summary, err := r.Replay(recording.ReplayOptions{}, paths...)
		require.NoError(t, err)
		var all strings.Builder
		require.NoError(t, json.NewEncoder(&all).Encode(r.Result(summary)))
		require.NoError(t, r.WriteHTML(&all, "", summary, 0))
		if cores == 1 {
			first = all.String()
		}
		require.Equal(t, first, all.String(), "on %d cores", cores)
	}
}

func TestReplayAgreesWithSubscribing(t *testing.T) {
	paths := storedTraces(t)
	inParallel, subscribed, f := report.New(), report.New(), xpti.New()
	summary, err := inParallel.Replay(recording.ReplayOptions{}, paths...)
	require.NoError(t, err)
	f.Subscribe(subscribed, subscriber.Options{})
	_, err = recording.Replay(f, paths...)
	require.NoError(t, err)

	sums := func(r *report.Result) (all []string) {
		for _, s := range r.Spans {
			all = append(all, fmt.Sprint(s.Construct, s.Count, s.Total, s.Self, s.Min, s.P50, s.Max))
		}
		return all
	}
	a, b := inParallel.Result(summary), subscribed.Result(summary)
	assert.ElementsMatch(t, sums(a), sums(b))
	assert.ElementsMatch(t, a.Threads, b.Threads)
	assert.ElementsMatch(t, a.Blame, b.Blame)
	assert.ElementsMatch(t, a.Memory, b.Memory)
	assert.Equal(t, a.Efficiency, b.Efficiency)
}

func TestMergedLengthsAreThoseOfOneProcess(t *testing.T) {
	for _, count := range []int{1, 2, 3, 40, 500} {
		rowOver := func(processes int) model.Span {
			random, s := rand.New(rand.NewPCG(1, 2)), newScript(stream.ThreadTrack)
			all := make([]stream.Process, processes)
			for i := range count {
				s.process = &all[i%processes]
				begin := time.Duration(i) * time.Second
				s.span(region, "step", 1, begin, begin+time.Duration(random.ExpFloat64()*float64(ms)))
			}
			return s.result().Spans[0]
		}
		one, merged := rowOver(1), rowOver(3)
		assert.InDelta(t, one.Deviation, merged.Deviation, 1)
		merged.Deviation = one.Deviation
		assert.Equal(t, one, merged, "of %d spans", count)
	}
}

// addRank writes a rank whose recording begins at start, and that works alone for 200 ms before a region.
func (s *script) addRank(rank int, start time.Duration) *script {
	s.process = &stream.Process{PID: 100 + rank, Host: fmt.Sprint("node", rank), Ranked: true, Rank: rank, Ranks: 3, RecordedFrom: start}
	begin := start + 200*ms
	end := s.open(initialTask, "initial task", 1, begin, s.newID(), 0)
	s.span(allocate, "field", 1, begin, begin, stream.KeyAddress.Uint(8), stream.KeyBytes.Uint(uint64(1+rank)*mib))
	end(s.share("solve", begin, time.Duration(1+rank)*100*ms, 50*ms))
	return s
}

func TestARankHasTheSameRowsAloneAsInItsJob(t *testing.T) {
	job := newScript(stream.ThreadTrack)
	for rank := range 3 {
		job.addRank(rank, time.Duration(rank)*7*ms)
	}
	whole := job.result()
	require.Len(t, whole.Threads, 6)
	for rank := range 3 {
		alone := newScript(stream.ThreadTrack).addRank(rank, 0).result()
		for i, thread := range alone.Threads {
			inJob := whole.Threads[2*rank+i]
			inJob.Idle = thread.Idle // the rest of the window
			assert.Equal(t, thread, inJob)
			assert.Equal(t, rank, *inJob.Rank)
		}
		inJob := whole.Memory[2-rank]
		inJob.PeakAt -= time.Duration(rank) * 7 * ms
		assert.Equal(t, alone.Memory[0], inJob)
	}

	i := slices.IndexFunc(whole.Blame, func(b model.Blame) bool { return b.Cause == model.CauseStartup })
	assert.Equal(t, 3*200*ms, whole.Blame[i].Ran)
	assert.Equal(t, model.Instance{At: 214 * ms, PID: 102, Track: 1, Rank: new(2), Host: "node2"}, rowOf(t, whole, "parallel", "solve").Slowest)
	text := textOf(t, whole, 0, "threads", "memory")
	assert.Regexp(t, `102 +2  node2  thread 1\n`, text)
	assert.Contains(t, text, "(rank 2 on node2, pid 102)")
}

func TestRanksThatStartUpSideBySideCostThatOnce(t *testing.T) {
	job := newScript(stream.ThreadTrack)
	for rank := range 3 {
		job.addRank(rank, 0)
	}
	i := slices.IndexFunc(findingsOf(job.result()), func(f found) bool { return f.kind == "serial" })
	// Alone it is 100 ms. On average 2.4 of the ranks are alive.
	assert.Equal(t, found{"serial", "initial task", 125 * ms}, findingsOf(job.result())[i])
}

func TestAnEarlierStepOfAScriptIsNoStartUp(t *testing.T) {
	for _, endIsKnown := range []bool{false, true} {
		s := newScript(stream.ThreadTrack)
		s.process.Ended = endIsKnown
		s.span(region, "prepare", 1, 0, 190*ms)
		r := s.addRank(0, 0).addRank(1, 0).result()
		i := slices.IndexFunc(r.Blame, func(b model.Blame) bool { return b.Cause == model.CauseStartup })
		assert.Equal(t, 2*10*ms, r.Blame[i].Ran)
	}
}

func TestOnlyTheSpacesThatAreShownKeepTheirLabels(t *testing.T) {
	s := newScript(stream.ThreadTrack)
	for rank := range 3 {
		s.addRank(rank, 0).add(finalize, "finalize", 1, time.Second, 0, 0)
	}
	whole := s.result()
	r, summary := s.replay(report.ForTop(2))
	top := r.Result(summary)
	assert.Equal(t, whole.Memory[:2], top.Memory[:2])
	assert.Empty(t, top.Memory[2].Labels)
	assert.Equal(t, whole.Findings, top.Findings)
	assert.Contains(t, findingsOf(top), found{"leak", "field", 6 * mib})
}

func TestAKernelThatThrewAfterTheWindowHasNoFinding(t *testing.T) {
	for _, readingStopped := range []bool{false, true} {
		s := newScript(stream.ThreadTrack)
		s.openMP(func() time.Duration {
			end := s.open(kernel, "throws", 1, 0, s.newID(), 0)
			s.share("later", 0, 200*ms, 10*ms)
			end(400 * ms)
			last := &s.events[len(s.events)-1]
			last.Inferred, last.Truncated = true, true
			return 400 * ms
		})
		s.process.Stopped = readingStopped
		r := s.result(subscriber.Selection{To: 300 * ms})
		assert.False(t, slices.ContainsFunc(r.Findings, func(f model.Finding) bool { return f.Name == "throws" }), readingStopped)
		assert.Equal(t, readingStopped, len(r.Notes) == 0)
	}
}

func TestLimitsAreForEachProcess(t *testing.T) {
	const processes, goroutines = 5, 200
	s := newScript(stream.GoroutineTrack)
	for pid := range processes {
		s.process = &stream.Process{PID: pid}
		for id := range uint64(goroutines) {
			s.span(region, "serve", id, 0, ms)
		}
	}
	threads := s.result().Threads
	assert.Len(t, threads, processes*goroutines)
	assert.False(t, threads[len(threads)-1].Others)
}

func TestOverheadIsAShareOfEachRanksOwnTime(t *testing.T) {
	const ranks = 1000
	s := newScript(stream.ThreadTrack)
	for rank := range ranks {
		s.process = &stream.Process{Ranked: true, Rank: rank, Ranks: ranks}
		s.span(kernel, "step", 1, 0, 2200*time.Nanosecond)
	}
	r := s.result()
	assert.Equal(t, ranks*22*time.Nanosecond, r.Overhead)
	assert.Contains(t, textOf(t, r, 1), "(1.00% of each rank's own time, on average)")
}

func TestAResultAlongTheWayChangesNothing(t *testing.T) {
	s := newScript(stream.ThreadTrack).addRank(0, 0).addRank(1, 0)
	r, summary := s.replay(report.ForHTML())
	running := r.Result(summary)
	assert.Equal(t, running, r.Result(summary))
	for _, e := range s.events {
		e.Track.Process.Ended = true
	}
	assert.Equal(t, running, r.Result(summary))
}
