package selfexec

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var hoard []byte

func TestMain(m *testing.M) {
	switch os.Args[0] {
	case "hoards":
		hoard = make([]byte, 1<<47) // as much as there are addresses
	case "is killed":
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	case "ends well":
	default:
		m.Run()
	}
}

func TestWaitSaysWhyAPartFailed(t *testing.T) {
	run := func(name string) error {
		part := New(name)
		require.NoError(t, part.Start())
		return part.Wait()
	}
	assert.Regexp(t, `^fatal error: .*(memory|address space).*$`, run("hoards"))
	require.EqualError(t, run("is killed"), "signal: killed")
	assert.NoError(t, run("ends well"))
}
