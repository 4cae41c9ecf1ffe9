package report_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/recording"
)

// runTask has a thread create a task and run it at once.
func (s *script) runTask(name string, track uint64, at, length time.Duration) time.Duration {
	id := s.newID()
	s.add(spawn, name, track, at, id, 0)
	s.open(task, name, track, at, id, 0)(at + length)
	return at + length
}

// tinyTasks has the first thread run so many of 1 us, with a wait after each.
func (s *script) tinyTasks(count int, at, pause time.Duration) time.Duration {
	for range count {
		at = s.runTask("tiny", 1, at, us)
		s.span(wait, "pause", 1, at, at+pause)
		at += pause
	}
	return at
}

func inOneRegion(body func(s *script) time.Duration) *script {
	return repeat(1, func(s *script, _ int, _ time.Duration) time.Duration {
		return s.team("region", 0, func() time.Duration { return body(s) })
	})
}

func TestTinyWorkNamesTheTinyTasksAndNotTheLast(t *testing.T) {
	r := inOneRegion(func(s *script) time.Duration {
		outer := s.newID()
		s.add(spawn, "outer", 1, 0, outer, 0)
		end := s.open(task, "outer", 1, 0, outer, 0)
		at := s.tinyTasks(10_000, 0, 2*us)
		end(at)
		return s.meet("region", at, 0)
	}).result()
	require.Equal(t, []found{{"tiny_work", "tiny", 30 * ms}}, findingsOf(r))
	assert.Contains(t, r.Findings[0].Message, "10000 runs with 1.00 us of work each")
	assert.Equal(t, map[string]time.Duration{"tiny_work": 30 * ms}, lostByCause(r))
}

func TestTinyTasksAreFoundHoweverMuchTheyCost(t *testing.T) {
	for _, pause := range []time.Duration{9 * us, 100 * us, ms} {
		r := inOneRegion(func(s *script) time.Duration { return s.meet("region", s.tinyTasks(2000, 0, pause), 0) }).result()
		assert.Equal(t, []found{{"tiny_work", "tiny", r.Wall}}, findingsOf(r), pause)
	}
}

func TestTinyTasksAreNotChargedWithTheWorkBesideThem(t *testing.T) {
	r := inOneRegion(func(s *script) time.Duration {
		at := s.tinyTasks(10_000, 0, 9*us)
		s.span(wait, "pause", 2, 0, at)
		return s.meet("region", s.runTask("large", 1, at, 100*ms), s.runTask("large", 2, at, 100*ms))
	}).result()
	// The threads' totals differ by 10 ms, which the large tasks could explain.
	assert.Equal(t, []found{{"tiny_work", "tiny", 95 * ms}}, findingsOf(r))
}

func TestTinyWorkOnABusyMachineIsChargedWithItsWaitsForACPU(t *testing.T) {
	s := &schedule{script: threads(), switches: true}
	end := s.steps(2000, func(_ int, at time.Duration) time.Duration {
		s.woken(at, at+ms)
		s.span(idle, "x", 2, at, at+ms)
		return s.run("x", at, timing{late: ms, first: us, second: us, join: 2 * us})
	})
	r := s.on("0-3", end, 1, 2)
	requireLossesAddUp(t, r)
	require.Len(t, r.Findings, 1)
	assert.Equal(t, "tiny_work", r.Findings[0].Kind)
	assert.InEpsilon(t, end, r.Findings[0].Cost, 0.01)
	assert.Contains(t, r.Findings[0].Message, "more while other programs, or weft's recorder, had the CPUs")
	assert.Zero(t, r.Displaced)
}

func TestTinyWorkKeepsTheTimeForWhichItsEventsFilledTheBuffer(t *testing.T) {
	for title, runOne := range map[string]func(s *script, at time.Duration) time.Duration{
		"regions": func(s *script, at time.Duration) time.Duration { return s.share("x", at, us, us) },
		"kernels": func(s *script, at time.Duration) time.Duration {
			s.span(kernel, "x", 1, at, at+us)
			return at + us
		},
	} {
		r := repeat(10_001, func(s *script, i int, at time.Duration) time.Duration {
			if i%1000 == 500 {
				at += 2 * ms
				s.add(stall, "stall", 1, at, 0, 0, recording.KeyDuration.Int(int64(2*ms)))
			}
			return runOne(s, at+us*time.Duration(min(i, 1)))
		}).result()
		require.Equal(t, []found{{"tiny_work", "x", r.Wall}}, findingsOf(r), title)
		assert.Contains(t, r.Findings[0].Message, "20.0 ms of that was waiting for the recorder", title)
	}
}
