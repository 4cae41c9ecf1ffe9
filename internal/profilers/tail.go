package profilers

import (
	"errors"
	"io"
	"os"
	"time"

	"github.com/weft/weft/internal/format/tracefile"
)

const pollInterval = 50 * time.Millisecond

// Tail reads a trace while a recorder writes it. The file is the only queue, so a slow reader costs
// neither memory nor events.
type Tail struct {
	file     *os.File
	began    time.Time
	finished <-chan struct{}
	isOurs   bool
}

// NewTail takes a recording that began after some time. finished is closed once the file is whole.
// Nothing is read before then if began is zero, which is for a file that is rewritten as it grows.
func NewTail(path string, began time.Time, finished <-chan struct{}) (*Tail, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return &Tail{file: file, began: began, finished: finished}, nil
}

// Read waits for more.
func (t *Tail) Read(into []byte) (int, error) {
	for {
		isWhole := t.isFinished()
		t.isOurs = t.isOurs || isWhole || t.hasNewHeader()
		if t.isOurs {
			n, err := t.file.Read(into)
			if isWhole || !errors.Is(err, io.EOF) {
				return n, err
			}
		}
		select {
		case <-t.finished:
		case <-time.After(pollInterval):
		}
	}
}

func (t *Tail) isFinished() bool {
	select {
	case <-t.finished:
		return true
	default:
		return false
	}
}

// hasNewHeader is false while the file still holds an earlier trace, which the recorder has yet to empty.
func (t *Tail) hasNewHeader() bool {
	if t.began.IsZero() {
		return false
	}
	const enough = 1 << 10
	reader, err := tracefile.NewReader(io.NewSectionReader(t.file, 0, enough))
	if err != nil {
		return false
	}
	defer reader.Release()
	return !reader.Start.Before(t.began)
}

// Close closes the file.
func (t *Tail) Close() error { return t.file.Close() }
