//go:build linux

package e2e

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

func TestAFullRingMakesTheThreadWait(t *testing.T) {
	forCompilers(t, func(s *shell, compiler string) {
		require.Equal(s, outcome{stdout: "ready\ndone\n"}, s.record("--buffer", "4KiB", s.compile(compiler, "paced.c")))
		r := s.wholeReport()
		assert.Equal(s, 20001, r.count("parallel"))
		assert.Positive(s, r.Stalled)
		assert.Zero(s, r.truncated())
	})
}

// The events of an OpenMP program of one thread: those of its runtime, its thread and its
// initial task, and those of each region.
const aroundRegions, perRegion = 6, 4

// written counts those of them that are in the trace. Where a loss cut a span, one of its two
// ends was written and the other inferred.
func (s *shell) written() (n int) {
	for _, e := range s.dump() {
		if e.Stream == "ompt" && (!e.Truncated || e.Name == "(unknown)" && strings.HasSuffix(e.Type, "_end")) {
			n++
		}
	}
	return n
}

// A stopped recorder is the slowest possible one.
func TestWrittenPlusLostIsWhatWasRaised(t *testing.T) {
	for _, onFull := range []string{"drop", "wait"} {
		t.Run(onFull, func(t *testing.T) {
			s := newShell(t)
			weft, stdin, stdout := s.start("--on-full", onFull, "--buffer", "16KiB", s.compile(native.Clang, "paced.c"))
			require.NoError(t, s.recorder().Signal(syscall.SIGSTOP))
			require.NoError(t, stdin.Close())
			s.expectLine(stdout, "done")
			time.Sleep(time.Second)
			require.NoError(t, s.recorder().Signal(syscall.SIGCONT))
			require.NoError(t, weft.Wait())

			r := s.report()
			assert.True(t, r.Complete)
			assert.Positive(t, r.Lost)
			assert.Less(t, r.rows("parallel")[0].Max, time.Second, "a span that the loss cut ends where the loss began")
			assert.Equal(t, aroundRegions+20001*perRegion, s.written()+int(r.Lost))
		})
	}
}

func TestDroppingOnManyThreadsIsExact(t *testing.T) {
	s := newShell(t)
	out := s.record("--on-full", "drop", "--buffer", "4KiB", s.crowd(), "floods", "100000")
	require.Equal(t, 400_000, s.raised(out))
	r := s.report()
	assert.Equal(t, fmt.Sprintf("weft: %d events were dropped; the trace marks where\n", r.Lost), out.stderr)
	assert.Equal(t, 400_000, s.marks()+int(r.Lost))
	assert.True(t, r.Complete)
	assert.Zero(t, r.Stalled)
}

// rest returns what a program that start began has yet to print.
func (s *shell) rest(stdout io.Reader) string {
	text, err := io.ReadAll(stdout)
	require.NoError(s, err)
	return string(text)
}

func TestARecorderThatIsStoppedBrieflyLosesNothing(t *testing.T) {
	s := newShell(t)
	weft, stdin, stdout := s.start("--buffer", "4KiB", s.crowd(), "at_once", "20", "paced")
	require.NoError(t, s.recorder().Signal(syscall.SIGSTOP))
	require.NoError(t, stdin.Close())
	time.Sleep(300 * time.Millisecond)
	require.NoError(t, s.recorder().Signal(syscall.SIGCONT))
	assert.Equal(t, well.stdout, s.rest(stdout))
	require.Error(t, weft.Wait())
	assert.Equal(t, well.status, weft.ProcessState.ExitCode())
	assert.Equal(t, map[string]int{"early": 1, "work": 20 * 200}, s.work())
}

// The recorder starts 800,000 events behind, and runs only in snatches for three seconds.
func TestABacklogIsNotTakenForDescendants(t *testing.T) {
	for name, request := range map[string]string{"left alone": "CONT", "asked to end": "TERM"} {
		t.Run(name, func(t *testing.T) {
			s := newShell(t)
			throttle := `for i in $(seq 30); do
				sleep 0.1; kill -CONT $0; sleep 0.002; kill -STOP $0 || exit; [ $i != 5 ] || kill -$1 $2
			done; kill -CONT $0`
			script := findRecorder + `(sleep 1; kill -STOP $recorder) | "$0" floods 200000 paced; env -i sh -c "$1" $recorder $2 $PPID 2>/dev/null &`
			out := s.record("--buffer", "16MiB", "sh", "-c", script, s.crowd(), throttle, request)
			assert.Equal(t, outcome{stdout: "ready\n800000\n" + well.stdout}, out)
			assert.Equal(t, 800_000, s.marks())
			assert.False(t, s.report().Unfinished)
		})
	}
}

