//go:build linux

package xptitest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/kokkos"
	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xptitest"
)

// record returns the trace of a program.
func record(t *testing.T, options recording.Options, program string, args ...string) string {
	options.Output = filepath.Join(t.TempDir(), "trace.weft")
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "OMP_WAIT_POLICY=passive")
	command, err := recording.Start(cmd, options)
	require.NoError(t, err)
	require.NoError(t, command.Wait(t.Context()))
	require.True(t, cmd.ProcessState.Success())
	return options.Output
}

func checkText(t *testing.T, rules, trace string) (*xptitest.Result, error) {
	path := filepath.Join(t.TempDir(), "rules.yaml")
	require.NoError(t, os.WriteFile(path, []byte(rules), 0o644))
	read, err := xptitest.ReadRules(path)
	if err != nil {
		return nil, err
	}
	return xptitest.Check(read, trace)
}

// assertCases takes a rule on each line, and after " => " how its outcome starts
// and, separated by " ... ", what else that says.
func assertCases(t *testing.T, trace, cases string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(cases)) {
		rule, want, found := strings.Cut(strings.TrimSpace(line), " => ")
		if rule == "" {
			continue
		}
		require.True(t, found, line)
		result, err := checkText(t, "- {"+rule+"}", trace)
		got := ""
		if err != nil {
			got = "error " + err.Error()
		} else {
			got = result.Outcomes[0].String()
		}
		parts := strings.Split(want, " ... ")
		assert.True(t, strings.HasPrefix(got, parts[0]), "%s\nwanted %s, and got\n%s", rule, parts[0], got)
		for _, part := range parts[1:] {
			assert.Contains(t, got, part, rule)
		}
	}
}

