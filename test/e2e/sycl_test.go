//go:build linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/report/model"
)

const syclSource = "sycl/mixed.cpp"

var syclBuild struct {
	sync.Once
	output []byte
	err    error
}

// newSYCLShell also returns the program, which runs on Intel's runtime for CPUs.
func newSYCLShell(t *testing.T) (s *shell, program string) {
	s = newShell(t, "LD_LIBRARY_PATH="+native.Intel(t, "lib"))
	program = filepath.Join(filepath.Dir(weftPath), "mixed")
	syclBuild.Do(func() {
		cmd := exec.Command(native.Intel(t, "bin/icpx"), "-fsycl", "-O1", "-g", "testdata/"+syclSource, "-o", program)
		syclBuild.output, syclBuild.err = cmd.CombinedOutput()
	})
	require.NoError(t, syclBuild.err, "%s", syclBuild.output)
	return s, program
}

func only(events []event, what string, kinds ...string) []event {
	return slices.DeleteFunc(slices.Clone(events), func(e event) bool {
		return e.Type != what || len(kinds) > 0 && !slices.Contains(kinds, e.Kind)
	})
}

const unnamedKernel = "everything(sycl::queue&)::{lambda(sycl::id<1>)#1}"

func TestSYCL(t *testing.T) {
	s, program := newSYCLShell(t)
	out := s.weft("run", "-o", trace, "--top", "0", "--", program)
	require.Zero(t, out.status, out.stderr)
	assert.Contains(t, out.stdout, "161\n")
	assert.Contains(t, out.stdout, "demo::Fill<int>")
	assert.NotContains(t, out.stderr, "weft:")
	at := func(comment string) int { return s.lineOf(syclSource, comment) }

	rows := s.wholeReport()
	assert.Zero(t, rows.truncated())
	assert.Equal(t, map[string]int{unnamedKernel: 1, "demo::Fill<int>": 1, "demo::Double": 1}, counts(rows, "kernel", name))
	assert.Equal(t, map[int]int{at("unnamed"): 1, at("fill"): 1, at("double"): 1}, counts(rows, "kernel", line))
	assert.Equal(t, 1, counts(rows, "wait", line)[at("wait")])
	assert.Equal(t, 1, rows.count("build"))
	leaks := slices.DeleteFunc(slices.Clone(rows.Findings), func(f model.Finding) bool { return f.Kind != "leak" })
	require.Len(t, leaks, 1)
	assert.Equal(t, uint64(8192), leaks[0].Bytes)
	assert.Positive(t, counts(rows, "wait", name)["implicit wait"])

	events := s.dump()
	assert.Equal(t, []string{
		`sycl transfer_begin transfer memcpy bytes=4096 src_space="USM host" dst_space="USM device"`,
		`sycl transfer_begin transfer copy usm bytes=2048 src_space="USM device" dst_space="USM host"`,
		`sycl transfer_begin transfer copy acc to ptr bytes=4096 src_space="Buffer" dst_space="USM host"`,
	}, outline(only(events, "transfer_begin"), "bytes", "src_space", "dst_space"))
	allocated, freed := only(events, "mem_alloc_end"), only(events, "mem_release_begin")
	require.Equal(t, []string{
		`sycl mem_alloc_end alloc everything space="USM device" bytes=4096`, `sycl mem_alloc_end alloc everything space="USM host" bytes=4096`,
		`sycl mem_alloc_end alloc everything space="USM shared" bytes=8192`, `sycl mem_alloc_end alloc buffer space="Buffer" bytes=4096`,
	}, outline(allocated, "space", "bytes"))
	assert.Equal(t, []int{at("device"), at("buffer")}, []int{allocated[0].Line, allocated[3].Line})
	require.Len(t, freed, 3)
	for i, block := range []int{3, 0, 1} {
		assert.Equal(t, allocated[block].Attrs, freed[i].Attrs)
	}
	assert.Equal(t, []string{`sycl diagnostics error everything text="NULL pointer argument in memory copy operation."`},
		outline(only(events, "diagnostics"), "text"))
	assert.Equal(t, []string{"sycl queue_create queue queue queue=1 in_order=false"}, outline(only(events, "queue_create"), "queue", "in_order"))

	nodes, submits, edges := map[int]event{}, map[int]event{}, map[[2]int]int{}
	for _, e := range events {
		switch {
		case e.Type == "node_create":
			nodes[e.ID] = e
		case e.Type == "edge_create":
			require.Contains(t, nodes, e.number("source"))
			require.Contains(t, nodes, e.number("target"))
			edges[[2]int{nodes[e.number("source")].Line, nodes[e.number("target")].Line}]++
		case e.Kind == "submit" && e.Type == "region_begin":
			submits[e.ID] = e
			assert.Equal(t, "true", string(e.Attrs["launch_only"]))
		case e.Type == "task_begin":
			assert.GreaterOrEqual(t, e.Track, 1_000_000)
			assert.Equal(t, []any{e.Name, e.Kind, 1}, []any{nodes[e.ID].Name, nodes[e.ID].Kind, e.number("queue")})
			assert.Equal(t, e.ID, submits[e.Parent].Parent)
			assert.GreaterOrEqual(t, e.Time, submits[e.Parent].Time)
		}
	}
	for _, pair := range []string{"upload unnamed", "unnamed download", "fill double", "double copy"} {
		source, target, _ := strings.Cut(pair, " ")
		assert.Equal(t, 1, edges[[2]int{at(source), at(target)}], pair)
	}
	assert.Equal(t, at("host task"), only(events, "node_create", "host_task")[0].Line)
	assert.Equal(t, 1024, only(events, "node_create", "kernel")[0].number("work_items"))
}

