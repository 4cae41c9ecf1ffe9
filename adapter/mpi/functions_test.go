package mpi

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

func TestFunctionsAreThoseThatACompilerFinds(t *testing.T) {
	native.Require(t, "gcc")
	preprocess := exec.Command("gcc", "-E", "-P", "-")
	preprocess.Stdin = strings.NewReader(entriesHeader + "#define NAME(name, ...) MPI_##name\nMPI_ENTRIES(NAME)\n")
	names, err := preprocess.Output()
	require.NoError(t, err)
	assert.Equal(t, strings.Fields(string(names)), functions())
	assert.Contains(t, functions(), "MPI_File_iread_at_all_c")
}