func TestKokkos(t *testing.T) {
	t.Parallel()
	program := native.BuildKokkos(t, "resize", "../examples/ctest/resize.cpp")
	trace := record(t, recording.Options{}, program)
	assertCases(t, trace, `
		exists: [{stream: kokkos, kind: deep_copy, attrs: {dst: field, bytes: 4096}}] => ok
		exists: [{stream: kokkos, kind: deep_copy, attrs: {dst: mirror, bytes: 4096}}] => FAIL ... attrs.dst is field, not mirror ... > 0. ... signal mark done
		exists: [{kind: deep_copy}, {kind: parallel_scan}] => FAIL ... no event matches {kind: parallel_scan}
		exists: {kind: [parallel_scan, parallel_for], name: "*ViewKopy*"} => FAIL ... name is Kokkos::ViewCopy-1D, not *ViewKopy*
		exists: {stream: ompt} => FAIL
		never: [{stream: kokkos, type: task_begin, name: "Kokkos::View::initialization*"}] => FAIL ... 3 events match ... [mirror]
		never: {type: task_begin, name: "*initialization*"}, inside: bare resize => ok
		never: {type: task_begin, name: "*initialization*"}, inside: "* resize" => FAIL ... in the scope that opens at
		never: {type: task_begin}, inside: bare resize, ignore: {name: "*ViewCopy*"} => ok
		never: {kind: deallocate}, between: [copy, done] => ok
		never: {kind: allocate}, between: [copy, done] => FAIL ... allocate field
		never: {kind: fence}, inside: bare resiz => UNKNOWN ... never opens ... name is "bare resize", not "bare resiz"
		never: {kind: fence}, between: [copy, don] => UNKNOWN ... no mark
		never: {kind: fence}, between: [done, copy] => UNKNOWN ... no mark ... none has opened
		never: {stream: ompt, kind: parallel} => UNKNOWN ... nothing of the stream ompt
		never: {kind: parallel} => UNKNOWN ... no stream that could give
		never: {stream: weft} => ok
		exists: {kind: deep_copy, attrs: {dst: null}} => FAIL
		never: {kind: deep_copy, attrs: {fill: true}} => ok
		never: {kind: deep_copy, attrs: {dst_device: 0}} => UNKNOWN ... has attrs.dst_device
		never: {kind: initialize, attrs: {version: ">1"}} => UNKNOWN ... with a value of that type
		never: {kind: tool_settings, attrs: {fenced: no}} => UNKNOWN ... with a value of that type
		never: {stream: kokkos, file: resize.cpp} => UNKNOWN ... has such a location
		never: {kind: allocate}, ignore: {stream: kokkos} => error ... does not subscribe to anything
		never: {kind: allocate, name: f*}, ignore: {name: f*} => error ... does not subscribe to anything
		never: {stream: yours} => error ... has nothing of the stream yours
		relaxed: true, sequence: [{never: {name: "*mirror*"}}, {kind: allocate}] => FAIL ... forbids

		count: {of: {kind: parallel_for}, exactly: 5} => ok
		count: {of: {kind: parallel_for}, at_most: 4} => FAIL ... 5 events match ... not at most 4; this one went over ... [field]
		count: {of: {kind: parallel_for}, at_least: 6} => FAIL ... not at least 6
		count: {of: {kind: allocate}, exactly: 1}, inside: "* resize" => ok
		bytes: {of: {kind: allocate}, at_least: 11KiB, at_most: 11264} => ok
		bytes: {of: {kind: allocate}, at_most: 10KiB} => FAIL ... have 11264 bytes
		bytes: {of: {kind: parallel_for}, at_most: 1} => UNKNOWN ... does not say how many bytes
		exists: {attrs: {bytes: {at_least: 2000, at_most: 3000}}} => ok
		exists: {attrs: {bytes: {at_least: 5000}}} => FAIL ... not at least 5000

		exists: {kind: parallel_for, parent: null, line: 0, inferred: false, attrs: {device_id: 0, fenced: null}} => ok
		exists: {kind: initialize, attrs: {version: 0}} => FAIL ... attrs.version is 20210225, not 0
		exists: {kind: initialize, attrs: {position: null}} => FAIL ... attrs.position is 0, not absent

		between: [copy, done], sequence: [{kind: allocate}, {kind: parallel_for}, {kind: deep_copy}] => ok
		between: [copy, done], sequence: [{kind: allocate}, {kind: deep_copy, label: the copy}] => FAIL ... in place of step 2 ("the copy") ... kind is parallel_for, not deep_copy
		between: [copy, done], sequence: [{kind: allocate}, {kind: parallel_for}] => FAIL ... after the last step
		between: [copy, done], sequence: [{kind: allocate}, {kind: deep_copy}], relaxed: true => ok
		between: [copy, done], sequence: [{kind: deep_copy}, {kind: allocate}], relaxed: true => FAIL ... no event matches step 2
		between: [copy, done], sequence: [{kind: allocate}, suspend, {kind: deep_copy}] => ok
		between: [copy, done], sequence: [suspend, {kind: parallel_for}] => FAIL ... after the last step
		between: [copy, done], sequence: [{kind: parallel_for, only: true}] => ok
		between: [copy, done], sequence: [{kind: parallel_scan, only: true}] => FAIL
		between: [copy, done], set: [{kind: deep_copy}, {name: "*field*"}, {kind: allocate}] => ok
		between: [copy, done], set: [{name: "*field*", times: 2}, {kind: allocate}] => ok
		between: [copy, done], set: [{kind: deep_copy}, {kind: allocate}] => FAIL ... no step takes an event
		between: [copy, done], set: [{name: "*field*", times: 2}] => FAIL ... one event too many
		between: [copy, done], set: [{name: "*field*", times: 3}, {kind: allocate}] => FAIL ... once the other steps have theirs
		between: [copy, done], set: [{kind: deep_copy}, {kind: allocate}], relaxed: true => ok
		between: [copy, done], set: [{kind: deep_copy}, {never: {kind: allocate}}], relaxed: true => FAIL ... forbids

		sequence: [{type: transfer_begin}, {type: transfer_end}], listen: {all: false, kokkos.copies: true} => ok
		sequence: [{type: transfer_end}], listen: {all: false, kokkos.copies: true} => FAIL ... type is transfer_begin, not transfer_end
		sequence: [{kind: parallel_for, times: 5}], listen: {kokkos.kernels: true, kokkos.profiling: false, kokkos.infrastructure: false} => ok
		sequence: [{kind: parallel_for, times: 5}], listen: {kokkos.kernels: true, kokkos.profiling: false} => FAIL ... kind is initialize
		sequence: [{kind: parallel_for, times: 6}], listen: {kokkos/parallel_for: true, kokkos.kernels: false, all: false} => FAIL ... only 5 of 6
		sequence: [{kind: initialize}, {kind: tool_settings}, {kind: tool_interface}, {kind: argument}, {kind: finalize}], listen: {kokkos.profiling: false} => ok
		sequence: [{kind: finalize}, {kind: initialize}], relaxed: true => FAIL
		never: {kind: parallel_for}, listen: {kokkos.kernels: false} => error ... does not subscribe to anything

		relaxed: true, sequence: [{kind: allocate, times: 3}, {sync: copy}, {kind: deep_copy}, {sync: done}] => ok
		relaxed: true, sequence: [{kind: deep_copy}, {sync: copy}] => FAIL ... before the mark of step 2
		relaxed: true, sequence: [{kind: deep_copy}, {sync: never comes}] => FAIL ... did not come
		relaxed: true, set: [{kind: deallocate}, {kind: allocate}, {sync: copy}, {kind: deep_copy}] => ok
		relaxed: true, set: [{kind: deep_copy}, {sync: copy}] => FAIL ... before the mark of step 2
		relaxed: true, sequence: [{sync: copy}, {never: {kind: deallocate}}, {kind: deep_copy}] => ok
		relaxed: true, sequence: [{sync: copy}, {never: {kind: parallel_for}}, {kind: deep_copy}] => FAIL ... what step 2 {kind: parallel_for} forbids

		never: {stream: kokos} => error ... rules.yaml:1: there is no stream kokos; did you mean kokkos?
		never: {type: task_start} => error ... there is no type task_start; did you mean task_
		never: {stream: kokkos, kind: parallel} => error ... did you mean parallel_for?
		never: {kind: "parallax*"} => error ... there is no kind
		never: {attrs: {dts: field}} => error ... there is no attribute dts
		never: {kind: fence, type: task_begin} => error ... nothing can match ... wait_begin, wait_end
		never: {kind: fence}, listen: {kokkos.kernel: false} => error ... did you mean kokkos.kernels?
	`)
	assertCases(t, record(t, recording.Options{Exclude: []string{"kokkos.copies", "mydb"}}, program), `
		never: {kind: deep_copy} => UNKNOWN ... left out kokkos/deep_copy
		exists: {kind: deep_copy} => UNKNOWN ... left out kokkos/deep_copy
		never: {stream: kokkos, type: wait_begin} => ok
		never: {type: wait_begin} => UNKNOWN ... left out mydb
		never: {stream: mydb} => UNKNOWN ... left out mydb
		never: {kind: allocate} => FAIL
		between: [copy, done], sequence: [{stream: kokkos, kind: allocate}, {stream: kokkos, kind: parallel_for}] => UNKNOWN ... left out
		between: [copy, done], sequence: [{kind: allocate}, {kind: parallel_for}], listen: {all: false, kokkos: true, kokkos.copies: false} => ok
	`)

	whole, err := os.ReadFile(trace)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(trace, whole[:len(whole)-1], 0o644))
	assertCases(t, trace, `
		exists: {kind: deep_copy} => ok
		exists: {kind: fence} => UNKNOWN ... truncated or damaged
		never: {kind: fence} => UNKNOWN ... truncated or damaged
		never: {kind: deep_copy} => FAIL
		never: {kind: deep_copy}, between: [copy, done] => UNKNOWN
		sequence: [{kind: deep_copy}], listen: {all: false, kokkos.copies: true} => UNKNOWN
	`)

	run, copies := xptitest.Command(t, exec.Command(program)), xptitest.On(kokkos.Stream).Kind(kokkos.DeepCopy)
	run.Assert(xptitest.Bytes(copies, xptitest.Exactly(4096)).Between(xptitest.Mark("copy"), xptitest.Mark("done")))
	require.ErrorContains(t, run.Check(xptitest.Never(copies.With(stream.KeyDstLabel.String("f*")))), "FAIL    never (native_test.go:")
	var labels []string
	for _, n := range run.Events(xptitest.On(kokkos.Stream), xptitest.Toggles{"all": false, "kokkos.memory": true, "kokkos/deallocate": false}) {
		labels = append(labels, n.Name())
	}
	assert.Equal(t, []string{"mirror", "mirror", "mirror", "field"}, labels)
}

