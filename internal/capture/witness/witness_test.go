package witness

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Most packages wait for these. Once they are initialised, all that sort before the witness are too.
func TestTheWitnessWaitsForNoPackageThatMostOthersDo(t *testing.T) {
	output, err := exec.Command("go", "list", "-deps").Output()
	require.NoError(t, err)
	packages := strings.Fields(string(output))
	require.Contains(t, packages, "os/signal")
	for _, late := range []string{"strconv", "unicode"} {
		assert.NotContains(t, packages, late)
	}
}