// The queue of messages to the recorder is as long as somaxconn, which older kernels set to 128.
func TestAShortQueueToTheRecorder(t *testing.T) {
	s := newShell(t)
	native.RequireRoot(t)
	program := s.crowd()
	command := func(script string) outcome {
		return s.run("unshare", "--net", "sh", "-c", `echo 2 >/proc/sys/net/core/somaxconn && exec "$@"`, "sh",
			weftPath, "record", "-o", trace, "sh", "-c", findRecorder+script, program)
	}
	out := command(`kill -STOP $recorder; (sleep 0.2; kill -CONT $recorder) & "$0" at_once 50`)
	assert.Equal(t, well, out.own())
	assert.Equal(t, map[string]int{"work": 50 * 200}, s.work())

	out = command(`kill -STOP $recorder; "$0" processes 4; status=$?; kill -CONT $recorder; exit $status`)
	assert.Equal(t, well, out.own())
	assert.Contains(t, out.stderr, "processes that began meanwhile may be missing")
	assert.True(t, s.report().Unfinished)
}

// A user may have only as many descriptors on their way as the sender may have open.
func TestAProcessThatMayNotSendItsRing(t *testing.T) {
	s := newShell(t)
	limited := []string{"prlimit", "--nofile=10", native.BuildGo(t, "goprogram", "./testdata/goprogram"), "well"}
	if os.Geteuid() == 0 {
		limited = append([]string{"setpriv", "--bounding-set=-sys_admin,-sys_resource"}, limited...)
	}
	out := s.record(append([]string{"sh", "-c", findRecorder + `kill -STOP $recorder; "$0" processes 8; "$@"; kill -CONT $recorder`, s.crowd()}, limited...)...)
	assert.Equal(t, outcome{stdout: well.stdout}, out.own())
	assert.Contains(t, out.stderr, "raise `ulimit -n`")
	assert.True(t, s.report().Unfinished)
}

func TestTheProgramOutlivesAKilledRecorder(t *testing.T) {
	s := newShell(t)
	weft, stdin, stdout := s.start("--buffer", "16KiB", "sh", "-c", `exec 2>&1; "$0" at_once 20 paced; echo $?; "$1" 1000; echo $?`,
		s.crowd(), s.compile("gcc", "regions.c"))
	require.Eventually(t, func() bool {
		return strings.Contains(s.weft("dump", trace).stdout, "early")
	}, time.Minute, 200*time.Millisecond)
	require.NoError(t, s.recorder().Kill())
	require.NoError(t, stdin.Close())
	assert.Equal(t, "done\n3\n2000\n0\n", s.rest(stdout))
	require.NoError(t, weft.Wait())
	r := s.report()
	assert.False(t, r.Complete)
	assert.Equal(t, 1, counts(r, "algorithm", name)["early"])
}

func TestAFullDiskLeavesTheProgramAlone(t *testing.T) {
	s := newShell(t)
	out := s.weft("record", "-o", "/dev/full", s.compile("gcc", "regions.c"))
	assert.Equal(t, outcome{stdout: "20\n", stderr: out.stderr}, out)
	assert.Contains(t, out.stderr, "no space left on device")
}

func TestADiskThatFillsKeepsWhatFitted(t *testing.T) {
	s := newShell(t)
	native.RequireRoot(t)
	out := s.withMounts(`mkdir small; mount -t tmpfs -o size=64k disk small`, `"$@"; status=$?; cp small/trace.weft .; exit $status`,
		weftPath, "record", "-o", "small/"+trace, "--buffer", "64KiB", s.crowd(), "floods", "100000")
	require.Equal(t, 400_000, s.raised(out))
	assert.Contains(t, out.stderr, "is truncated: no space left on device")
	assert.Len(t, s.read(trace), 64<<10)
	assert.False(t, s.report().Complete)
	assert.Greater(t, s.marks(), 1000)
}