func TestOffloading(t *testing.T) {
	t.Parallel()
	native.RequireOffloading(t)
	const llvm = "/usr/lib/llvm-19"
	program := native.Build(t, llvm+"/bin/clang", "offload",
		"-g", "-fopenmp", "-fopenmp-targets=x86_64-pc-linux-gnu", "-Wl,-rpath,"+llvm+"/lib", "testdata/offload.c")
	assertCases(t, record(t, recording.Options{}, program), `
		between: [65, 66], sequence: [{kind: target}, {attrs: {op: alloc}}, {attrs: {op: transfer_to_device, bytes: 400}}, {kind: submit, attrs: {requested: 1}}, {attrs: {op: transfer_from_device}}, {attrs: {op: delete}}] => ok
		between: [65, 66], sequence: [{kind: target}, {attrs: {op: transfer_to_device}}] => FAIL ... attrs.op is alloc, not transfer_to_device ... at offload.c:
		between: [64, 65], bytes: {of: {type: transfer_begin}, exactly: 8000} => ok
		between: [64, 66], bytes: {of: {type: transfer_begin}, at_most: 8000} => FAIL ... have 8800 bytes
		between: [64, 67], never: {kind: lock} => UNKNOWN
		inside: {kind: target}, count: {of: {kind: data_op, attrs: {op: transfer_to_device}}, exactly: 1} => ok
		inside: {kind: target}, exists: {attrs: {bytes: 400}} => FAIL ... attrs.bytes is 4000, not 400

		relaxed: true, sequence: [{kind: target, group: a}, {kind: data_op, attrs: {bytes: 4000}, group: a}, {kind: submit, group: a}, {type: region_end, kind: target, group: a}] => ok
		relaxed: true, sequence: [{kind: target, group: a}, {kind: data_op, attrs: {bytes: 400}, group: a}] => FAIL ... not in the span of group a
		relaxed: true, sequence: [{kind: target}, {kind: data_op, attrs: {bytes: 400}}] => ok
		relaxed: true, set: [{kind: target, group: a}, {kind: target, group: b}, {attrs: {bytes: 400}, times: 4, group: b}, {attrs: {bytes: 4000}, group: a}] => ok
		relaxed: true, set: [{kind: target, group: a}, {kind: submit, times: 2, group: a}] => FAIL ... only 1 of 2
		relaxed: true, set: [{kind: submit}, {sync: 65}, {kind: submit}, {sync: 66}, {never: {kind: target}}] => ok
		relaxed: true, set: [{kind: submit, times: 2}, {sync: 65}] => FAIL ... only 1 of 2

		relaxed: true, sequence: [{kind: device_initialize, attrs: {device: 0}}, {kind: device_load}, {kind: control}, {kind: device_finalize, attrs: {device: 0}}, {type: thread_end}, {kind: shutdown}] => ok
		exists: {kind: device_initialize, attrs: {device: 0, text: CUDA}} => FAIL ... attrs.text is generic-64bit
	`)
}

