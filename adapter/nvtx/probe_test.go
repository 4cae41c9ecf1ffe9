//go:build linux

package nvtx

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/internal/source/adapter"
)

func TestDeclarationsMatchTheRealHeader(t *testing.T) {
	native.Build(t, "gcc", "layouts.o", "-c", native.NVTXHeaders(t), "testdata/layouts.c")
}

func TestVariables(t *testing.T) {
	const weft, outer, users = "/probes/libweft.so", "/outer/libweft.so", "/tools/libinjection.so"
	for _, c := range []struct {
		given          string
		only, exclude  []string
		tool, excluded string
		notes          int
	}{
		{tool: weft, excluded: "0"},
		{exclude: []string{"nvtx.ranges"}, tool: weft, excluded: "1"},
		{only: []string{"nvtx.ranges"}, tool: weft, excluded: "2"},
		{only: []string{"nvtx.threads"}, tool: weft, excluded: "3"},
		{only: []string{"ompt"}},
		{given: outer, tool: weft, excluded: "0"},
		{given: outer, exclude: []string{"nvtx"}, tool: outer},
		{given: users, tool: users, notes: 1},
		{given: users, exclude: []string{"nvtx"}, tool: users},
	} {
		notes := 0
		l := &adapter.Launch{
			Program: "job.sh", Probes: "/probes", Only: c.only, Exclude: c.exclude, Note: func(string) { notes++ },
			Env: []string{injectionVariable + "=" + c.given, excludeVariable + "=1"},
		}
		require.NoError(t, prepare(l))
		assert.Equal(t, c.tool, l.Getenv(injectionVariable), c)
		assert.Equal(t, c.excluded, l.Getenv(excludeVariable), c)
		assert.Equal(t, c.notes, notes, c)
	}
}
