// Package refusal says why the kernel will not sample, and how to allow it.
package refusal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// Note is the one note of a recording that has no samples. For buffers that
// could not be mapped, err must hold an [os.SyscallError] of "mmap".
func Note(err error) string {
	return "call stacks are not sampled: " + Explain(err) + ". All else is recorded, and --exclude sample drops this note"
}

// Explain gives the cause and its remedy.
func Explain(err error) string { return settings{os.DirFS("/proc")}.explain(err) }

// MaxRate returns the most samples a second that the kernel allows, if it says.
func MaxRate() (hz int, known bool) {
	return settings{os.DirFS("/proc")}.number("perf_event_max_sample_rate")
}

// MoreMemory is the remedy for buffers that are too small, or could not be had.
const MoreMemory = "raise `ulimit -l` or kernel.perf_event_mlock_kb"

// highestParanoia is the highest perf_event_paranoid at which users may sample their own programs.
const highestParanoia = 2

const (
	lowerParanoia = "`sudo sysctl kernel.perf_event_paranoid=2`"
	allowInDocker = "start the container with `--cap-add PERFMON`, or with a seccomp profile that allows that call"
)

type settings struct{ proc fs.FS }

func (s settings) number(name string) (n int, known bool) {
	text, err := fs.ReadFile(s.proc, "sys/kernel/"+name)
	if err != nil {
		return 0, false
	}
	n, err = strconv.Atoi(strings.TrimSpace(string(text)))
	return n, err == nil
}

func (s settings) explain(err error) string {
	cause, remedy := s.diagnose(err)
	return cause + "; " + remedy
}

func (s settings) diagnose(err error) (cause, remedy string) {
	errno, _ := errors.AsType[syscall.Errno](err)
	call, _ := errors.AsType[*os.SyscallError](err)
	lacksMemory := call != nil && call.Syscall == "mmap" && (errno == syscall.EPERM || errno == syscall.ENOMEM)
	paranoia, hasPerfEvents := s.number("perf_event_paranoid")
	tooParanoid := fmt.Sprintf("kernel.perf_event_paranoid is %d", paranoia)
	const filtered = "a seccomp filter, such as Docker's, forbids perf_event_open"
	isFiltered := errno == syscall.EPERM || errno == syscall.ENOSYS && hasPerfEvents

	switch {
	case lacksMemory:
		return "no locked memory is left for the kernel's buffers", MoreMemory
	case isFiltered && paranoia > highestParanoia:
		return filtered + ", and " + tooParanoid, "run " + lowerParanoia + " on the host and " + allowInDocker
	case isFiltered && hasPerfEvents:
		return filtered + ", though kernel.perf_event_paranoid allows it", allowInDocker
	case isFiltered:
		return filtered, allowInDocker
	case errno == syscall.EACCES && paranoia > highestParanoia:
		return tooParanoid, "run " + lowerParanoia
	case errno == syscall.EACCES:
		return "the kernel denies perf_event_open", "have SELinux or AppArmor allow it and keep kernel.perf_event_paranoid at 2 or less"
	case errno == syscall.ENOSYS:
		return "this kernel or sandbox has no perf_event_open", "use a kernel built with CONFIG_PERF_EVENTS"
	case errno == syscall.EMFILE || errno == syscall.ENFILE:
		return "no file descriptors are left, and each CPU needs its own", "raise `ulimit -n`"
	default:
		return err.Error(), "use Linux 4.17 or later"
	}
}
