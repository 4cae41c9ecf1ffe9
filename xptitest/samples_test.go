package xptitest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/sample"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/internal/source/sampletest"
	"github.com/weft/weft/internal/trace/samples"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
	"github.com/weft/weft/xptitest"
)

// rulesOfAnyStream could each be met or broken by a sample, by scheduling, or by a process that has only those.
const rulesOfAnyStream = `
- count: {of: {name: "*"}, exactly: 0}
- count: {of: {type: signal}, exactly: 0}
- count: {of: {stream: "*"}, exactly: 0}
- count: {of: {stream: "s*"}, exactly: 0}
- never: {name: [dot, worker]}
- exists: {name: dot}
- never: {file: src/app.c}
- never: {module: app}
- never: {attrs: {count: 100}}
- never: {pid: 70}
- sequence: [{name: "*"}]
- {listen: {all: true}, set: [{name: "*"}]}
- {per: thread, exists: {name: "*"}}
- {per: thread, count: {of: {name: "*"}, exactly: 1}}
- {per: rank, exists: {name: "*"}}
- {per: rank, count: {of: {name: MPI_Allreduce}, exactly: 1}}
- {ranks: 77, never: {name: "*"}}
- {between: [dot, off_cpu], never: {name: "*"}}
- {inside: {name: "*"}, never: {name: "*"}}
- never: {stream: weft}
`

func TestSamplesChangeNoOutcome(t *testing.T) {
	rules, err := read(t, rulesOfAnyStream)
	require.NoError(t, err)
	job := gather(t)
	for _, paths := range [][]string{job, job[:1], {"../adapter/kokkos/testdata/current.weft"}, {"../adapter/ompt/testdata/constructs.weft"}} {
		sampled := sampletest.Everywhere(t, paths...)
		for _, check := range []func([]xptitest.Rule, ...string) (*xptitest.Result, error){xptitest.Check, xptitest.CheckRank} {
			want, err := check(rules, paths...)
			require.NoError(t, err)
			got, err := check(rules, sampled...)
			require.NoError(t, err)
			assert.Equal(t, want, got, paths)

			beside, err := check(append(rules, xptitest.Exists(xptitest.On(sample.Stream))), sampled...)
			require.NoError(t, err)
			assert.Equal(t, want.Outcomes, beside.Outcomes[:len(want.Outcomes)], "beside a rule that names samples")
		}
	}
}

// solver has a range from 10 to 20 ms. It is sampled in that and before it, and so is a thread that has no spans.
func solver(t *testing.T, more func(main sampletest.Thread)) (without, with []string) {
	const ms = time.Millisecond
	without, err := mpitest.Job{Ranks: 1}.Write(t.TempDir(), func(r mpitest.Rank) {
		r.Work(10 * ms)
		r.Range("solve", 10*ms)
		r.Work(10 * ms)
	})
	require.NoError(t, err)
	return without, []string{sampletest.Add(t, without[0], func(trace *sampletest.Trace) {
		main, other := trace.Processes[0].Thread(1000, 1), trace.Processes[0].Thread(1001, 0)
		main.Runs(0, 3*ms, "main:3", "read_input:9")
		main.Runs(10*ms, 14*ms, "main:4", "dot:7")
		main.Blocks(14*ms, 16*ms)
		other.Runs(10*ms, 12*ms, "log\x1b[1m")
		more(main)
	})}
}

func TestARuleThatNamesSamplesHearsThem(t *testing.T) {
	without, with := solver(t, func(sampletest.Thread) {})
	assertOutcomes(t, with, map[string]string{
		"count: {of: {stream: sample}, exactly: 9}":                                       "ok",
		"count: {of: {kind: cpu_sample, name: dot, line: 7}, exactly: 4}":                 "ok",
		"inside: solve, count: {of: {kind: cpu_sample}, exactly: 6}":                      "ok",
		"inside: solve, per: thread, count: {of: {kind: cpu_sample}, exactly: 4}":         "ok",
		"inside: solve, never: {stream: sample, name: read_input}":                        "ok",
		"never: {kind: off_cpu, attrs: {preempted: true}}":                                "ok",
		"never: {stream: sched, attrs: {duration_ns: {at_least: 2000000}}}":               "FAIL.*1 event matches",
		"never: {stream: sample, name: 'log*'}":                                           `FAIL.*2 events match.*"log\\x1b\[1m"`,
		"inside: solve, per: thread, sequence: [{kind: cpu_sample, name: dot, times: 4}]": "ok",
	})
	assertOutcomes(t, without, map[string]string{
		"never: {stream: sample, name: dot}": "UNKNOWN.*neither samples nor scheduling",
		"exists: {kind: cpu_sample}":         "UNKNOWN.*neither samples nor scheduling",
		"never: {kind: off_cpu}":             "UNKNOWN.*neither samples nor scheduling",
	})
}

