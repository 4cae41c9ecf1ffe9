package report_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/trace/samples"
	"github.com/weft/weft/report"
	"github.com/weft/weft/report/model"
)

// afterARegion has a team for 100 ms, and then 900 ms of code on the first thread. A third is alive throughout.
func afterARegion(s *schedule) {
	s.steps(1, func(int, time.Duration) time.Duration {
		s.share("region", 0, 100*ms, 100*ms)
		s.span(idle, "region", 2, 100*ms, time.Second)
		return time.Second
	})
	s.blocked(2, 100*ms, time.Second)
	s.blocked(3, 0, 100*ms)
}

func TestPlainThreadsCountAsWorking(t *testing.T) {
	forKernels(t, func(t *testing.T, newSchedule func() *schedule) {
		run := func(until time.Duration) *report.Result {
			s := newSchedule()
			afterARegion(s)
			s.blocked(3, until, time.Second)
			return s.on("0-3", time.Second, 1, 2, 3)
		}
		r := run(time.Second)
		assert.Empty(t, r.Findings)
		assert.InDelta(t, 1, r.Efficiency.Parallel, 0.01)
		assert.Equal(t, model.Thread{
			PID: 1, TID: 103, Name: "app (tid 103)", Work: 900 * ms, Idle: 100 * ms,
			Scheduling: &model.Scheduling{Running: 900 * ms, Blocked: 100 * ms, CPUs: "0-3"},
		}, r.Threads[2])

		assert.Equal(t, []found{{"serial", "region", 450 * ms}}, findingsOf(run(100*ms)))
		assert.InDelta(t, 250*ms, run(500 * ms).Findings[0].Cost, float64(ms))
	})
}

// Without switches, nothing is known of a thread between its last totals and its exit.
func TestCodeBesideAThreadsUnseenEndIsNotSerial(t *testing.T) {
	const lastSeen = 800 * ms
	run := func(exit time.Duration) *report.Result {
		s := &schedule{script: threads()}
		afterARegion(s)
		s.describe(3, "0-3", hostCPUs)
		for from := time.Duration(0); from < lastSeen; from += poll {
			s.uses(3, from+poll, s.usage(3, from, from+poll))
		}
		s.exits(3, exit)
		return s.on("0-3", time.Second, 1, 2)
	}
	assert.Empty(t, run(time.Second).Findings)
	assert.Equal(t, []found{{"serial", "region", 100 * ms}}, findingsOf(run(lastSeen)))
}

func TestTheSpinningOfAPoolIsNoWork(t *testing.T) {
	run := func(frames string) *report.Result {
		s := &schedule{script: threads(), switches: true}
		afterARegion(s)
		s.runs(3, 100*ms, time.Second, "libc.so.6!start_thread libopenblas.so.0!blas_thread_server "+frames)
		return s.on("0-3", time.Second, 1, 2, 3)
	}
	assert.Empty(t, run("libopenblas.so.0!dgemm_kernel").Findings)
	r := run("libc.so.6!sched_yield")
	assert.Equal(t, []found{{"serial", "region", 450 * ms}}, findingsOf(r))
	assert.Equal(t, []time.Duration{0, 900 * ms}, []time.Duration{r.Threads[2].Work, r.Threads[2].Wait})
}

func TestAThreadsFirstSamplesSpeakForTheTimeBeforeThem(t *testing.T) {
	s := &schedule{script: threads(), switches: true}
	s.queued(1, 0, 300*ms)
	s.runs(1, 300*ms, 400*ms, "libc.so.6!start_thread libopenblas.so.0!blas_thread_server")
	row := s.on("0-3", 400*ms, 1).Threads[0]
	assert.Equal(t, []time.Duration{0, 400 * ms}, []time.Duration{row.Work, row.Wait})
}

func TestWithoutSchedulingOtherThreadsAreUnseen(t *testing.T) {
	s := &schedule{script: threads()}
	afterARegion(s)
	r := s.result()
	require.Equal(t, []found{{"serial", "region", 450 * ms}}, findingsOf(r))
	assert.True(t, r.Blame[0].Unseen)
	assert.Nil(t, r.Efficiency.Scheduling)
	text := textOf(t, r, 10, "findings", "threads", "blame")
	assert.Contains(t, r.Findings[0].Message, "unseen")
	assert.Contains(t, text, "; waits for a CPU are unseen\n")
	assert.Contains(t, text, "unseen without sampling: threads that have no spans")
	assert.NotRegexp(t, "ran alone|idled", text)

	r = s.on("0-3", time.Second, 1, 2)
	assert.False(t, r.Blame[0].Unseen)
	assert.Contains(t, r.Findings[0].Message, "ran alone")
	assert.NotContains(t, textOf(t, r, 10, "findings", "threads", "blame"), "unseen")
}

