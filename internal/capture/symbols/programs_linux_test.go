package symbols

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

// program is a C file of testdata that has run on testdata/runtime.c.
type program struct {
	path    string
	offsets []uint64 // that the runtime was called from, in order
}

func runProgram(t *testing.T, source string, flags ...string) program {
	runtime := native.Build(t, "gcc", "runtime.so", "-O2", "-shared", "-fPIC", "testdata/runtime.c", "-ldl")
	path := native.Build(t, "gcc", "program", slices.Concat([]string{"-g", "-fopenmp", "testdata/" + source, runtime}, flags)...)
	output, err := exec.Command(path).Output()
	require.NoError(t, err)
	p := program{path: path}
	for word := range strings.FieldsSeq(string(output)) {
		offset, err := strconv.ParseUint(word, 10, 64)
		require.NoError(t, err)
		p.offsets = append(p.offsets, offset)
	}
	return p
}

// describe returns the place of each call, without its module and offset.
func (p program) describe(t *testing.T, method func(*Resolver, *Module, uint64) Place) []Place {
	var r Resolver
	defer r.Close()
	var places []Place
	for _, offset := range p.offsets {
		place := method(&r, &Module{path: p.path}, offset)
		require.Equal(t, p.path, place.Module)
		places = append(places, Place{Function: place.Function, File: place.File, Line: place.Line})
	}
	return places
}

// at returns the place of the line of a file in testdata that ends in the given comment.
func at(t *testing.T, function, source, comment string) Place {
	path, err := filepath.Abs("testdata/" + source)
	require.NoError(t, err)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	i := slices.IndexFunc(strings.Split(string(text), "\n"), func(line string) bool { return strings.HasSuffix(line, "// "+comment) })
	require.GreaterOrEqual(t, i, 0, comment)
	return Place{Function: function, File: path, Line: i + 1}
}
