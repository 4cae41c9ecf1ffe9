package capture

import (
	"os/exec"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyTheRecorderInheritsItsTimerSlack(t *testing.T) {
	runtime.LockOSThread() // and the thread ends with the test
	setTimerSlack(70_000)
	var slack []byte
	start := func() (err error) {
		slack, err = exec.Command("cat", "/proc/self/timerslack_ns").Output()
		return err
	}
	require.NoError(t, withTimerSlack(start))
	assert.Equal(t, "1000000\n", string(slack))
	require.NoError(t, start())
	assert.Equal(t, "70000\n", string(slack))
}
