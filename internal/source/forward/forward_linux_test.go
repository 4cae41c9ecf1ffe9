package forward

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/capture/probe"
	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/internal/source/adapter"
)

func TestItBuildsAndLaunchesWithNoRuntimesAdapter(t *testing.T) {
	native.Require(t, "cc")
	require.Empty(t, adapter.Runtimes())
	t.Setenv("WEFT_CFLAGS", "-O0 -Wl,--no-undefined")
	launch := &adapter.Launch{Program: "job.sh", Probes: t.TempDir()}
	require.NoError(t, probe.Build(launch.Probes, adapter.NativeParts()))

	require.NoError(t, prepare(launch))
	assert.FileExists(t, launch.Getenv(probeVariable))
	assert.FileExists(t, launch.Getenv(dispatcherVariable))

	written, err := os.ReadFile(filepath.Join(launch.Probes, "weft.h"))
	require.NoError(t, err)
	header, err := os.ReadFile("../../../include/weft.h")
	require.NoError(t, err)
	assert.Equal(t, header, written)
}
