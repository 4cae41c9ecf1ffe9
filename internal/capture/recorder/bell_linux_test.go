package recorder

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/capture/ring"
)

// ringer rings more often than the socket's queue has room for.
const ringer = `#include "recorder.h"
int main(void) {
    struct weft_settings settings;
    bool ok = weft_find_recorder(&settings);
    for (int i = 0; i < 600; i++)
        ok = ok && weft_ring_bell();
    return !ok;
}`

// A probe that cannot ring connects instead, so a bell that is broken shows only as time.
func TestANativeProbesBellEndsOneSleep(t *testing.T) {
	const runtime = "../probe/runtime"
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip("there is no C compiler")
	}
	program := filepath.Join(t.TempDir(), "ringer")
	require.NoError(t, os.WriteFile(program+".c", []byte(ringer), 0o600))
	output, err := exec.Command("cc", "-D_GNU_SOURCE", "-I", runtime, "-o", program, program+".c", runtime+"/recorder.c").CombinedOutput()
	require.NoError(t, err, string(output))

	s, err := Listen(ring.Settings{})
	require.NoError(t, err)
	t.Setenv(ring.Variable, s.settings.Format(s.name))
	require.NoError(t, exec.Command(program).Run())
	assert.False(t, pollNow(unix.PollFd{Fd: int32(s.listener), Events: unix.POLLIN}), "it made no connection")

	const long, short = time.Minute, 20 * time.Millisecond
	slept := func(longest time.Duration) time.Duration {
		start := time.Now()
		s.poll(longest)
		return time.Since(start)
	}
	assert.Less(t, slept(long), long/2)
	assert.GreaterOrEqual(t, slept(short), short)

	s.Close()
	assert.Error(t, exec.Command(program).Run(), "with no bell, the probe has to find out whether the recorder has gone")
}
