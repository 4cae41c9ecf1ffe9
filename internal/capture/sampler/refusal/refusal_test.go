package refusal

import (
	"fmt"
	"os"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
)

func TestEachCauseHasItsRemedy(t *testing.T) {
	open := func(errno syscall.Errno) error { return os.NewSyscallError("perf_event_open", errno) }
	for _, test := range []struct {
		err      error
		paranoia string
		want     string
	}{
		{open(syscall.EACCES), "4", "paranoid is 4; run `sudo sysctl kernel.perf_event_paranoid=2`"},
		{open(syscall.EACCES), "2", "SELinux"},
		{syscall.EPERM, "2", "Docker's, forbids perf_event_open, though .*paranoid allows it; start the container with `--cap-add PERFMON`"},
		{syscall.EPERM, "", "forbids perf_event_open; start the container"},
		{open(syscall.EPERM), "3", "paranoid is 3; run `sudo sysctl.* on the host and .*--cap-add PERFMON"},
		{open(syscall.ENOSYS), "2", "seccomp filter"},
		{open(syscall.ENOSYS), "", "CONFIG_PERF_EVENTS"},
		{fmt.Errorf("CPU 3: %w", os.NewSyscallError("mmap", syscall.EPERM)), "2", "locked memory.*`ulimit -l`"},
		{open(syscall.EMFILE), "2", "`ulimit -n`"},
		{open(syscall.EINVAL), "2", "perf_event_open: invalid argument; use Linux"},
	} {
		proc := fstest.MapFS{}
		if test.paranoia != "" {
			proc["sys/kernel/perf_event_paranoid"] = &fstest.MapFile{Data: []byte(test.paranoia + "\n")}
		}
		assert.Regexp(t, test.want, settings{proc}.explain(test.err))
	}
}