func TestLostSamplesCastDoubtOnlyOnSamples(t *testing.T) {
	_, with := solver(t, func(main sampletest.Thread) { main.Misses(25*time.Millisecond, 1) })
	assertOutcomes(t, with, map[string]string{
		"never: {kind: cpu_sample, name: memcpy}": "UNKNOWN.*missed some samples",
		"never: {kind: cpu_sample, name: dot}":    "FAIL",
		"never: {stream: nvtx, name: other}":      "ok",
	})
}

func TestWhatTheSystemDidNotTellIsUnknown(t *testing.T) {
	const ms = time.Millisecond
	_, flooded := solver(t, func(main sampletest.Thread) { main.Uses(30*ms, samples.Usage{Interval: 30 * ms, HasSamples: true}) })
	assertOutcomes(t, flooded, map[string]string{
		"never: {kind: off_cpu, attrs: {preempted: true}}":            "UNKNOWN.*only totals",
		"never: {kind: cpu_usage, attrs: {queued_ns: {at_least: 1}}}": "ok",
		"never: {kind: cpu_sample, name: memcpy}":                     "ok",
	})
	_, refused := solver(t, func(main sampletest.Thread) { main.Uses(30*ms, samples.Usage{Interval: 30 * ms, HasSwitches: true}) })
	assertOutcomes(t, refused, map[string]string{
		"never: {kind: off_cpu, attrs: {preempted: true}}": "ok",
		"never: {kind: cpu_sample, name: memcpy}":          "UNKNOWN.*not sampled",
	})
}

func TestAMisspeltKindOfSamplesIsAnError(t *testing.T) {
	_, with := solver(t, func(sampletest.Thread) {})
	for rule, want := range map[string]string{
		"never: {stream: sched, kind: of_cpu}":            "did you mean off_cpu?",
		"never: {kind: cpu_sampel}":                       "did you mean cpu_sample?",
		"never: {stream: samples}":                        "did you mean sample?",
		"never: {kind: off_cpu, attrs: {preemted: true}}": "did you mean preempted?",
	} {
		rules, err := readRule(t, rule)
		if err == nil {
			_, err = xptitest.Check(rules, with...)
		}
		assert.ErrorContains(t, err, want, rule)
	}
}

func TestAKeyOfAProgramIsNoMisspellingOfASamplesKey(t *testing.T) {
	dir := t.TempDir()
	recordOn(t, dir, "first", "")
	assert.Equal(t, xptitest.Holds, outcomeOf(t, "never: {stream: mydb, attrs: {preempt: 1}}", dir).Verdict)
}

func TestEventsKeepTheirStacks(t *testing.T) {
	_, with := solver(t, func(sampletest.Thread) {})
	var callers []string
	for _, n := range xptitest.File(t, with...).Events(xptitest.On(sample.Stream).Name("dot"), nil) {
		callers = append(callers, n.Stack().Caller.Place.Name())
	}
	assert.Equal(t, "main main main main", strings.Join(callers, " "))
}

// A program may have had a stream of either name before weft had. Its rules come out as under any other name.
func TestAProgramsOwnStreamKeepsItsName(t *testing.T) {
	const rules = `
- count: {of: {stream: NAME}, exactly: 4}
- sequence: [{stream: NAME, name: start}, {stream: NAME, name: draw, times: 2}, {stream: NAME, name: stop}]
- {between: [start, stop], count: {of: {name: draw}, exactly: 2}}
- {listen: {NAME: true}, set: [{stream: NAME, times: 4}]}
- {per: thread, exists: {stream: NAME}}
- never: {stream: NAME, name: absent}
`
	for _, name := range []string{"mydb", sample.Stream, sample.SchedStream} {
		for _, only := range [][]string{nil, {name, "other"}} {
			path := recordMarks(t, name, only, "start", "draw", "draw", "stop")
			for _, paths := range [][]string{{path}, sampletest.Everywhere(t, path)} {
				parsed, err := read(t, strings.ReplaceAll(rules, "NAME", name))
				require.NoError(t, err)
				if only != nil {
					parsed = parsed[:2] // the others could be met on a stream that was left out
				}
				result, err := xptitest.Check(parsed, paths...)
				require.NoError(t, err, name)
				assert.Equal(t, xptitest.Holds, result.Verdict(), "%s: %v", name, result.Outcomes)
				assert.EqualValues(t, 4, result.Summary.Notifications, name)
			}
		}
	}
	sampled := sampletest.Everywhere(t, recordMarks(t, sample.Stream, nil, "draw"))
	assertOutcomes(t, sampled, map[string]string{"exists: {stream: sample, kind: cpu_sample}": "ok"})
	assert.Len(t, xptitest.File(t, sampled...).Events(xptitest.On(sample.Stream), nil), 1)
}

func recordMarks(t *testing.T, streamName string, only []string, marks ...string) (path string) {
	path = filepath.Join(t.TempDir(), "marks.weft")
	file, err := os.Create(path)
	require.NoError(t, err)
	defer file.Close()
	f := xpti.New()
	s := f.NewStream(streamName, "1")
	stop, err := recording.Self(f, file, recording.Options{Only: only})
	require.NoError(t, err)
	for _, mark := range marks {
		s.Tracepoint(stream.Signal, mark).Notify()
	}
	require.NoError(t, stop())
	return path
}
