//go:build linux

package main

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

func TestAFullRingMakesTheThreadWait(t *testing.T) {
	s := newShell(t)
	require.Equal(t, outcome{stdout: "ready\ndone\n"}, s.record("--buffer", "4KiB", s.compile(native.Clang, "paced.c")))
	r := s.wholeReport()
	assert.Equal(t, 20001, r.count("parallel"))
	assert.Positive(t, r.Stalled)
	assert.Zero(t, r.truncated())
}

// A stopped recorder is the slowest possible one.
func TestWrittenPlusLostIsWhatWasRaised(t *testing.T) {
	for _, onFull := range []string{"drop", "wait"} {
		t.Run(onFull, func(t *testing.T) {
			s := newShell(t)
			weft, stdin, stdout := s.start("--on-full", onFull, "--buffer", "16KiB", s.compile(native.Clang, "paced.c"))
			require.NoError(t, weft.Process.Signal(syscall.SIGSTOP))
			require.NoError(t, stdin.Close())
			s.expectLine(stdout, "done")
			time.Sleep(time.Second)
			require.NoError(t, weft.Process.Signal(syscall.SIGCONT))
			require.NoError(t, weft.Wait())

			r := s.report()
			assert.True(t, r.Complete)
			assert.Positive(t, r.Lost)
			assert.Less(t, r.rows("parallel")[0].Max, time.Second, "a span that the loss cut ends where the loss began")
			// Where the loss cut a span, one of its two ends was written and the other inferred.
			written := 0
			for _, e := range s.dump() {
				if e.Stream == "ompt" && (!e.Truncated || e.Name == "(unknown)" && e.Type[len(e.Type)-4:] == "_end") {
					written++
				}
			}
			const runtime, thread, initialTask, region = 2, 2, 2, 4
			assert.Equal(t, runtime+thread+initialTask+20001*region, written+int(r.Lost))
		})
	}
}

func TestTheProgramOutlivesAKilledRecorder(t *testing.T) {
	s := newShell(t)
	weft, stdin, stdout := s.start("--buffer", "16KiB", s.compile(native.Clang, "paced.c"))
	require.NoError(t, weft.Process.Kill())
	require.NoError(t, stdin.Close())
	s.expectLine(stdout, "done")
	require.Error(t, weft.Wait())
}

func TestAFullDiskLeavesTheProgramAlone(t *testing.T) {
	s := newShell(t)
	out := s.weft("record", "-o", "/dev/full", s.compile(native.Clang, "regions.c"))
	assert.Equal(t, outcome{stdout: "20\n", stderr: out.stderr}, out)
	assert.Contains(t, out.stderr, "no space left on device")
}

func TestRingsFitTheLimitOnFileSize(t *testing.T) {
	s := newShell(t)
	out := s.record("sh", "-c", fmt.Sprintf(`ulimit -f %d; exec "$0" 500`, 64), s.compile(native.Clang, "regions.c"))
	require.Equal(t, outcome{stdout: "1000\n"}, out)
	assert.Equal(t, 500, s.wholeReport().count("parallel"))
}
