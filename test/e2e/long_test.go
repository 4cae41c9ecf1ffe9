//go:build linux

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report/model"
)

func (s *shell) size() int { return len(s.read(trace)) }

// verdict returns the exit status of `weft check` for one rule.
func (s *shell) verdict(rule string) int {
	s.write("rules.yaml", []byte("- "+rule))
	out := s.weft("check", "rules.yaml", trace)
	require.Contains(s, out.stdout, " unknown, on ", out.stderr)
	return out.status
}

// assertEveryReaderSays also requires that none fails.
func (s *shell) assertEveryReaderSays(pattern string) {
	s.Helper()
	s.write("rules.yaml", []byte("- never: {name: nothing}"))
	for _, reader := range []string{
		"report", "report --json", "report --html page.html", "dump", "diff " + trace, "check rules.yaml",
		"export --format perfetto -o out", "export --format chrome -o out", "export --format pprof -o out", "export --format parquet -o tables",
		"export --format otf2 -o archive",
	} {
		out := s.weft(append(strings.Fields(reader), trace)...)
		if strings.HasPrefix(reader, "check") {
			assert.Contains(s, out.stdout, "0 ok, 0 failed, 1 unknown")
		} else {
			assert.Zero(s, out.status, "%s: %s", reader, out.stderr)
		}
		if strings.Contains(reader, "html") {
			out.stdout = string(s.read("page.html"))
		}
		assert.Regexp(s, pattern, out.stdout+out.stderr, reader)
	}
}

// steady is a program of testdata/long, which takes its number of steps last.
type steady struct {
	command           []string
	early, step, late string // matchers
}

func forEveryStream(t *testing.T, test func(s *shell, program steady)) {
	t.Parallel()
	named := func(command ...string) steady {
		return steady{command, "{name: '*early'}", "{name: '*step'}", "{name: '*late'}"}
	}
	t.Run("ompt", func(t *testing.T) {
		s := newShell(t)
		at := func(comment string) string {
			return fmt.Sprintf("{kind: parallel, line: %d}", s.lineOf("long/openmp.c", comment))
		}
		test(s, steady{[]string{s.longOpenMP(native.Clang), "steps"}, at("early"), at("step"), at("late")})
	})
	t.Run("kokkos", func(t *testing.T) { test(newShell(t), named(native.BuildKokkos(t, "app", "testdata/long/kokkos.cpp"))) })
	t.Run("go", func(t *testing.T) { test(newShell(t), named(native.BuildGo(t, "app", "./testdata/long/goprogram"))) })
	t.Run("header", func(t *testing.T) {
		test(newShell(t), named(native.Build(t, "gcc", "app", "-I../../include", "testdata/long/header.c")))
	})
	t.Run("sycl", func(t *testing.T) {
		s := newShell(t, "LD_LIBRARY_PATH="+native.Intel(t, "lib"))
		test(s, named(native.Build(t, native.Intel(t, "bin/icpx"), "app", "-fsycl", "-O1", "testdata/long/sycl.cpp")))
	})
}

func (s *shell) longOpenMP(compiler string) string {
	return native.Build(s, compiler, "app", "-fopenmp", "-O2", "-g", "testdata/long/openmp.c")
}

