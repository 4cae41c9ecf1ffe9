//go:build linux

package kokkos

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/internal/source/adapter"
)

func TestDeclarationsMatchTheRealHeader(t *testing.T) {
	native.RequireKokkos(t)
	native.Build(t, "gcc", "layouts.o", "-c", native.KokkosHeaders, "testdata/layouts.c")
}

func TestVariables(t *testing.T) {
	// Any Kokkos from 3.7 has this in a message of its own.
	source := filepath.Join(t.TempDir(), "new.c")
	require.NoError(t, os.WriteFile(source, []byte(`const char *text = "' and 'KOKKOS_TOOLS_LIBS="; int main(void) {}`), 0o644))
	current := native.Build(t, "gcc", "new", source)
	const weft = "/probes/libweft.so"
	for _, c := range []struct {
		program  string
		env      []string
		old, new string
		notes    int
	}{
		{"job.sh", nil, weft, weft, 0},
		{current, nil, "", weft, 0},
		{current, []string{newVariable + "=a.so;b.so"}, "", weft + ";a.so;b.so", 0},
		{current, []string{oldVariable + "="}, weft, weft, 0},
		{current, []string{oldVariable + "=a.so"}, weft + ";a.so", weft + ";a.so", 0},
		{"job.sh", []string{newVariable + "=/outer/libweft.so;a.so", oldVariable + "=/outer/libweft.so;a.so"}, weft + ";a.so", weft + ";a.so", 0},
		{"job.sh", []string{newVariable + "=a.so", oldVariable + "=b.so"}, weft + ";b.so", weft + ";b.so", 1},
	} {
		notes := 0
		l := &adapter.Launch{Program: c.program, Env: c.env, Probes: "/probes", Note: func(string) { notes++ }}
		require.NoError(t, prepare(l))
		assert.Equal(t, []string{c.old, c.new}, []string{l.Getenv(oldVariable), l.Getenv(newVariable)}, c)
		assert.Equal(t, c.notes, notes, c)
	}
}
