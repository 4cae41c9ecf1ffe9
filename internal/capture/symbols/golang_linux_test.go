package symbols

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

func TestGoFramesAreThoseOfItsRuntime(t *testing.T) {
	for name, flags := range map[string][]string{
		"plain":                nil,
		"position-independent": {"-buildmode=pie"},
		"linked by gcc":        {"-ldflags=-linkmode=external"},
	} {
		t.Run(name, func(t *testing.T) {
			if flags != nil {
				native.Slow(t)
			}
			program := filepath.Join(t.TempDir(), "gopher")
			output, err := exec.Command("go", append(append([]string{"build", "-o", program}, flags...), "./testdata/gopher")...).CombinedOutput()
			require.NoError(t, err, "%s", output)
			output, err = exec.Command(program, fmt.Sprint(symbolOf(t, program, "main.main").Value)).Output()
			require.NoError(t, err)
			stripped := copyOf(t, program)
			objcopy(t, "--strip-all", stripped)

			var depths []int
			for line := range strings.Lines(string(output)) {
				address, want := parseFrames(t, line)
				assert.Equal(t, want, framesAt(program, address))
				assert.Equal(t, want, framesAt(stripped, address))
				depths = append(depths, len(want))
			}
			assert.Equal(t, []int{1, 2, 3, 4}, depths)
		})
	}
}

func parseFrames(t *testing.T, line string) (address uint64, frames []Frame) {
	words := strings.Split(strings.TrimSpace(line), "\t")
	address, err := strconv.ParseUint(words[0], 10, 64)
	require.NoError(t, err)
	for words = words[1:]; len(words) > 0; words = words[3:] {
		number, err := strconv.Atoi(words[2])
		require.NoError(t, err)
		frames = append(frames, Frame{words[0], words[1], number})
	}
	return address, frames
}