// The program's measure includes its submit and its wait, which a loaded machine can stretch.
// So one run of several must be within 5%, and none may be longer than it.
func TestAKernelsSpanIsItsTimeOnTheDevice(t *testing.T) {
	s, program := newSYCLShell(t)
	var ratios []float64
	for range 4 {
		out := s.record(program, "spin")
		require.Zero(t, out.status, out.stderr)
		own, err := strconv.ParseFloat(strings.Fields(out.stdout)[2], 64)
		require.NoError(t, err)
		events := s.dump()
		begins, ends := only(events, "task_begin", "kernel"), only(events, "task_end", "kernel")
		require.Len(t, ends, 3)
		ratio := float64(ends[2].Time-begins[2].Time) / own
		require.LessOrEqual(t, ratio, 1.01)
		if ratio >= 0.95 {
			return
		}
		ratios = append(ratios, ratio)
	}
	t.Errorf("the kernel's span was %v of the program's own measure", ratios)
}

func TestKernelsWithoutEventsAreTimed(t *testing.T) {
	s, program := newSYCLShell(t)
	require.Equal(t, outcome{stdout: "2000\n"}, s.record(program, "ticks", "2000"))
	rows := s.wholeReport()
	assert.Equal(t, map[string]int{"demo::Tick": 2000}, counts(rows, "kernel", name))
	assert.Zero(t, rows.truncated())
	assert.Equal(t, map[string]int{"queue.wait": 1}, counts(rows, "wait", name))
	assert.Len(t, only(s.dump(), "edge_create"), 1999, "the queue is in order")
}

