//go:build amd64 || arm64

package goprobe

import (
	"crypto/rand"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/capture/ring"
)

func TestAWakeUsesTheBellIfTheRecorderHasOne(t *testing.T) {
	bind := func(kind int, name string) int {
		fd, err := syscall.Socket(syscall.AF_UNIX, kind|syscall.SOCK_NONBLOCK|syscall.SOCK_CLOEXEC, 0)
		require.NoError(t, err)
		t.Cleanup(func() { syscall.Close(fd) })
		require.NoError(t, syscall.Bind(fd, &syscall.SockaddrUnix{Name: "@" + name}))
		return fd
	}
	s := &socket{name: "weft-" + rand.Text()}
	assert.False(t, s.Wake(), "there is no recorder")

	listener := bind(syscall.SOCK_SEQPACKET, s.name)
	require.NoError(t, syscall.Listen(listener, 1))
	hasConnected := func() bool {
		connection, _, err := syscall.Accept(listener)
		syscall.Close(connection)
		return err == nil
	}
	assert.True(t, s.Wake())
	assert.True(t, hasConnected(), "as to the recorder of release 1.0")

	bell := bind(syscall.SOCK_DGRAM, s.name+ring.BellSuffix)
	assert.True(t, s.Wake())
	assert.False(t, hasConnected())
	_, _, err := syscall.Recvfrom(bell, nil, 0)
	assert.NoError(t, err)
}
