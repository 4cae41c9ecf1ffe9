//go:build linux

package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// findRecorder starts a script that weft runs, and sets $recorder.
const findRecorder = `recorder=$(grep -ls "^[0-9]* (weft-recorder) . $PPID " /proc/[0-9]*/stat | cut -d/ -f3); `

// processes returns the live processes with that name that were started in the shell's folder.
func (s *shell) processes(name string) (found []*os.Process) {
	folders, err := filepath.Glob("/proc/[0-9]*")
	require.NoError(s, err)
	for _, folder := range folders {
		dir, _ := os.Readlink(folder + "/cwd")
		comm, _ := os.ReadFile(folder + "/comm")
		if dir == s.dir && string(comm) == name+"\n" {
			pid, _ := strconv.Atoi(filepath.Base(folder))
			process, err := os.FindProcess(pid)
			require.NoError(s, err)
			found = append(found, process)
		}
	}
	return found
}

func (s *shell) recorder() *os.Process {
	s.Helper()
	found := s.processes("weft-recorder")
	require.Len(s, found, 1)
	return found[0]
}

func (s *shell) eventually(condition func() bool) {
	s.Helper()
	require.Eventually(s, condition, time.Minute, 20*time.Millisecond)
}

func (s *shell) awaitNoRecorder() {
	s.Helper()
	s.eventually(func() bool { return len(s.processes("weft-recorder")) == 0 })
}

func TestAJobThatItsLauncherKillsLosesNothing(t *testing.T) {
	t.Parallel()
	for mpi := range mpiSettings {
		t.Run(mpi, func(t *testing.T) {
			s := newShell(t)
			program, mpirun := s.withMPI(mpi, "fails.c")
			job := func(how string) []string {
				return []string{"-n", "4", weftPath, "record", "-o", how + "/%r.weft", "--", program, how}
			}
			assertWhole := func(folder string) table {
				r := s.reportOf(folder) // at once, while the recorders may still be at work
				assert.True(t, r.Complete, r.Notes)
				assert.False(t, r.Unfinished, r.Notes)
				dump := s.weft("dump", folder).stdout
				ofMPI := strings.Count(dump, " mpi signal ")
				assert.Equal(t, 2001, countSignals(dump)-ofMPI, folder)
				s.awaitNoRecorder()
				return r
			}

			assert.Equal(t, 3, s.run(mpirun, job("abort")...).status)
			assertWhole("abort")

			out := s.run(mpirun, job("crash")...)
			assert.NotZero(t, out.status)
			assert.Regexp(t, `weft: rank 1 on \S+: \S+ was killed by SIGSEGV\n`, out.stderr)
			crashed := assertWhole("crash")
			assert.Contains(t, crashed.Notes, "rank 1 was killed by SIGSEGV")
			assert.Equal(t, 128+int(syscall.SIGSEGV), crashed.Exit.Status, "and not that of a rank that the launcher ended")

			launcher := s.command(mpirun, job("hang")...)
			stdout, err := launcher.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, launcher.Start())
			s.expectLine(bufio.NewReader(stdout), "ready")
			ranks := s.processes("weft")
			require.Len(t, ranks, 4)
			for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
				for _, rank := range ranks {
					_ = syscall.Kill(-rank.Pid, signal) // the launcher may have been first
				}
				time.Sleep(300 * time.Millisecond)
			}
			require.Error(t, launcher.Wait())
			assertWhole("hang")
		})
	}
}

