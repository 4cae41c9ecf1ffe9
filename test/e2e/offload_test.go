//go:build linux

package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/report/model"
)

func attrs(e event) string {
	text, _ := json.Marshal(e.Attrs) // it was parsed from JSON
	return string(text)
}

// offloading builds a file of testdata for libomptarget's host devices.
func (s *shell) offloading(source string, flags ...string) string {
	native.RequireOffloading(s)
	const tools = "/usr/lib/llvm-19/bin"
	return s.compile(tools+"/clang", source, append(flags, "-fopenmp-targets=x86_64-pc-linux-gnu", "-Wl,-rpath,/usr/lib/llvm-19/lib")...)
}

func TestOffloadingToTheHostsOwnDevices(t *testing.T) {
	for _, how := range []string{"WEFT_OMPT_EMI=1", "WEFT_OMPT_EMI=0", "WEFT_OMPT_EMI=1 --no-swap"} {
		t.Run(how, func(t *testing.T) {
			words := strings.Fields(how)
			s := newShell(t, words[0])
			program := s.offloading("offload.c")
			require.Equal(t, outcome{stdout: "2\n"}, s.record(append(words[1:], program)...))

			var ops []string
			events := s.dump()
			for _, e := range events {
				if e.Kind == "data_op" && strings.HasSuffix(e.Type, "_begin") {
					ops = append(ops, e.Type+" "+string(e.Attrs["bytes"]))
				} else if e.Kind == "data_op" {
					assert.Equal(t, words[0] == "WEFT_OMPT_EMI=0", e.Inferred, "the older callbacks have no duration")
				}
			}
			size := map[string]string{"WEFT_OMPT_EMI=1": "4000", "WEFT_OMPT_EMI=0": "0"}[words[0]] // those give no address
			round := []string{"mem_alloc_begin 4000", "transfer_begin 4000", "transfer_begin 4000", "mem_release_begin " + size}
			assert.Equal(t, round, ops[:4])
			assert.Equal(t, round, ops[4:8])
			assert.Equal(t, "mem_alloc_begin 123", ops[8])
			assert.Len(t, ops, 10)

			r := s.wholeReport()
			assert.Equal(t, []int{4, 2}, []int{r.count("target"), r.count("submit")})
			// clang's own line table misplaces the calls that launch kernels.
			assert.Equal(t, 1, counts(r, "target", line)[s.lineOf("offload.c", "enter")])
			moved := 0
			for _, row := range r.rows("data_op") {
				moved += int(row.Bytes)
			}
			assert.Equal(t, 16000, moved)
			assert.Equal(t, find(events, "target", "region_begin").ID, find(events, "submit", "region_begin").Parent)
			assert.JSONEq(t, `{"device": 0, "text": "generic-64bit", "traced": false}`, attrs(find(events, "device_initialize", "signal")))
			assert.Equal(t, "device 0", find(events, "device_load", "signal").Name)
			assert.Equal(t, "device 0", find(events, "device_finalize", "signal").Name)
		})
	}
}

func TestADevicesOwnTraceIsPutOnTheHostsClock(t *testing.T) {
	s := newShell(t)
	require.Equal(t, outcome{}, s.record(s.compile(native.Clang, "fake_device.c", "-fno-openmp", "-O0")))
	s.assertCounts(map[string]int{
		"kernel": 1, "device_op": 1, "device_target signal": 1, "map signal": 1, "device_unload signal": 1,
		"buffer_request signal": 1, "buffer_complete signal": 2, "buffer_free signal": 1,
	})
	r, events := s.wholeReport(), s.dump()
	assert.InDelta(t, 30*time.Millisecond, r.rows("kernel")[0].Total, 1000)
	assert.Equal(t, uint64(4096), r.rows("device_op")[0].Bytes)

	kernel, submit := find(events, "kernel", "task_begin"), find(events, "submit", "region_begin")
	assert.Equal(t, []int{submit.ID, s.lineOf("fake_device.c", "offload"), 3_000_000}, []int{kernel.Parent, kernel.Line, kernel.Track})
	assert.Equal(t, "4", string(kernel.Attrs["granted"]))
	assert.Equal(t, 3_000_001, find(events, "device_op", "transfer_begin").Track, "what overlaps gets a lane of its own")
	// It ran 11 ms after its submission, and was reported 250 ms after.
	assert.Greater(t, kernel.Time, submit.Time+int64(10*time.Millisecond))
	assert.Less(t, kernel.Time, find(events, "buffer_complete", "signal").Time-int64(100*time.Millisecond))
	assert.False(t, find(events, "device_target", "signal").Inferred)
}

func TestROCmsDeviceTraces(t *testing.T) {
	s := newShell(t)
	runtime := s.compile(native.Clang, "fake_device.c", "-fno-openmp", "-O0")
	for _, how := range []string{"rocm exit", "rocm unload", "rocm pause", "old-rocm exit", "old-rocm fork"} {
		require.Equal(t, outcome{}, s.record(append([]string{runtime}, strings.Fields(how)...)...), how)
		events := s.dump()
		lasted := func(kind, typ string) int64 {
			return find(events, kind, typ+"_end").Time - find(events, kind, typ+"_begin").Time
		}
		require.Len(t, begins(events, "kernel"), 1, how)
		assert.InDelta(t, 30*time.Millisecond, lasted("kernel", "task"), 1000, how)
		assert.InDelta(t, 1300, lasted("device_op", "transfer"), 1, how)

		untimed := find(events, "device_target", "signal")
		assert.Equal(t, find(events, "target", "region_end").Time, untimed.Time, how)
		assert.True(t, untimed.Inferred, how)
		assert.NotContains(t, strings.Join(s.report().Notes, "\n"), "never delivered", how)
	}

	require.Zero(t, s.record(runtime, "old-rocm", "unload").status)
	assert.Contains(t, strings.Join(s.report().Notes, "\n"), "a device of fake_device never delivered its last records")
}

func TestLibompsOwnRegionsAreNotThePrograms(t *testing.T) {
	s := newShell(t, "KMP_TEAMS_THREAD_LIMIT=4")
	require.Equal(t, outcome{}, s.record(s.offloading("hidden.c", "-O0")))
	r, teams, parallel := s.wholeReport(), s.lineOf("hidden.c", "teams"), s.lineOf("hidden.c", "parallel")
	assert.Equal(t, map[int]int{teams: 1}, counts(r, "teams", line))
	assert.Equal(t, map[int]int{parallel: 2}, counts(r, "parallel", line))
	assert.Equal(t, map[int]int{teams: 2, parallel: 4}, counts(r, "implicit_task", line))
	s.assertCounts(map[string]int{"target": 4, "task": 4, "masked": 0})
	for _, row := range r.rows("idle") {
		if row.Name == "helper for target nowait" {
			assert.Equal(t, []int{8, 0}, []int{int(row.Count), int(row.Self)})
		}
	}
	assert.Contains(t, counts(r, "idle", name), "helper for target nowait")
	initial := slices.DeleteFunc(r.Threads, func(thread model.Thread) bool { return !strings.HasPrefix(thread.Name, "initial") })
	require.Len(t, initial, 2)
	assert.Greater(t, initial[1].Idle, 300*time.Millisecond, "the thread that starts the helpers sleeps")
}
