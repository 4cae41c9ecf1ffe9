package profilers

import (
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// onThreadThatEnds returns once that has. The first thread of a process cannot.
func onThreadThatEnds(t *testing.T, call func()) {
	called := make(chan int)
	var try func()
	try = func() {
		runtime.LockOSThread()
		if syscall.Gettid() == os.Getpid() {
			go try()
			return
		}
		call()
		called <- syscall.Gettid()
	}
	go try()
	thread := "/proc/self/task/" + strconv.Itoa(<-called)
	require.Eventually(t, func() bool {
		_, err := os.Stat(thread)
		return err != nil
	}, time.Minute, time.Millisecond)
}

func TestAProfilerOutlivesTheThreadThatAskedForIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "profiler")
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\ncat >/dev/null\nprintf ! >&3\n"), 0o700))
	var process *Process
	var err error
	onThreadThatEnds(t, func() { process, err = Program{"profiler", path}.Start(os.Stdout) })
	require.NoError(t, err)
	process.Read(Request{})
	require.NoError(t, process.Wait())
}
