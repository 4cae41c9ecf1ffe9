package recorder

import (
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/clock"
	"github.com/weft/weft/internal/ring"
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