// The host's devices trace nothing themselves, so this trace is of a fake runtime.
// Its records come 200 ms after their target region has ended.
func TestDeviceRecords(t *testing.T) {
	assertCases(t, "../adapter/ompt/testdata/fake_device.weft", `
		exists: {kind: kernel, attrs: {requested: 8, granted: 4}, duration: {at_least: 29ms, at_most: 31ms}} => ok
		exists: {kind: kernel, duration: {at_least: 31ms}} => FAIL ... duration is 30ms, not at least 31ms
		never: {kind: device_op, attrs: {bytes: 4096}, duration: {at_most: 9ms}} => ok
		never: {kind: device_op, duration: {at_most: 11ms}} => FAIL
		inside: {kind: target}, never: {kind: kernel} => FAIL
		inside: {kind: data_op}, never: {kind: kernel} => ok
		relaxed: true, set: [{kind: target, group: g}, {kind: kernel, group: g, duration: {at_least: 1ms}}, {kind: device_op, group: g}] => ok
		relaxed: true, set: [{kind: submit, group: g}, {kind: device_op, group: g}] => FAIL ... not in the span of group g
		sequence: [suspend, {kind: device_unload}, {kind: buffer_request}, {kind: buffer_complete}, {kind: kernel, duration: {at_least: 29ms}}, {kind: device_op}, {kind: device_target, attrs: {endpoint: end}}, {kind: buffer_complete, attrs: {bytes: 0}}, {kind: buffer_free}, suspend] => ok
		sequence: [suspend, {kind: buffer_complete}, {kind: kernel, duration: {at_most: 29ms}}, suspend] => FAIL ... duration is 30ms
	`)
}

