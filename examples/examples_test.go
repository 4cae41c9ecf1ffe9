//go:build linux

package examples_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

const sum = "384306618446643200\n"

func run(env []string, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func record(t *testing.T, program string) string {
	command, err := recording.Start(exec.Command(program), recording.Options{Output: filepath.Join(t.TempDir(), "trace")})
	require.NoError(t, err)
	require.NoError(t, command.Wait(t.Context()))
	return command.Path()
}

func TestTheRecordedGraphIsTheOneThatRan(t *testing.T) {
	t.Setenv("WEFT_CACHE", t.TempDir())
	f := xpti.New()
	var graph uint64
	before, finished := make(map[uint64][]uint64), make(map[uint64]bool)
	instances, edges := make(map[string][]uint64), 0
	f.Subscribe(subscriber.Func(func(n stream.Notification) {
		assert.False(t, n.Inferred())
		switch n.Type() {
		case stream.GraphCreate:
			graph = n.ID()
		case stream.NodeCreate:
			instance, _ := n.Attrs().Get(stream.KeyInstance).Uint()
			instances[n.Name()] = append(instances[n.Name()], instance)
			assert.Equal(t, []any{graph, "job", "tasks"}, []any{n.Parent(), n.Kind().String(), n.Kind().Vendor().Name()})
		case stream.EdgeCreate:
			source, _ := n.Attrs().Get(stream.KeySource).Uint()
			target, _ := n.Attrs().Get(stream.KeyTarget).Uint()
			before[target] = append(before[target], source)
		case stream.TaskBegin:
			for _, source := range before[n.ID()] {
				assert.True(t, finished[source], "order holds across goroutines")
				edges++
			}
		case stream.TaskEnd:
			finished[n.ID()] = true
		}
	}), subscriber.Options{})
	summary, err := recording.Replay(f, record(t, native.BuildGo(t, "tasks", "./tasks")))
	require.NoError(t, err)
	assert.True(t, summary.Complete)
	assert.Equal(t, []int{64, 63, 126, 127}, []int{len(instances["leaf"]), len(instances["merge"]), edges, len(finished)})
	assert.Equal(t, []uint64{1, 2, 3}, instances["leaf"][:3])
}

func TestOneProfilerRunsInAllThreePlaces(t *testing.T) {
	t.Setenv("WEFT_CACHE", t.TempDir())
	tasks, profile := native.BuildGo(t, "tasks", "./tasks"), native.BuildGo(t, "profile", "./profile")
	const rows = `"barrier join": 1 in .*\n"job leaf": 64 in .*\n"job merge": 63 in `

	inProcess, err := run([]string{"WEFT_SUBSCRIBERS=profiler"}, tasks)
	require.NoError(t, err)
	assert.Regexp(t, sum+rows, inProcess)

	onFile, err := run(nil, profile, record(t, tasks))
	require.NoError(t, err)
	assert.Regexp(t, rows, onFile)

	stencil := native.Build(t, "gcc", "stencil", "-O2", "-g", "-fopenmp", "stencil/stencil.c", "-lm")
	live, err := run([]string{"OMP_NUM_THREADS=2", "OMP_WAIT_POLICY=passive"}, profile, "--", stencil)
	require.NoError(t, err)
	assert.Regexp(t, `(?s)^checksum .*"implicit_task heat": 400 in .*"parallel heat": 200 in `, live)
}

func TestTheProfilerCountsRecursionOnce(t *testing.T) {
	// These 24 tasks ran in 30 parts, one of them inside another task.
	output, err := run(nil, native.BuildGo(t, "profile", "./profile"), "../test/e2e/testdata/released/v1.0.0/ompt.weft")
	require.NoError(t, err)
	assert.Contains(t, output, `"task tasks": 30 in 8.847µs`)
}

func TestPlugins(t *testing.T) {
	native.Slow(t)
	native.Require(t, "gcc")
	tasks := native.BuildGo(t, "tasks", "./tasks")
	counter := native.BuildGo(t, "counter.so", "-buildmode=plugin", "./counter")
	output, err := run([]string{"WEFT_PLUGINS=" + counter, "WEFT_SUBSCRIBERS=counter=tasks"}, tasks)
	require.NoError(t, err, output)
	assert.Equal(t, sum+"127 nodes, 126 edges\n", output)

	otherFlags := native.BuildGo(t, "other.so", "-buildmode=plugin", "-gcflags=github.com/weft/weft/subscriber=-l", "./counter")
	for _, test := range []struct{ plugin, subscribers, want string }{
		{otherFlags, "", "different version of package .*weft/subscriber; build it .* the same Go, flags and module versions"},
		{native.BuildGo(t, "wrong.so", "-buildmode=plugin", "./testdata/wrong"), "", `must export func New\(string\) .* its New is func\(\) int`},
		{"examples_test.go", "", "invalid ELF header; build it with -buildmode=plugin"},
		{"absent.so", "", "absent.so: no such file"},
		{counter, "counter", `subscriber "counter": name a stream`},
		{counter, "countr", `no subscriber is called "countr"; this program has \["counter" "profiler"\]`},
	} {
		output, err := run([]string{"WEFT_PLUGINS=" + test.plugin, "WEFT_SUBSCRIBERS=" + test.subscribers}, tasks)
		require.Error(t, err)
		assert.Regexp(t, test.want, output)
	}
}