func TestEveryStreamInPart(t *testing.T) {
	forEveryStream(t, func(s *shell, p steady) {
		record := func(flags ...string) outcome {
			out := s.record(slices.Concat(flags, p.command, []string{"1000"})...)
			require.Zero(s, out.status, out.stderr)
			return out
		}
		// Only a finding of time can come of a busy machine.
		assertNoFalseAlarm := func(r table) {
			for _, f := range r.Findings {
				assert.NotEqual(s, "leak", f.Kind)
			}
			assert.NotContains(s, strings.Join(r.Notes, "\n"), "damaged")
			assert.Equal(s, &recording.Exit{}, r.Exit)
			assert.Positive(s, r.Discarded)
			assert.Equal(s, 2, s.weft("diff", "--fail-over", "10%", trace, trace).status)
		}

		assert.Contains(s, record("--max-size", "6KiB").stderr, "reached its limit of 6.0 KiB, so recording stops here")
		assert.LessOrEqual(s, s.size(), 6<<10)
		r := s.wholeReport()
		assertNoFalseAlarm(r)
		assert.True(s, r.Unfinished)
		s.dump()
		s.assertEveryReaderSays(fmt.Sprintf("recording stopped at .*; the %d events after that are left out", r.Discarded))
		assert.Equal(s, []int{0, 2}, []int{s.verdict("exists: " + p.early), s.verdict("never: " + p.late)})

		assert.Empty(s, record("--last", "300ms", "--exclude", "other").stderr)
		r = s.wholeReport()
		assertNoFalseAlarm(r)
		assert.False(s, r.Unfinished)
		assert.Equal(s, []string{"other"}, r.Exclude)
		assert.GreaterOrEqual(s, r.Wall, 300*time.Millisecond)
		assert.Less(s, r.Wall, r.Skipped)
		assert.Equal(s, r.Wall, r.Window)
		assert.NotContains(s, strings.Join(r.Notes, "\n"), "threw")
		for _, b := range r.Blame {
			assert.NotContains(s, []string{"startup", "before"}, b.Cause)
		}
		for _, route := range r.Routes {
			assert.NotEqual(s, "Host", route.From, "its allocation is not in the trace")
		}
		for _, e := range s.dump() {
			require.NotZero(s, e.PID)
			require.NotEqual(s, "damage", e.Kind)
			require.True(s, e.Name != "whole" || e.Truncated)
		}
		s.assertEveryReaderSays(fmt.Sprintf("holds only the end of a run, from .* on; the %d events before", r.Discarded))
		assert.Equal(s, []int{2, 2, 0, 1}, []int{
			s.verdict("never: " + p.early), s.verdict("exists: " + p.early), s.verdict("exists: " + p.late), s.verdict("never: " + p.step),
		})

		record()
		whole, all := s.read(trace), s.wholeReport().Notifications
		s.write(trace, whole[:len(whole)*2/3])
		s.assertEveryReaderSays("truncated at byte")
		s.dump()
		whole[len(whole)/2] ^= 1
		s.write(trace, whole)
		s.assertEveryReaderSays("damaged: .* bytes were skipped")
		s.dump()
		assert.Greater(s, s.report().Notifications, all/4)
	})
}

// With a buffer this large, paced.c raises all of its events within a pass or two.
func TestAFullFileAccountsForEveryEvent(t *testing.T) {
	s := newShell(t)
	// Where the clock is steady, a region is stored in about 4 bytes. These fill every file even so.
	const regions = 80_000
	program := s.compile(native.Clang, "paced.c", fmt.Sprint("-DREGIONS=", regions))
	for _, limit := range []int{4096, 20_001, 100_000} {
		for _, last := range [][]string{nil, {"--last", "1h"}} {
			out := s.record(slices.Concat([]string{"--buffer", "8MiB", "--max-size", fmt.Sprint(limit)}, last, []string{program})...)
			require.Equal(t, outcome{stdout: "ready\ndone\n", stderr: out.stderr}, out)
			assert.LessOrEqual(t, s.size(), limit)
			assert.Greater(t, s.size(), limit*3/4-1000, last)
			r, written := s.wholeReport(), 0
			require.Positive(t, r.Discarded, "the file did not fill")
			for _, e := range s.dump() { // of a span that lacks its begin, the end was written
				if e.Stream == "ompt" && (!e.Truncated || last != nil && strings.HasSuffix(e.Type, "_end")) {
					written++
				}
			}
			const runtime, thread, initialTask, region = 2, 2, 2, 4
			assert.Equal(t, runtime+thread+initialTask+(1+regions)*region, written+int(r.Discarded), "%d %s", limit, last)
			isSaid := strings.Contains(out.stderr, fmt.Sprint(r.Discarded, " events came after the trace was full"))
			assert.Equal(t, last == nil, isSaid, "%d %s: %d discarded: %s", limit, last, r.Discarded, out.stderr)
		}
	}
}

func TestLimitsThatAreNotReachedChangeNothing(t *testing.T) {
	s := newShell(t)
	program := s.compile("gcc", "regions.c")
	for _, flags := range []string{"--max-size 1MiB", "--last 1h", "--last 1h --max-size 1MiB"} {
		require.Equal(t, outcome{stdout: "20\n"}, s.record(append(strings.Fields(flags), program)...))
		r := s.wholeReport()
		assert.Equal(t, 10, r.count("parallel"))
		assert.Empty(t, r.Notes)
		assert.Zero(t, s.verdict("never: {kind: task}"))
	}
}

func TestTheEndOfOneLongRegionIsNotSerial(t *testing.T) {
	s := newShell(t)
	require.Zero(t, s.record("--last", "200ms", s.longOpenMP(native.Clang), "one", "1000").status)
	r := s.wholeReport()
	assert.Greater(t, r.count("loop"), 10)
	for _, b := range r.Blame {
		assert.NotEqual(t, "loop", b.Kind)
	}
}

