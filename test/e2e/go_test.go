//go:build linux

package e2e

import (
	"encoding/json"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

func TestAGoProgramIsTracedWithNoFurtherCode(t *testing.T) {
	s := newShell(t)
	require.Equal(t, outcome{}, s.record(native.BuildGo(t, "mydb", "../../examples/mydb")))
	events := s.dump()
	require.Len(t, events, 4)
	scan := events[2]
	assert.Equal(t, event{
		Time: scan.Time, PID: scan.PID, ID: scan.ID, Track: 1, Stream: "mydb", Type: "region_begin", Kind: "algorithm",
		Name: "query", File: "main/main.go", Line: 14, Attrs: map[string]json.RawMessage{"rows": []byte("42")},
	}, scan)
	assert.Equal(t, map[string]int{"query": 2}, counts(s.wholeReport(), "algorithm", name))
}

func TestAGoProgramNeedsNoCCompiler(t *testing.T) {
	s := newShell(t, "CC=no-such-cc", "WEFT_CACHE=cold")
	out := s.record(native.BuildGo(t, "mydb", "../../examples/mydb"))
	assert.Zero(t, out.status)
	assert.Empty(t, out.stderr)
	assert.Equal(t, 2, s.wholeReport().count("algorithm"))

	out = s.record(weftPath, "--help") // which can start other programs
	assert.Contains(t, out.stderr, "only Go code is traced")
	assert.Contains(t, out.stderr, "reached no tracepoint")
}

func TestNothingIsLostHoweverAGoProgramEnds(t *testing.T) {
	s := newShell(t)
	program := native.BuildGo(t, "goprogram", "./testdata/goprogram")
	for how, status := range map[string]int{"return": 0, "panic": 2, "exit": 7, "kill": 137} {
		// Small rings make goroutines wait, while the collector runs.
		require.Equal(t, status, s.record("--buffer", "16KiB", program, how).status, how)
		r := s.wholeReport()
		assert.Equal(t, map[string]int{"outer": 1, "inner": 50_000}, counts(r, "algorithm", name), how)
		assert.Equal(t, min(status, 1), r.truncated(), how)
	}
	byGoroutine := make(map[int]int)
	for _, e := range s.dump() {
		if e.Name == "inner" {
			byGoroutine[e.Track]++
		}
	}
	assert.Len(t, byGoroutine, 50)
	for _, notifications := range byGoroutine {
		assert.Equal(t, 2000, notifications)
	}
}

func TestAGoProgramOutlivesItsRecorder(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "stopped": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			s := newShell(t)
			weft, stdin, stdout := s.start("--buffer", "16KiB", native.BuildGo(t, "goprogram", "./testdata/goprogram"), "paced")
			recorder := s.recorder()
			require.NoError(t, recorder.Signal(signal))
			require.NoError(t, stdin.Close())
			s.expectLine(stdout, "done")
			if signal == syscall.SIGSTOP {
				require.NoError(t, recorder.Signal(syscall.SIGCONT))
			}
			require.NoError(t, weft.Wait())
			if signal == syscall.SIGSTOP {
				assert.Positive(t, s.report().Lost)
			}
		})
	}
}
