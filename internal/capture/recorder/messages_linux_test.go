package recorder

import (
	"encoding/binary"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/capture/clock"
	"github.com/weft/weft/internal/capture/ring"
)

func TestAQueueThatFillsWhileItIsBeingReadIsReported(t *testing.T) {
	s, err := Listen(ring.Settings{})
	require.NoError(t, err)
	defer s.Close()
	t.Setenv(ring.Variable, s.settings.Format(s.name))
	s.resources.queue, s.resources.descriptors = 2, 0 // so each message is read before the next is accepted
	s.recorder = New(io.Discard, clock.System, clock.System.Sample())
	var notes []string
	s.notify = func(note string) {
		if notes = append(notes, note); len(notes) == 1 { // the recorder is held up here
			for range s.resources.queue + 1 {
				tellEnclosing()
			}
			time.Sleep(probePatience)
		}
	}
	tellEnclosing()
	s.lastAdmit = time.Now()
	for range 2 {
		s.admit()
	}
	require.NoError(t, s.recorder.Close())
	require.Len(t, notes, 2)
	assert.Contains(t, notes[1], "may be missing")
}

func TestAProcessThatEndedBeforeTheStopIsNotLeftAttached(t *testing.T) {
	s, err := Listen(ring.Settings{})
	require.NoError(t, err)
	defer s.Close()
	memory, err := unix.MemfdCreate("ring", unix.MFD_ALLOW_SEALING|unix.MFD_CLOEXEC)
	require.NoError(t, err)
	require.NoError(t, unix.Ftruncate(memory, int64(ring.HeaderSize+64)))
	_, err = unix.FcntlInt(uintptr(memory), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK)
	require.NoError(t, err)
	connection, err := unix.Socket(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	require.NoError(t, err)
	require.NoError(t, unix.Connect(connection, &unix.SockaddrUnix{Name: "@" + s.name}))
	message := binary.NativeEndian.AppendUint32(binary.NativeEndian.AppendUint32(nil, ring.ProcessMessage), ring.NativeProbe)
	require.NoError(t, unix.Sendmsg(connection, message, unix.UnixRights(memory), nil, 0))
	closeAll(memory, connection) // as the end of the process would

	s.Stop()
	r := New(io.Discard, clock.System, clock.System.Sample())
	s.Serve(r, func(note string) { t.Error(note) })
	require.NoError(t, r.Close())
	assert.Equal(t, 1, s.Admitted())
	assert.Zero(t, s.Attached())
}