func TestAFlightRecorderKeepsACrashAndItsNotes(t *testing.T) {
	forCompilers(t, func(s *shell, compiler string) {
		s.env = append(s.env, "KOKKOS_PROFILE_LIBRARY=a.so", "KOKKOS_TOOLS_LIBS=b.so")
		out := s.run("sh", "-c", `ulimit -c 0; "$0" record --last 200ms -o /dev/fd/3 "$1" crash 1000 3>&1 | cat > trace.weft`, weftPath, s.longOpenMP(compiler))
		require.Zero(s, out.status, out.stderr)
		r := s.wholeReport()
		assert.Equal(s, &recording.Exit{Status: 134, Signal: "SIGABRT"}, r.Exit)
		assert.Positive(s, r.Skipped)
		assert.Equal(s, 1, counts(r, "parallel", line)[s.lineOf("long/openmp.c", "late")])
		assert.Contains(s, strings.Join(r.Notes, "\n"), "KOKKOS_TOOLS_LIBS differ")
		require.NotNil(s, r.Efficiency)
		assert.Equal(s, 2, r.Efficiency.Threads)
		assert.ElementsMatch(s, []string{"initial thread 1", "worker thread 2"}, []string{r.Threads[0].Name, r.Threads[1].Name})
	})
}

func TestAKilledRecorderLeavesItsLimitedFileReadable(t *testing.T) {
	for flags, want := range map[string]string{"--last 200ms": "holds only the end of a run", "--max-size 4KiB": "later events are left out"} {
		t.Run(flags, func(t *testing.T) {
			s := newShell(t)
			weft, stdin, stdout := s.start(append(strings.Fields(flags), s.longOpenMP("gcc"), "endless", "1000")...)
			require.Eventually(t, func() bool { return strings.Contains(s.weft("report", trace).stdout, want) }, time.Minute, 50*time.Millisecond)
			require.NoError(t, s.recorder().Kill())
			require.NoError(t, stdin.Close())
			s.expectLine(stdout, "done")
			require.NoError(t, weft.Wait())
			r := s.report()
			assert.False(t, r.Complete)
			assert.Nil(t, r.Exit)
			assert.Positive(t, r.count("parallel"))
			assert.Contains(t, strings.Join(r.Notes, "\n"), want)
		})
	}
}

func TestARunThatFailedIsNotJudged(t *testing.T) {
	s := newShell(t)
	program := s.dies("gcc")
	require.Zero(t, s.weft("record", "-o", "good.weft", s.compile("gcc", "regions.c")).status)
	assert.Zero(t, s.weft("diff", "--fail-over", "10%", "good.weft", "good.weft").status)
	for how, want := range map[string]recording.Exit{"exit": {Status: 7}, "kill": {Status: 137, Signal: "SIGKILL"}} {
		require.Equal(t, want.Status, s.record(program, how).status)
		assert.Equal(t, &want, s.wholeReport().Exit)
		assert.Equal(t, &want, s.reportOf("good.weft", trace, "good.weft").Exit)
		assert.Contains(t, s.weft("report", trace).stdout, "note: the command ended with "+want.String())
		out := s.weft("diff", "--fail-over", "1000%", "good.weft", trace)
		assert.Equal(t, outcome{out.stdout, "weft: cannot judge: the command in trace.weft ended with " + want.String() + "\n", 2}, out)
		assert.Equal(t, map[string]int{"exit": 0, "kill": 2}[how], s.verdict("never: {kind: task}"))
	}
}

func TestARecordingThatEndsBeforeADescendantIsUnfinished(t *testing.T) {
	s := newShell(t)
	weft := s.command(weftPath, "record", "-o", trace, "sh", "-c", `exec 3<&0; "$0" endless 1 <&3 &`, s.longOpenMP("gcc"))
	input, feed, err := os.Pipe()
	require.NoError(t, err)
	defer feed.Close()
	output, err := os.Create(s.path("output"))
	require.NoError(t, err)
	weft.Stdin, weft.Stdout, weft.Stderr = input, output, output
	require.NoError(t, weft.Start())
	input.Close()
	output.Close()
	require.Eventually(t, func() bool {
		said := string(s.read("output"))
		return strings.Contains(said, "ready") && strings.Contains(said, "waiting for its traced descendants")
	}, time.Minute, 20*time.Millisecond)
	require.NoError(t, weft.Process.Signal(syscall.SIGTERM))
	require.NoError(t, weft.Wait())

	r := s.wholeReport()
	assert.True(t, r.Unfinished)
	assert.True(t, slices.ContainsFunc(r.rows("thread"), func(s model.Span) bool { return s.Truncated > 0 }))
	assert.Equal(t, 2, s.verdict("never: {kind: task}"))
	assert.Contains(t, s.weft("diff", "--fail-over", "10%", trace, trace).stderr, "cannot judge: trace.weft is missing events")
}
