package export

import (
	"bufio"
	"io"
	"sync"

	"github.com/weft/weft/stream"
)

// Lines is a subscriber that writes each notification as one line. It is safe
// for concurrent use.
type Lines struct {
	mu     sync.Mutex
	out    *bufio.Writer
	format lineFormat
	points map[*stream.Point][]byte
}

// lineFormat writes a line in two steps, since the part that describes the
// point is the same each time and takes the most work.
type lineFormat interface {
	describe(n stream.Notification) []byte
	appendLine(line []byte, n stream.Notification, description []byte) []byte
}

// NewTextLines returns a subscriber that writes what `weft dump` prints.
func NewTextLines(w io.Writer) *Lines { return newLines(w, new(textFormat)) }

// NewJSONLines returns a subscriber that writes what `weft dump --json` prints.
func NewJSONLines(w io.Writer) *Lines { return newLines(w, new(jsonFormat)) }

func newLines(w io.Writer, format lineFormat) *Lines {
	return &Lines{out: bufio.NewWriterSize(w, 64<<10), format: format, points: make(map[*stream.Point][]byte)}
}

// Notify writes n.
func (l *Lines) Notify(n stream.Notification) {
	l.mu.Lock()
	defer l.mu.Unlock()
	description, known := l.points[n.Point()]
	if !known {
		description = l.format.describe(n)
		l.points[n.Point()] = description
	}
	_, _ = l.out.Write(l.format.appendLine(l.out.AvailableBuffer(), n, description)) // Flush reports it
}

// Flush writes what is buffered, and returns the first error of any write.
func (l *Lines) Flush() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.out.Flush()
}
