package recorder

// Invariants of an output:
//
//  1. Only the writing goroutine writes to it. Any other may ask how long that has been stuck.
//  2. A write cannot be interrupted. Once the output is abandoned, no other begins.

import (
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/capture/clock"
)

// output is where a trace goes. It tells a writer that is slow from one that is stuck.
type output struct {
	to        io.Writer
	busySince atomic.Int64 // the monotonic time of the last progress, or 0 while there is nothing to do
	abandoned atomic.Bool
}

// outputPiece is the most that is written at once, so that progress shows.
const outputPiece = 128 << 10

var errAbandoned = errors.New("the output was abandoned")

func (o *output) progress() { o.busySince.Store(clock.Monotonic()) }

func (o *output) rest() { o.busySince.Store(0) }

func (o *output) stuckFor() time.Duration {
	since := o.busySince.Load()
	if since == 0 {
		return 0
	}
	return time.Duration(clock.Monotonic() - since)
}

// begin comes before each call that may block.
func (o *output) begin() error {
	if o.abandoned.Load() {
		return errAbandoned
	}
	o.progress()
	return nil
}

func (o *output) Write(data []byte) (written int, err error) {
	for start := 0; start < len(data); start += outputPiece {
		if err := o.begin(); err != nil {
			return written, err
		}
		n, err := o.to.Write(data[start:min(start+outputPiece, len(data))])
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// watchedFile is an output that is rewritten in place.
type watchedFile struct {
	storage
	output *output
}

func (f watchedFile) WriteAt(data []byte, at int64) (int, error) {
	if err := f.output.begin(); err != nil {
		return 0, err
	}
	return f.storage.WriteAt(data, at)
}
