//go:build linux

package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const mpiTestdata = "../../../adapter/mpi/testdata/" // from this package's own

func TestTheDeclaredABIsMatchTheRealHeaders(t *testing.T) {
	families := map[string]string{mpich.name: "0", openMPI.name: "1", standardMPI.name: "2"}
	forMPIs(t, everyMPI, func(s *mpiShell) {
		check := s.buildMPI(mpiTestdata+"abi_check.c", "-O0", "-D_GNU_SOURCE", "-Wno-deprecated-declarations", "-ldl")
		assert.Equal(s, outcome{stdout: "family " + families[s.mpi.name] + "\n"}, s.runRanks(1, check))

		out := s.run(s.buildMPI(mpiTestdata+"signatures.cpp", "-std=c++17", "-O0", "-DMPICH_SKIP_MPICXX"))
		require.Zero(s, out.status, out.stderr)
		absent := strings.Fields(out.stdout)
		if s.mpi.name == openMPI.name {
			assert.NotContains(s, absent, "Send")
		} else {
			assert.Empty(s, absent, "MPICH has all of MPI 5")
		}
	})
}