func TestCommandsThatAHostTaskHoldsBackKeepTheirOrder(t *testing.T) {
	s, program := newSYCLShell(t)
	graph := func(flags ...string) (edges []string) {
		require.Equal(t, outcome{}, s.record(append(flags, program, "held")...))
		events, names := s.dump(), map[int]string{}
		for _, node := range only(events, "node_create") {
			names[node.ID] = node.Name
		}
		for _, edge := range only(events, "edge_create") {
			edges = append(edges, names[edge.number("source")]+" > "+names[edge.number("target")])
		}
		transfers := only(events, "transfer_begin")
		require.Len(t, transfers, 1)
		assert.Equal(t, []int{4, s.lineOf(syclSource, "held copy")}, []int{transfers[0].number("bytes"), transfers[0].Line})
		return edges
	}
	want := []string{"host task > demo::After", "demo::Before > demo::After", "demo::After > memcpy", "memcpy > memcpy"}
	assert.ElementsMatch(t, append(want, "demo::Before > host task"), graph())
	assert.ElementsMatch(t, append(want, "event > host task"), graph("--exclude", "sycl.device"))
}

func TestASubmitEndsWithItsException(t *testing.T) {
	s, program := newSYCLShell(t)
	require.Equal(t, outcome{}, s.record(program, "refuse"))
	var got []string
	for _, e := range s.dump() {
		if slices.Contains([]string{"submit", "error", "wait"}, e.Kind) {
			got = append(got, e.Type)
			assert.False(t, e.Truncated)
		}
	}
	assert.Equal(t, []string{"region_begin", "diagnostics", "region_end", "wait_begin", "wait_end"}, got)
}

func TestACopyToADeviceGlobalHasItsBytes(t *testing.T) {
	s, program := newSYCLShell(t)
	require.Equal(t, outcome{}, s.record(program, "global"))
	transfers := outline(only(s.dump(), "transfer_begin"), "bytes", "src_space", "dst_space")
	require.Len(t, transfers, 1)
	assert.Contains(t, transfers[0], `bytes=12 src_space="Host" dst_space="Device"`)
}

// The events of the Unified Runtime's tracing layer would more than double the growth.
func TestDeviceTimingDoesNotMakeTheProgramGrow(t *testing.T) {
	s, program := newSYCLShell(t)
	pages := func(flags ...string) float64 {
		out := s.record(append(flags, "--buffer", "64KiB", program, "grow")...)
		n, err := strconv.ParseFloat(strings.TrimSpace(out.stdout), 64)
		require.NoError(t, err, out.stderr)
		return n
	}
	assert.Less(t, pages(), 1.5*pages("--exclude", "sycl.device"))
}

func TestAKernelThatWasNeverAwaitedIsMarked(t *testing.T) {
	s, program := newSYCLShell(t)
	require.Equal(t, 128+int(syscall.SIGKILL), s.record(program, "die").status)
	rows := s.wholeReport()
	assert.Equal(t, map[string]int{"demo::Last 1": 1}, counts(rows, "kernel", func(r model.Span) string { return fmt.Sprint(r.Name, " ", r.Truncated) }))
	assert.Contains(t, strings.Join(rows.Notes, ""), "no device time")
}

func TestChoosingWhatOfSYCLIsRecorded(t *testing.T) {
	s, program := newSYCLShell(t)
	assert.Contains(t, s.record("--exclude", "sycl.devise", program).stderr, `sycl has no group "devise"`)
	require.Zero(t, s.record("--exclude", "sycl.device", program).status)
	events := s.dump()
	assert.Empty(t, only(events, "task_begin"))
	assert.Len(t, only(events, "node_create", "kernel"), 3)
	assert.Equal(t, []string{`sycl transfer_begin transfer memcpy bytes=4096 src_space="USM host" dst_space="USM" launch_only=true`},
		outline(only(events, "transfer_begin"), "bytes", "src_space", "dst_space", "launch_only"))
	rules := "- {name: by stream, never: [{stream: ur.call, name: urQueueFlush}]}\n- {name: by kind, never: [{kind: call, name: urQueueFlush}]}\n"
	require.NoError(t, os.WriteFile(s.path("rules.yaml"), []byte(rules), 0o644))
	assert.Contains(t, s.weft("check", "rules.yaml", trace).stdout, "0 ok, 0 failed, 2 unknown")

	require.Zero(t, s.record("--ur-calls", program, "ticks", "10").status)
	rows := s.wholeReport()
	assert.Equal(t, 10, rows.count("kernel"))
	assert.Equal(t, 10, counts(rows, "call", name)["urEnqueueKernelLaunch"])
	assert.Zero(t, counts(rows, "call", name)["urEventGetProfilingInfo"], "weft's own calls are left out")
	assert.Contains(t, s.weft("check", "rules.yaml", trace).stdout, "2 ok, 0 failed, 0 unknown")

	require.Zero(t, s.record("--only", "ur.call", program, "ticks", "10").status)
	rows = s.wholeReport()
	assert.Len(t, rows.rows("call"), len(rows.Spans))
	assert.Equal(t, 10, counts(rows, "call", name)["urEnqueueKernelLaunch"])
}

