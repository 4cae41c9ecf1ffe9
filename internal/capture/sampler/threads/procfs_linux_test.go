package threads

import (
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

const stat = "7 (a) R (b\n) S 6 7 7 0 -1 4194560 120 5 3 0 40 2 0 0 20 0 9 0 5000 1 1 18446744073709551615 4096 8192 140000 0 0"

func TestStatIsParsedWhateverTheName(t *testing.T) {
	var r reading
	name, ok := parseStat([]byte(stat), &r)
	require.True(t, ok)
	assert.Equal(t, "a) R (b\n", string(name))
	assert.Equal(t, reading{
		counters: counters{running: 420e6, system: 20e6, minorFaults: 120, majorFaults: 3},
		started:  50010e6, parent: 6, threads: 9, program: program{4096, 8192, 140000},
	}, r)
	for end := range len(stat) - len("140000 0 0") {
		_, ok := parseStat([]byte(stat[:end]), &r)
		assert.False(t, ok, stat[:end])
	}
}

func TestAKernelWithoutSchedstatGivesTicks(t *testing.T) {
	root := files{"proc/7/task/7/stat": stat, "proc/7/task/7/schedstat": "0 0 0"}.writeTo(t, t.TempDir())
	f := newProcFS(root)
	_, ok := f.read(7, 7)
	assert.False(t, ok, "this /proc is not of our namespace")

	f.isForeign = false
	running, _ := f.glance(7, 7)
	assert.Equal(t, 420*millisecond, running)
	files{"proc/7/task/7/schedstat": "421000123 77 5"}.writeTo(t, root)
	r, _ := f.read(7, 7)
	assert.Equal(t, counters{421000123, 77, 20e6, 120, 3, 5}, r.counters)
}

func TestListsOfCPUs(t *testing.T) {
	for want, mask := range map[string][]uint64{"0": {1}, "0-3,8": {0x10f}, "1,3-4": {0x1a}, "63-64,127": {1 << 63, 1<<63 | 1}} {
		assert.Equal(t, want, string(appendCPUList(nil, mask)))
	}
	assert.Equal(t, 5, countCPUs("0-3,8\n"))
	assert.Zero(t, countCPUs(""))
}

func TestTheRealKernelIsRead(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	f, self, thread := newProcFS("/"), os.Getpid(), unix.Gettid()
	before, _ := readClock(unix.CLOCK_THREAD_CPUTIME_ID)
	r, ok := f.read(self, thread)
	after, _ := readClock(unix.CLOCK_THREAD_CPUTIME_ID)
	require.True(t, ok)
	assert.True(t, before <= r.running && r.running <= after)
	assert.True(t, r.isRunnable)
	assert.Less(t, f.bootTime()+r.started, f.now()+2*tick)
	status, err := os.ReadFile("/proc/thread-self/status")
	require.NoError(t, err)
	assert.Equal(t, string(regexp.MustCompile(`Cpus_allowed_list:\s*(.*)`).FindSubmatch(status)[1]), r.cpus)
	assert.GreaterOrEqual(t, f.onlineCPUs(), runtime.NumCPU())
	assert.Contains(t, f.threads(self), thread)
	total, _ := f.cpuTime(self)
	assert.GreaterOrEqual(t, total, r.running)
	assert.Zero(t, testing.AllocsPerRun(10, func() { f.read(self, thread) }))

	child := exec.Command("true")
	require.NoError(t, child.Start())
	id := child.Process.Pid
	assert.Equal(t, []int{id}, slices.Clone(f.children(self, thread)))
	assert.Equal(t, []int{id}, newProcFS("/").childrenByScan(self))
	require.NoError(t, child.Wait())
	_, exists := f.cpuTime(id)
	assert.False(t, exists)
	assert.Empty(t, f.allowedCPUs(id))
}

func BenchmarkRead(b *testing.B) {
	f, self := newProcFS("/"), os.Getpid()
	for b.Loop() {
		f.read(self, self)
	}
}