// shellStatus returns what a shell would give as $?.
func shellStatus(state *os.ProcessState) int {
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

func TestEverySignalToTheGroupLeavesAWholeFile(t *testing.T) {
	s := newShell(t)
	program := s.dies("gcc")
	const realTime = syscall.Signal(40)
	for _, signal := range []syscall.Signal{
		syscall.SIGKILL, syscall.SIGPIPE, syscall.SIGPWR, realTime,
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM,
		syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM, syscall.SIGXCPU, syscall.SIGABRT,
		syscall.SIGILL, syscall.SIGTRAP, syscall.SIGBUS, syscall.SIGFPE, syscall.SIGSEGV, syscall.SIGSYS, syscall.SIGSTKFLT,
	} {
		weft, _, _ := s.start("sh", "-c", `ulimit -c 0; exec "$0" wait`, program)
		require.NoError(t, syscall.Kill(-weft.Process.Pid, signal))
		require.Error(t, weft.Wait())
		assert.Equal(t, 128+int(signal), shellStatus(weft.ProcessState), signal)
		r := s.wholeReport()
		assert.Equal(t, 101, r.count("parallel"), signal)
		if signal == syscall.SIGKILL {
			assert.Nil(t, r.Exit)
			assert.Contains(t, strings.Join(r.Notes, "\n"), "does not say how the command ended")
		} else {
			assert.Equal(t, 128+int(signal), r.Exit.Status)
		}
		s.awaitNoRecorder()
	}
}

// The recorder is stopped, so whatever it held would stay open.
func TestTheRecorderHoldsNoneOfTheJobsPipes(t *testing.T) {
	s := newShell(t)
	weft := s.command(weftPath, "record", "-o", trace, s.dies("gcc"), "wait")
	launcher, job, err := os.Pipe()
	require.NoError(t, err)
	defer launcher.Close()
	weft.Stdout, weft.Stderr = job, job
	weft.ExtraFiles = []*os.File{job, job, job, job, job, job}
	require.NoError(t, weft.Start())
	require.NoError(t, job.Close())
	output := bufio.NewReader(launcher)
	s.expectLine(output, "ready")

	recorder := s.recorder()
	require.NoError(t, recorder.Signal(syscall.SIGSTOP))
	require.NoError(t, syscall.Kill(-weft.Process.Pid, syscall.SIGKILL))
	require.NoError(t, launcher.SetReadDeadline(time.Now().Add(time.Minute)))
	assert.Empty(t, s.rest(output))
	require.Error(t, weft.Wait())

	// A reader waits for it.
	time.AfterFunc(time.Second, func() { _ = recorder.Signal(syscall.SIGCONT) })
	s.assertDiedInLastRegion()
}

func TestAProgramIsRecordedToItsEndIfWeftAloneIsKilled(t *testing.T) {
	s := newShell(t)
	// It raises nothing for longer than descendants are waited for.
	weft, _, stdout := s.start("sh", "-c", `echo ready; sleep 2; "$0" 7`, s.compile("gcc", "regions.c"))
	s.eventually(func() bool { return len(s.read(trace)) > 0 })
	require.NoError(t, weft.Process.Kill())
	assert.Equal(t, "14\n", s.rest(stdout))
	require.Error(t, weft.Wait())
	assert.Equal(t, 7, s.wholeReport().count("parallel"))
	s.awaitNoRecorder()
}

func TestATermToEveryProcessDoesNotEndTheRecorder(t *testing.T) {
	s := newShell(t)
	weft, _, stdout := s.start(s.crowd(), "obliges", "1000")
	require.NoError(t, s.recorder().Signal(syscall.SIGTERM))
	require.NoError(t, syscall.Kill(-weft.Process.Pid, syscall.SIGTERM))
	assert.Equal(t, askedOnce.stdout, s.rest(stdout))
	require.Error(t, weft.Wait())
	assert.Equal(t, map[string]int{"work": 1000, "clean up": 60}, s.work())
}

func TestTheHeadingOfATruncatedFileCountsNoLosses(t *testing.T) {
	s := newShell(t)
	weft, _, _ := s.start(s.dies("gcc"), "wait")
	s.eventually(func() bool { return strings.Contains(s.weft("dump", trace).stdout, "parallel") })
	require.NoError(t, s.recorder().Kill())
	require.NoError(t, syscall.Kill(-weft.Process.Pid, syscall.SIGKILL))
	require.Error(t, weft.Wait())
	text := s.weft("report", trace).stdout
	assert.Contains(t, text, " events, an unknown number lost\n")
	assert.Contains(t, text, "the file is truncated")
}

func (s *shell) startWithMessages(args ...string) (weft *exec.Cmd, stderr *bytes.Buffer) {
	weft = s.command(weftPath, args...)
	stderr = new(bytes.Buffer)
	weft.Stderr = stderr
	require.NoError(s, weft.Start())
	return weft, stderr
}

func TestARecorderThatRunsOutOfMemoryLeavesTheStatusAlone(t *testing.T) {
	s := newShell(t)
	const script = `"$0" 7; until "$1" dump trace.weft 2>&1 | grep -q shutdown; do sleep 0.1; done; kill -KILL $recorder; "$0" 100000; exit 5`
	out := s.record("sh", "-c", findRecorder+script, s.compile("gcc", "regions.c"), weftPath)
	const message = "weft: the trace in trace.weft is truncated: the recorder died (signal: killed); what it had written can be read\n"
	assert.Equal(t, outcome{"14\n200000\n", message, 5}, out)
	assert.Equal(t, 7, s.report().count("parallel"))
}

// The report is held up by its page, which is a pipe with no reader, and is killed as the kernel would.
func TestAReportThatRunsOutOfMemoryLeavesTheStatusAlone(t *testing.T) {
	s := newShell(t)
	require.NoError(t, syscall.Mkfifo(s.path("page"), 0o600))
	weft, stderr := s.startWithMessages("run", "-o", trace, "--html", "page", "sh", "-c", `"$0" 7; exit 5`, s.compile("gcc", "regions.c"))
	s.eventually(func() bool { return len(s.processes("weft-report")) == 1 })
	require.NoError(t, s.processes("weft-report")[0].Kill())
	require.Error(t, weft.Wait())
	assert.Equal(t, 5, weft.ProcessState.ExitCode())
	assert.Contains(t, stderr.String(), "the report failed (signal: killed), but the trace is whole")
	assert.Equal(t, 7, s.wholeReport().count("parallel"))
}

func TestTheReportHasWeftsDescriptors(t *testing.T) {
	s := newShell(t)
	program := s.compile("gcc", "regions.c")
	out := s.run("sh", "-c", `"$0" run -o /dev/fd/3 --html /dev/stderr "$1" 7 3>trace.weft`, weftPath, program)
	assert.Zero(t, out.status)
	assert.Contains(t, out.stderr, "</html>")
	assert.Equal(t, 7, s.wholeReport().count("parallel"))
}

func TestAReportEndsWithWeft(t *testing.T) {
	s := newShell(t)
	require.NoError(t, syscall.Mkfifo(s.path("page"), 0o600))
	weft, _ := s.startWithMessages("run", "-o", trace, "--html", "page", "true")
	s.eventually(func() bool { return len(s.processes("weft-report")) == 1 })
	require.NoError(t, weft.Process.Signal(syscall.SIGTERM))
	require.Error(t, weft.Wait())
	assert.Empty(t, s.processes("weft-report"))
}

func TestCtrlCStopsALoopAsItDoesUntraced(t *testing.T) {
	s := newShell(t)
	s.write("rules.yaml", []byte("- never: {name: nothing}"))
	const (
		dies    = `echo ready; exec sleep 60`
		catches = `trap 'kill $!; exit 0' INT; sleep 60 & echo ready; wait`
	)
	goesOn := func(prefix, program string) bool {
		loop := s.command("bash", "-c", fmt.Sprintf(`for i in 1 2; do [ $i = 1 ] || exit 0; %s sh -c "$1"; done`, prefix), weftPath, program)
		stdout, err := loop.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, loop.Start())
		s.expectLine(bufio.NewReader(stdout), "ready")
		require.NoError(t, syscall.Kill(-loop.Process.Pid, syscall.SIGINT))
		return loop.Wait() == nil
	}
	for _, prefix := range []string{"", `"$0" record --`, `"$0" run --`, `"$0" check rules.yaml --`} {
		assert.False(t, goesOn(prefix, dies), prefix)
		assert.True(t, goesOn(prefix, catches), prefix)
	}
	// Here the program has ended, and weft is waiting for a descendant that is traced.
	late := fmt.Sprintf(`(%s wait >/dev/null & sleep 1; echo ready; sleep 4; kill $!) &`, s.dies("gcc"))
	assert.False(t, goesOn(`"$0" record --`, late))
}
