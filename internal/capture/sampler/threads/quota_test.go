package threads

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/format/sampled"
)

type files map[string]string

func (f files) writeTo(t *testing.T, root string) string {
	for name, text := range f {
		require.NoError(t, os.MkdirAll(filepath.Join(root, filepath.Dir(name)), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(text+"\n"), 0o666))
	}
	return root
}

const (
	membership = "proc/100/cgroup"
	mountinfo  = "proc/self/mountinfo"
	version2   = "30 25 0:26 / /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate"
)

func quotas(m *machine) (args [][]uint64) {
	for _, r := range m.of(pid, sampled.Quota) {
		args = append(args, r.Args)
	}
	return args
}

func TestTheTightestQuotaIsFound(t *testing.T) {
	for name, test := range map[string]struct {
		files files
		want  [][]uint64
	}{
		"version 2, in an ancestor": {files{
			membership: "0::/a/b/c", mountinfo: version2,
			"cg/a/b/c/cpu.max": "max 100000", "cg/a/b/cpu.max": "20000 10000", "cg/a/cpu.max": "150000 100000",
		}, [][]uint64{{150e6, 100e6, 0}}},
		"in a namespace": {files{membership: "0::/", mountinfo: version2, "cg/cpu.max": "50000 100000"}, [][]uint64{{50e6, 100e6, 0}}},
		"version 1 beside 2, in a container": {files{
			membership: "5:cpuset:/x\n4:cpu,cpuacct:/docker/1:2/job\n0::/",
			mountinfo: version2 + "\n31 25 0:27 / /set rw - cgroup cgroup rw,cpuset\n" +
				`32 25 0:28 /docker/1:2 /c\040pu rw - cgroup cgroup rw,cpu,cpuacct`,
			"cg/cpu.max":                "1000 100000",
			"c pu/job/cpu.cfs_quota_us": "-1", "c pu/job/cpu.cfs_period_us": "100000",
			"c pu/cpu.cfs_quota_us": "25000", "c pu/cpu.cfs_period_us": "50000",
		}, [][]uint64{{25e6, 50e6, 0}}},
		"none":                  {files{membership: "0::/a", mountinfo: version2, "cg/a/cpu.max": "max 100000"}, nil},
		"outside the namespace": {files{membership: "0::/../b", mountinfo: version2, "cg/cpu.max": "50000 100000"}, nil},
		"beside the mount": {files{
			membership: "0::/ab", mountinfo: "30 25 0:26 /a /cg rw - cgroup2 cgroup2 rw", "cg/cpu.max": "50000 100000",
		}, nil},
		"nonsense": {files{membership: "0::/\n:\nx", mountinfo: version2 + "\n - cgroup\n", "cg/cpu.max": "50000 0"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			for _, isSampled := range []bool{true, false} {
				m := newMachine(t, isSampled, test.files.writeTo(t, t.TempDir()))
				m.pass(500 * millisecond)
				assert.Equal(t, test.want, quotas(m))
			}
		})
	}
}

func TestThrottledTimeIsToldOnceAndTheQuotaAgain(t *testing.T) {
	for stat, unit := range map[string]int64{"nr_throttled 3\nthrottled_usec %d": microsecond, "throttled_time %d\nnr_bursts 0": 1} {
		root := files{membership: "0::/a/b", mountinfo: version2, "cg/a/cpu.max": "50000 100000"}.writeTo(t, t.TempDir())
		throttle := func(ms int64) { files{"cg/a/cpu.stat": fmt.Sprintf(stat, ms*millisecond/unit)}.writeTo(t, root) }
		throttle(9000) // before the program
		m := newMachine(t, true, root)
		m.pass(200 * millisecond)
		throttle(9040)
		m.pass(1500 * millisecond)
		throttle(9045)
		m.exit(pid)
		assert.Equal(t, [][]uint64{{50e6, 100e6, 0}, {50e6, 100e6, 40e6}, {50e6, 100e6, 0}, {50e6, 100e6, 5e6}}, quotas(m))
		assert.Equal(t, sampled.ThreadEnd, m.records[len(m.records)-1].Kind)
	}
}

func TestAQuotaThatComesOrGoesLaterIsSeen(t *testing.T) {
	root := files{membership: "0::/", mountinfo: version2, "cg/job/cpu.max": "50000 100000"}.writeTo(t, t.TempDir())
	m := newMachine(t, true, root)
	m.pass(20 * millisecond)
	files{membership: "0::/job"}.writeTo(t, root)
	m.pass(100 * millisecond)
	files{"cg/job/cpu.max": "max 100000"}.writeTo(t, root)
	m.pass(5 * second)
	assert.Equal(t, [][]uint64{{50e6, 100e6, 0}, {0, 0, 0}}, quotas(m))
}
