package ring

import (
	"fmt"

	"github.com/weft/weft/internal/capture/clock"
)

// Settings are what a recorder tells probes.
type Settings struct {
	Clock        clock.Source
	DropWhenFull bool
	Bytes        int // of each ring of events
}

// DefaultBytes is the usual size of a ring of events.
const DefaultBytes = 2 << 20

// Variable is the name under which descendants find the recorder. Its value is
// also read by internal/capture/probe/runtime/recorder.c.
const Variable = "WEFT_RECORDER"

// These hold the streams to record and to leave out, separated by commas.
const (
	OnlyVariable    = "WEFT_ONLY"
	ExcludeVariable = "WEFT_EXCLUDE"
)

const variableFormat = "1:%d:%d:%d:%s"

// Format returns the value of Variable for a recorder at an abstract socket.
func (s Settings) Format(socket string) string {
	drop := 0
	if s.DropWhenFull {
		drop = 1
	}
	return fmt.Sprintf(variableFormat, s.Clock, drop, s.Bytes, socket)
}

// ParseSettings undoes Format.
func ParseSettings(value string) (s Settings, socket string, err error) {
	var drop int
	_, err = fmt.Sscanf(value, variableFormat, &s.Clock, &drop, &s.Bytes, &socket)
	s.DropWhenFull = drop != 0
	return s, socket, err
}

// BellSuffix is added to the name of that socket to name another. An empty datagram to it stands for a WakeMessage.
// The recorder of release 1.0 has none.
const BellSuffix = "-bell"

// The messages that probes send to that socket, as in recorder.h. Each is two
// words in native order, its number and an ID, and then text.
const (
	WakeMessage    = iota
	ProcessMessage // the ID says which probe; the file is its ring of definitions
	RingMessage    // likewise, for a ring of events
	ModuleMessage
	NoteMessage
	FlushMessage
	LostMessage // the ID counts the events of a process that has no ring; the text is its name
)

// The probes. A process may have both.
const (
	NativeProbe = iota
	GoProbe
)