func TestNativeSubscribersHearTheSameUnderBothDispatchers(t *testing.T) {
	s, program := newSYCLShell(t)
	intels := native.Intel(t, "lib/libxptifw.so")
	buildPrinter := func(dispatcher string) string {
		return native.Build(t, "g++", "printer.so", "-std=c++17", "-shared", "-fPIC", "-isystem", native.Intel(t, "include"),
			"testdata/sycl/printer.cpp", dispatcher, "-Wl,-rpath,"+filepath.Dir(dispatcher))
	}
	printer := buildPrinter(intels)
	require.Zero(t, s.weft("probes", "made").status)
	plain := s.env
	heard := func(dispatcher string, recorded bool) []string {
		s.env = slices.Concat(plain, []string{"XPTI_SUBSCRIBERS=" + printer, "XPTI_FRAMEWORK_DISPATCHER=" + dispatcher})
		var out outcome
		if recorded {
			out = s.record(program)
			assert.Equal(t, 3, s.wholeReport().count("kernel"))
		} else {
			out = s.run(program)
		}
		require.Zero(t, out.status, out.stderr)
		// The runtime gives a node's edges in the order of their addresses.
		lines, start := strings.Split(out.stdout, "\n"), 0
		for i, text := range lines {
			if !strings.Contains(text, " type 6 ") {
				slices.Sort(lines[start:i])
				start = i + 1
			}
		}
		return lines
	}
	want := heard(intels, false)
	require.Greater(t, len(want), 100)
	assert.Equal(t, want, heard(s.path("made/libxptifw.so"), false))
	assert.Equal(t, want, heard("", true))
	assert.Equal(t, want, heard(intels, true))

	intels2026 := native.Tool(t, dispatcher2026)
	printer = buildPrinter(intels2026)
	assert.Equal(t, want, heard(intels2026, true))
	assert.Equal(t, want, heard("", true))
}

func TestSYCLTraceRunsUnchanged(t *testing.T) {
	s, program := newSYCLShell(t)
	command := []string{native.Intel(t, "bin/sycl-trace"), "--ur.call", "--sycl", program, "ticks", "10"}
	tally := func(out outcome) map[string]int {
		require.Zero(t, out.status, out.stderr)
		sums := map[string]int{}
		for _, text := range []string{"urEnqueueKernelLaunch(", "urEventGetProfilingInfo(", "urEventRetain(", "Task begin", "queue_id : 1"} {
			sums[text] = strings.Count(out.stdout, text)
		}
		return sums
	}
	want := tally(s.run(command[0], command[1:]...))
	require.Equal(t, 10, want["urEnqueueKernelLaunch("])
	require.Equal(t, 10, want["Task begin"])
	assert.Equal(t, want, tally(s.record(command...)))
	assert.Equal(t, 10, s.wholeReport().count("kernel"))

	dispatcher := filepath.Join(s.builtProbes(), "libxptifw.so")
	s.env = append(s.env, "XPTI_FRAMEWORK_DISPATCHER="+dispatcher)
	assert.Equal(t, want, tally(s.run(command[0], command[1:]...)))
}
