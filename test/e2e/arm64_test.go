//go:build linux

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

// qemu-user runs arm64's instructions, layouts and system calls. It does not model weak
// memory order: on x86-64 the threads see each other's stores in the host's order.
func TestTheRingProtocolOnArm64(t *testing.T) {
	if runtime.GOARCH == "arm64" {
		t.Skip("every test runs on arm64 here")
	}
	const compiler, emulator = "aarch64-linux-gnu-gcc", "qemu-aarch64"
	s := newShell(t, "QEMU_LD_PREFIX=/usr/aarch64-linux-gnu", "WEFT_CLOCK=system") // the emulated counter is not the host's
	native.Require(t, compiler, emulator)
	goTool := func(args ...string) {
		cmd := exec.Command("go", args...)
		cmd.Env = append(os.Environ(), "GOARCH=arm64", "CGO_ENABLED=0")
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	goTool("test", "-count=1", "-vet=off", "-exec", emulator, "../../internal/capture/clock", "../../internal/capture/sched", "../../internal/capture/ring")
	goTool("build", "-o", s.dir, "./testdata/goprogram", "./testdata/faults/recorder")

	sources, err := filepath.Glob("../../internal/capture/probe/runtime/*.c")
	require.NoError(t, err)
	for _, name := range []string{"constants.c", "header.c", "write.c"} {
		sources = append(sources, "../../internal/source/forward/probe/"+name)
	}
	probe := native.Build(t, compiler, "libweft.so", append(sources,
		"-I../../internal/capture/probe/runtime", "-I../../include", "-O2", "-D_GNU_SOURCE", "-shared", "-fPIC", "-fvisibility=hidden")...)
	crowd := s.faulty(compiler, "crowd")

	for whose, recorder := range map[string][]string{
		"the host's":              {weftPath, "record", "-o", trace, "--buffer", "16KiB", "--exclude", "ompt,mpi"},
		"arm64's, by its counter": {emulator, "./recorder"},
	} {
		record := func(command ...string) outcome {
			return s.run(recorder[0], slices.Concat(recorder[1:], []string{"env", "WEFT_PROBE=" + probe, emulator}, command)...)
		}
		require.Equal(t, well, record(crowd, "at_once", "50"), whose)
		assert.Equal(t, map[int]int{200: 50}, spread(s.dump(), "work", byTrack), whose)
		require.Equal(t, well, record(crowd, "in_turn", "200"), whose)
		assert.Equal(t, map[string]int{"work": 200}, s.work(), whose)
		raised := s.raised(record(crowd, "handlers", "10000"))
		assert.Equal(t, raised, s.marks()+int(s.report().Lost), whose)

		require.Equal(t, outcome{status: 7}, record("./goprogram", "exit"), whose)
		assert.Equal(t, map[string]int{"outer": 1, "inner": 50_000}, s.work(), whose)
	}
}
