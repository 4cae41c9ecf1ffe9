//go:build linux

package probe

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

func TestOnlyProbesThatLoadAnywhereServeAnotherCompiler(t *testing.T) {
	native.Require(t, "gcc")
	for name, test := range map[string]struct {
		flags    string // which a wrapper adds, as mpicc does
		inCC     string
		isShared bool
	}{
		"a library that is not used": {flags: "-lgomp", isShared: true},
		"a library that is needed":   {flags: "-Wl,--no-as-needed -lgomp"},
		"a symbol of no library":     {flags: "-fsanitize-coverage=trace-pc"},
		"a flag in CC":               {inCC: " -march=native"},
	} {
		t.Run(name, func(t *testing.T) {
			wrapper := filepath.Join(t.TempDir(), "cc")
			require.NoError(t, os.WriteFile(wrapper, []byte(`exec gcc -Wl,--no-as-needed "$@" -O0 `+test.flags), 0o644))
			t.Setenv("WEFT_CACHE", t.TempDir())
			t.Setenv("CC", "sh "+wrapper+test.inCC)
			built, err := Cached(nil)
			require.NoError(t, err)

			require.NoError(t, os.Remove(wrapper))
			again, err := Cached(nil)
			require.NoError(t, err)
			assert.Equal(t, built, again)

			t.Setenv("CC", "no-such-cc")
			_, err = Cached(nil)
			assert.Equal(t, test.isShared, err == nil, "%v", err)
		})
	}
}