func TestSizesAndTimesAreReadAsInFlags(t *testing.T) {
	assertCases(t, "../adapter/ompt/testdata/fake_device.weft", `
		exists: {kind: kernel, duration: {at_least: 29.9 ms, at_most: 00:00:00.031}} => ok
		exists: {kind: kernel, duration: {at_least: 30sec, at_most: 00:05:00}} => FAIL ... from 30s to 5m0s
		exists: {kind: kernel, duration: {at_least: 5min, at_most: 1d}} => FAIL ... from 5m0s to 24h0m0s
		exists: {kind: kernel, time_ns: {at_least: 1000, at_most: 1min}} => ok
		exists: {kind: kernel, time_ns: {at_least: 1.5 s}} => FAIL ... at least 1500000000
		exists: {kind: device_op, attrs: {bytes: 4.0 KiB}} => ok
		exists: {kind: device_op, attrs: {bytes: '4,096 bytes'}} => ok
		exists: {kind: device_op, attrs: {bytes: 0x1000}} => ok
	`)
}

func TestAKindMeansItsOwnStream(t *testing.T) {
	assertCases(t, "../adapter/kokkos/testdata/current.weft", `
		between: [start, {kind: fence}], sequence: [{kind: parallel_for, times: 3}] => UNKNOWN ... none has opened
		between: [start, {name: after the sweeps}], sequence: [{kind: parallel_for, times: 3}] => ok
		between: [start, {name: after the sweeps}], sequence: [{name: sweep, times: 3}] => FAIL ... ompt region_begin
	`)
}

func TestTasksAndLocks(t *testing.T) {
	t.Parallel()
	native.RequireOpenMP(t)
	program := native.Build(t, native.Clang, "tasks", "-g", "-fopenmp", "testdata/tasks.c")
	assertCases(t, record(t, recording.Options{}, program), `
		relaxed: true, sequence: [{kind: thread, attrs: {thread_type: initial}}, {kind: parallel, attrs: {requested: 2}}, {type: region_end, kind: parallel}, {type: thread_end, times: 2}] => ok
		set: [{kind: implicit_task, attrs: {index: 1}}, {kind: implicit_task, attrs: {index: 0, team_size: 2}}], listen: {all: false, ompt/implicit_task: true} => ok
		set: [{kind: implicit_task, attrs: {index: 0}, times: 2}], relaxed: true => FAIL ... attrs.index is 1, not 0
		count: [{of: {kind: loop, attrs: {count: 4}}, exactly: 2}, {of: {kind: dispatch}, exactly: 4}, {of: {type: node_create}, exactly: 3}] => ok
		count: {of: {kind: task, attrs: {status: complete}}, exactly: 3} => ok
		never: {kind: task, attrs: {status: complete}} => FAIL ... task_end
		exists: {kind: barrier, attrs: {sync: barrier_implicit_workshare}, file: tasks.c, line: 19} => ok
		exists: {kind: barrier, file: asks.c} => FAIL ... not asks.c
		count: {of: {type: edge_create}, exactly: 2} => ok
		never: {kind: dependence, attrs: {dependence: in}} => FAIL ... 2 events match ... at tasks.c:23
		relaxed: true, sequence: [{type: task_end, kind: task, line: 21}, {type: task_begin, kind: task, line: [23, 25], times: 2}] => ok
		relaxed: true, sequence: [{type: task_begin, kind: task, line: 23}, {type: task_end, kind: task, line: 21}] => FAIL

		per: thread, listen: {all: false, ompt/lock: true}, sequence: [{type: lock_begin}, {type: lock_end}, {type: lock_begin}, {type: lock_end}] => ok
		listen: {all: false, ompt/lock: true}, sequence: [{type: lock_begin}, {type: lock_end}, {type: lock_begin}, {type: lock_end}] => FAIL
		per: thread, count: {of: {kind: lock}, exactly: 2} => ok
		per: thread, exists: {kind: lock_init} => FAIL ... on track
		per: thread, inside: {kind: implicit_task}, count: {of: {kind: loop}, exactly: 1} => ok
		never: {kind: critical} => ok
		never: {kind: lock, file: other.c} => ok
		never: {kind: wait, name: main, line: 19, attrs: {mutex: lock}} => ok
		never: {kind: lock, module: tasks} => UNKNOWN
	`)
	assertCases(t, record(t, recording.Options{}, program, "pause"), `
		never: {kind: critical} => UNKNOWN ... paused
		exists: {kind: lock} => ok
		relaxed: true, set: [{never: {kind: lock}}] => FAIL
	`)
}