func TestAThreadIsNotIdleWhileItRunsBeforeAndAfterItsSpans(t *testing.T) {
	forKernels(t, func(t *testing.T, newSchedule func() *schedule) {
		s := newSchedule()
		s.span(region, "solve", 1, 0, time.Second)
		s.span(region, "save", 2, 400*ms, 500*ms)
		s.blocked(2, 0, 100*ms)
		s.blocked(2, 800*ms, time.Second)
		row := s.on("0-3", time.Second, 1, 2).Threads[1]
		assert.Equal(t, []time.Duration{700 * ms, 300 * ms}, []time.Duration{row.Work, row.Idle})
	})
}

func TestSchedulingIsInTheViewTheJSONAndThePage(t *testing.T) {
	s := threads()
	s.span(region, "solve", 1, 0, time.Second)
	s.describe(1, "0-1,3", hostCPUs)
	s.uses(1, time.Second, samples.Usage{
		Interval: time.Second, Running: 700 * ms, Queued: 50 * ms, System: 20 * ms, MinorFaults: 4321, MajorFaults: 2, Switches: 9,
	})
	result := s.result()
	assert.Regexp(t, `700 ms +70% +50.0 ms +5% +250 ms +25% +20.0 ms +2% +4323 +2 +1 +0-1,3 +thread 1\n`, textOf(t, result, 10, "threads"))

	encoded, err := json.Marshal(result.Threads[0])
	require.NoError(t, err)
	assert.Contains(t, string(encoded), `"tid":101,"scheduling":{"running_ns":700000000,"queued_ns":50000000,"blocked_ns":250000000,`+
		`"system_ns":20000000,"minor_faults":4321,"major_faults":2,"switches":9,"cpus":"0-1,3"}`)

	page := pageOf(t, s, "")
	assert.Contains(t, page, `"numbers":[700000000,50000000,250000000,20000000,4323,2,1]`)
	assert.Contains(t, page, `{"whole":"thread 1"},{"whole":"0-1,3"}`)
}

func TestVeryManyPlainThreadsShareARow(t *testing.T) {
	const count, life = 10_000, 10 * ms
	s := threads()
	for i := range uint64(count) {
		end := time.Duration(i+1) * life
		s.uses(i, end, samples.Usage{Interval: life, Running: life})
		s.exits(i, end)
	}
	rows := s.result().Threads
	require.Len(t, rows, 4096+1)
	assert.Equal(t, (count-4096)*life, rows[4096].Work)
}

func TestTimeInTheKernelIsReportedWithItsRegion(t *testing.T) {
	forKernels(t, func(t *testing.T, newSchedule func() *schedule) {
		// Each second has 400 ms of solve, and 600 ms of copy.
		run := func(system time.Duration, faults uint64) *report.Result {
			s := newSchedule()
			for at := time.Duration(0); at < 2*time.Second; at += poll {
				u := samples.Usage{Interval: poll, Running: poll, HasSamples: s.switches, HasSwitches: s.switches}
				name := "solve"
				if at%time.Second >= 400*ms {
					name, u.System, u.MinorFaults = "copy", system, faults
				}
				if s.switches {
					s.runs(1, at+u.System, at+poll, "main:1 "+name+":2")
				}
				if s.switches && u.MinorFaults > 0 {
					s.faults(1, at+ms, int(faults), "main:1 fill:9 libc.so.6!memset")
				}
				s.uses(1, at+poll, u)
			}
			for at := time.Duration(0); at < 2*time.Second; at += time.Second {
				s.span(region, "solve", 1, at, at+400*ms)
				s.span(region, "copy", 1, at+400*ms, at+time.Second)
			}
			return s.result()
		}
		assert.Equal(t, []found{{"system_time", "copy", 960 * ms}}, findingsOf(run(80*ms, 0)))
		r := run(80*ms, 20_000)
		require.Equal(t, []found{{"page_faults", "copy", 960 * ms}}, findingsOf(r))
		assert.Contains(t, r.Findings[0].Message, "240000 page faults")
		assert.Equal(t, newSchedule().switches, strings.Contains(r.Findings[0].Message, "in fill"))
		assert.Empty(t, run(5*ms, 100).Findings)
	})
}

func TestARunTooShortForARowIsNotSaidToLackSampling(t *testing.T) {
	s := threads()
	s.uses(1, ms, samples.Usage{Interval: ms, Running: ms, HasSamples: true})
	assert.NotContains(t, textOf(t, s.result(), 10, "threads"), "unseen")
}
