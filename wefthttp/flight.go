package wefthttp

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/capture/self"
	"github.com/weft/weft/xpti"
)

// FlightOptions say how much a [FlightRecorder] keeps.
type FlightOptions struct {
	// Last is how far back a trace goes. It may have up to a second more. Zero means 30 seconds.
	Last time.Duration
	// MaxSize is the most bytes of events to keep, from 64 KiB. If those of Last
	// take more, a trace goes less far back. Zero means 16 MiB.
	MaxSize int64
}

const (
	defaultFlightLast = 30 * time.Second
	defaultFlightSize = 16 << 20
	minFlightSize     = 64 << 10
)

// FlightRecorder records all the time, and keeps the latest events in memory. It gives them as a
// trace on demand, and records on. The service never waits for it. It is safe for concurrent use.
//
// A span that began earlier and was still open is in such a trace from its start, marked as
// truncated. Its attribute weft.earlier_ns says how long it had been open by then. Up to 4 MiB of such
// spans are followed, which is about 25,000, and past that the trace has a note. They are forgotten when
// events are dropped, since their ends may have been among those.
//
// Besides those and MaxSize, it has a buffer of 2 MiB for each P and 1 MiB for names, which are in every
// trace however long ago they were declared. A trace that is being written keeps its events in memory.
type FlightRecorder struct {
	flight atomic.Pointer[self.Flight] // nil once stopped, since a mux keeps its handlers for good
	turns  turns
}

// StartFlightRecorder records f until [FlightRecorder.Stop]. It fails only for options that are out of range.
func StartFlightRecorder(f *xpti.Framework, options FlightOptions) (*FlightRecorder, error) {
	last, size := cmp.Or(options.Last, defaultFlightLast), cmp.Or(options.MaxSize, defaultFlightSize)
	if last < 0 {
		return nil, fmt.Errorf("a flight recorder cannot keep the last %v; choose a duration above zero", last)
	}
	if size < minFlightSize {
		return nil, fmt.Errorf("a flight recorder cannot be kept to %d bytes; allow 64 KiB or more", size)
	}
	fr := &FlightRecorder{turns: make(turns, maxClients)}
	fr.flight.Store(self.StartFlight(f.Streams(), serviceSettings(), last, size))
	return fr, nil
}

// snapshot returns false once fr has stopped.
func (fr *FlightRecorder) snapshot() (parts [][]byte, ok bool) {
	flight := fr.flight.Load()
	if flight == nil {
		return nil, false
	}
	return flight.Snapshot()
}

var errStopped = errors.New("the flight recorder has been stopped")

// WriteTo writes a whole trace that ends at the time of the call. A slow w holds up only the caller.
func (fr *FlightRecorder) WriteTo(w io.Writer) (written int64, err error) {
	parts, ok := fr.snapshot()
	if !ok {
		return 0, errStopped
	}
	for _, part := range parts {
		n, err := w.Write(part)
		written += int64(n)
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// ServeHTTP answers a GET at once with such a trace, and takes no seconds. It limits its clients as [Capture]
// does, and like that, it checks no credentials.
func (fr *FlightRecorder) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !isPlainGet(w, r) || !fr.turns.take(w) {
		return
	}
	defer fr.turns.release()
	parts, ok := fr.snapshot()
	if !ok {
		refuse(w, http.StatusServiceUnavailable, "%v", errStopped)
		return
	}
	send(w, parts)
}

// Stop ends the recording and frees its memory. It may be called again.
func (fr *FlightRecorder) Stop() {
	if flight := fr.flight.Swap(nil); flight != nil {
		flight.Stop()
	}
}
