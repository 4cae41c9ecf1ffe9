//go:build linux

package e2e

import (
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

func (s *shell) dies(compiler string) string {
	return s.compile(compiler, "dies.c", "-Wno-array-bounds")
}

func (s *shell) assertDiedInLastRegion() {
	s.Helper()
	r := s.wholeReport()
	whole, fatal := s.lineOf("dies.c", "whole"), s.lineOf("dies.c", "fatal")
	assert.Equal(s, map[int]int{whole: 100, fatal: 1}, counts(r, "parallel", line))
	assert.Equal(s, map[int]int{whole: 200, fatal: 2}, counts(r, "implicit_task", line))
	var truncated []string
	for _, e := range s.dump() {
		if e.Truncated {
			assert.True(s, e.Inferred)
			truncated = append(truncated, e.Kind)
		}
	}
	assert.ElementsMatch(s, []string{"thread", "thread", "initial_task", "parallel", "implicit_task", "implicit_task"}, truncated)
	assert.Equal(s, len(truncated), r.truncated())
}

func TestNothingIsLostHoweverTheProgramEnds(t *testing.T) {
	forCompilers(t, func(s *shell, compiler string) {
		program := s.dies(compiler)
		killedBy := func(signal string, status int) outcome {
			return outcome{stderr: "weft: " + program + " was killed by " + signal + "\n", status: status}
		}
		for how, want := range map[string]outcome{
			"kill": killedBy("SIGKILL", 137), "segv": killedBy("SIGSEGV", 139), "term": killedBy("SIGTERM", 143),
			"abort": killedBy("SIGABRT", 134), "exit": {status: 7},
		} {
			require.Equal(s, want, s.record(program, how), how)
			s.assertDiedInLastRegion()
		}
	})
}

func TestSignalsArePassedOn(t *testing.T) {
	s := newShell(t)
	program := s.dies("gcc")
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGUSR1} {
		weft, _, _ := s.start(program, "wait")
		require.NoError(t, weft.Process.Signal(signal))
		require.Error(t, weft.Wait())
		assert.Equal(t, 128+int(signal), weft.ProcessState.ExitCode())
		s.assertDiedInLastRegion()
	}
}

func TestStreamsAndDescriptorsArePassedOn(t *testing.T) {
	s := newShell(t)
	out := s.run("sh", "-c", `echo in | "$0" record -o trace.weft sh -c 'cat; echo three >&3; "$0" >&2; exit 3' "$1" 3>&1`,
		weftPath, s.compile("gcc", "regions.c"))
	assert.Equal(t, outcome{"in\nthree\n", "20\n", 3}, out)
}

func TestAForkedChildIsAProcessOfItsOwn(t *testing.T) {
	forCompilers(t, func(s *shell, compiler string) {
		require.Equal(s, outcome{}, s.record(s.compile(compiler, "forks.c")))
		assert.Equal(s, []int{7, 10}, s.regionsByProcess())
		assert.Equal(s, map[string]int{"regions": 17}, counts(s.wholeReport(), "parallel", name))
	})
}

func TestDescendantsOfScriptsAreTraced(t *testing.T) {
	forCompilers(t, func(s *shell, compiler string) {
		program := s.compile(compiler, "regions.c")
		require.Equal(s, outcome{stdout: "6\n8\n"}, s.record("sh", "-c", `"$0" 3; exec "$0" 4`, program))
		assert.Equal(s, []int{3, 4}, s.regionsByProcess())
	})
}

func TestDescendantsOfPythonAreTraced(t *testing.T) {
	forCompilers(t, func(s *shell, compiler string) {
		native.Require(s, "python3")
		program := s.compile(compiler, "regions.c")
		const script = "import subprocess, sys\nfor n in '56': subprocess.run([sys.argv[1], n], close_fds=True)"
		require.Equal(s, outcome{stdout: "10\n12\n"}, s.record("python3", "-c", script, program))
		assert.Equal(s, []int{5, 6}, s.regionsByProcess())
	})
}