// The disk is a pipe that nobody reads for a while.
func TestASlowDisk(t *testing.T) {
	const patience = 5 * time.Second // of a probe, with a recorder that has stopped
	for _, onFull := range []string{"wait", "drop"} {
		t.Run(onFull, func(t *testing.T) {
			s := newShell(t)
			require.NoError(t, syscall.Mkfifo(s.path("disk"), 0o600))
			disk, err := os.OpenFile(s.path("disk"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
			require.NoError(t, err)
			defer disk.Close()
			weft, stdin, stdout := s.start("-o", "disk", "--on-full", onFull, "--buffer", "64KiB", s.faulty(native.Clang, "flushes", "-fopenmp"))

			// The program is held up for longer than its patience, or runs on to its end.
			rounds, progress := 1, make(chan error)
			go func() {
				for err := error(nil); err == nil; progress <- err {
					_, err = stdout.ReadString('\n')
				}
			}()
			for heldUp := false; !heldUp && (onFull == "wait" || rounds < 500); {
				select {
				case err := <-progress:
					require.NoError(t, err)
					rounds++
				case <-time.After(patience + time.Second):
					heldUp = true
				}
			}
			require.NoError(t, stdin.Close())
			s.write(trace, []byte(s.rest(disk)))
			for <-progress == nil {
				rounds++
			}
			require.Error(t, weft.Wait())
			assert.Equal(t, well.status, weft.ProcessState.ExitCode())

			r := s.report()
			assert.True(t, r.Complete)
			if onFull == "wait" {
				assert.Equal(t, []int{100 * rounds, 0}, []int{r.count("parallel"), int(r.Lost)})
				assert.Greater(t, r.Stalled, patience)
			} else {
				assert.Positive(t, r.Lost)
				assert.Zero(t, r.Stalled)
				assert.Equal(t, aroundRegions+rounds*(100*perRegion+1), s.written()+int(r.Lost))
			}
		})
	}
}

func TestATightLimitOnTheProgramsAddressSpace(t *testing.T) {
	s := newShell(t)
	program := s.crowd()
	limited := func(kiB string, command ...string) outcome {
		return s.record(append([]string{"sh", "-c", `ulimit -v ` + kiB + ` && exec "$@"`, "sh"}, command...)...)
	}
	// Whole rings would take 200 MiB.
	require.Equal(t, well, limited("50000", program, "at_once", "100"))
	assert.Equal(t, map[string]int{"work": 100 * 200}, s.work())

	require.Equal(t, well, s.record(program, "scrapes_by", "10000"))
	assert.Equal(t, map[string]int{"work": 10_000}, s.work())

	require.Equal(t, outcome{stdout: "2000\n"}, limited("50000", s.compile("gcc", "regions.c"), "1000"))
	assert.Equal(t, 1000, s.wholeReport().count("parallel"))

	out := limited("50000", program, "starves", "1000")
	assert.Equal(t, outcome{"starving\ndone\n", out.stderr, well.status}, out)
	assert.Contains(t, out.stderr, "crowd lost events before it could share memory")
	assert.EqualValues(t, 1000, s.report().Lost)
}

func TestATightLimitOnWeftsAddressSpaceToo(t *testing.T) {
	s := newShell(t)
	native.WithoutRace(t) // which reserves terabytes
	// The rings of these processes take 1.2 GiB, and Go reserves as much again. Some batch
	// systems set the limit on stacks as high.
	out := s.run("sh", "-c", `ulimit -v 2000000 && ulimit -s 2000000 && exec "$@"`, "sh", weftPath, "record", "-o", trace,
		"sh", "-c", `ulimit -s; "$0" siblings 600`, s.crowd())
	require.Equal(t, outcome{stdout: "2000000\n" + well.stdout, status: well.status}, out)
	assert.Equal(t, map[string]int{"work": 600}, s.work())
}

func TestRingsFitTheLimitOnFileSize(t *testing.T) {
	s := newShell(t)
	out := s.record("sh", "-c", fmt.Sprintf(`ulimit -f %d; exec "$0" 500`, 64), s.compile("gcc", "regions.c"))
	require.Equal(t, outcome{stdout: "1000\n"}, out)
	assert.Equal(t, 500, s.wholeReport().count("parallel"))
}
