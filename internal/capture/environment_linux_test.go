package capture

import (
	"fmt"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func folderOf(t *testing.T, script string, env ...string) string {
	cmd := exec.Command("/bin/sh", "-c", script, script)
	cmd.Env = env
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // it was killed
	})
	return fmt.Sprint("/proc/", cmd.Process.Pid)
}

func TestAProcessIsFoundWhileItStartsAProgram(t *testing.T) {
	folder, search := folderOf(t, `exec /bin/sh -c "$0" "$0"`, "WANTED=1"), newSearch("WANTED=1")
	for look := range 20_000 {
		require.True(t, search.mayFindIn(folder), "at look %d", look)
	}
}

func TestOtherProcessesAreNotFound(t *testing.T) {
	search := newSearch("WANTED=1")
	for _, folder := range []string{
		folderOf(t, "exec sleep 600", "WANTED=2"), folderOf(t, "exec env -i sleep 600", "WANTED=1"), folderOf(t, "exit", "WANTED=1"),
	} {
		assert.Eventually(t, func() bool { return !search.mayFindIn(folder) }, time.Minute, time.Millisecond)
	}
}