func TestAChildThatOutlivesTheProgramIsWaitedFor(t *testing.T) {
	s := newShell(t)
	// The script ends once the child has begun; the child's input stays open for longer.
	out := s.record("sh", "-c", `mkfifo started; sleep 2 | "$0" >started & exec 4<started; read ready <&4; cat <&4 &`,
		s.compile("gcc", "paced.c"))
	assert.Equal(t, "done\n", out.stdout)
	assert.Equal(t, 20001, s.wholeReport().count("parallel"))
}

func TestShortThreadsShareARingAndNotATrack(t *testing.T) {
	forCompilers(t, func(s *shell, compiler string) {
		require.Equal(s, outcome{}, s.record(s.compile(compiler, "threads.c")))
		tracks := make(map[int]int)
		for _, e := range s.dump() {
			if e.Type == "region_begin" {
				tracks[e.Track]++
			}
		}
		assert.Len(s, tracks, 301)
		assert.Equal(s, 301, s.wholeReport().count("parallel"))
	})
}

func TestARecordingInsideAnother(t *testing.T) {
	forCompilers(t, func(s *shell, compiler string) {
		program := s.compile(compiler, "regions.c")
		nested := func(flags string) outcome {
			return s.weft("record", "-o", "outer.weft", "sh", "-c",
				`"$1" 3; "$0" record -o trace.weft `+flags+` sh -c '"$0" 4; "$1" at_once 2' "$1" "$2"`, weftPath, program, s.crowd())
		}
		const note = "weft: a recording ran inside this one, and the events of its command are in its own trace\n"
		for flags, regions := range map[string]int{"": 4, "--exclude ompt": 0} {
			require.Equal(s, outcome{"6\n8\ndone\n", note, well.status}, nested(flags))
			inner, outer := s.wholeReport(), s.reportOf("outer.weft")
			assert.Equal(s, []int{regions, 400}, []int{inner.count("parallel"), inner.count("algorithm")})
			assert.Equal(s, []int{3, 0}, []int{outer.count("parallel"), outer.count("algorithm")})
		}
	})
}

func TestASignalToTheWholeJobArrivesOnce(t *testing.T) {
	s := newShell(t)
	assert.Equal(t, "1\n", s.record(s.compile("gcc", "counts_signals.c")).stdout)
}

func TestAClosedPipeForMessagesLosesNothing(t *testing.T) {
	s := newShell(t)
	closed, messages, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, closed.Close())
	defer messages.Close()
	weft := s.command(weftPath, "record", "-o", trace, "--libomp", native.Libomp(s), s.compile("gcc", "regions.c")) // which has a message
	weft.Stderr = messages
	require.NoError(t, weft.Run())
	assert.Equal(t, 10, s.wholeReport().count("parallel"))
}

func TestAProcessEndsWhenItExecutesAnotherProgram(t *testing.T) {
	forCompilers(t, func(s *shell, compiler string) {
		require.Equal(s, outcome{}, s.record(s.compile(compiler, "execs.c")))
		r := s.wholeReport()
		assert.Less(s, r.rows("initial_task")[0].Total, r.Wall-time.Second)
	})
}

func TestABackgroundJobIsFollowedFromOneProgramToTheNext(t *testing.T) {
	s := newShell(t)
	s.record("sh", "-c", `(for i in 1 2 3 4 5 6 7 8; do "$0"; sleep 0.2; done) &`, s.compile("gcc", "regions.c"))
	assert.Equal(t, 80, s.wholeReport().count("parallel"))

	out := s.record("sh", "-c", `sleep 2 & "$0"`, s.compile("gcc", "regions.c"))
	assert.Contains(t, out.stderr, "descendants were still running")
}

func TestAFatalErrorDirectiveIsInTheTrace(t *testing.T) {
	s := newShell(t)
	require.Equal(t, 134, s.record(s.compile(native.Clang, "dies.c"), "fatal").status)
	s.assertDiedInLastRegion()
	assert.JSONEq(t, `{"severity": "fatal", "text": "as asked"}`, attrs(find(s.dump(), "error", "diagnostics")))
}
