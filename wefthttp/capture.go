package wefthttp

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/weft/weft/internal/capture/recorder"
	"github.com/weft/weft/internal/capture/self"
	"github.com/weft/weft/xpti"
)

const (
	defaultCapture = 5 * time.Second
	longestCapture = 5 * time.Minute
	maxCaptureSize = 64 << 20
)

// Capture returns a handler that answers GET ?seconds=N by recording f for that long, and then sends
// the trace. N may have a fraction, is 5 by default, and is at most 300. A capture ends early when its trace
// has 64 MiB. The handler serves two clients at once, and refuses more with status 429.
//
// The service never waits for a capture or its client. Events that come faster than they can be
// stored are dropped, and the trace counts them. Other recordings of f are not affected. The trace is whole
// in memory before it is sent. A client that disconnects ends its capture, and one that takes 10 s over
// 128 KiB is disconnected. [http.Server.Shutdown] waits for a capture as for any request.
//
// The server's WriteTimeout is lifted for the response. That, and disconnecting a slow client, need every
// wrapper of the ResponseWriter to have an Unwrap method. The status is 400 if the capture would outlast
// that timeout or its request's context, if N is out of range, or if an HTTP/1 request has a body.
//
// A trace shows names, files and attributes, and the handler checks no credentials. Serve it only
// where you would serve net/http/pprof.
func Capture(f *xpti.Framework) http.Handler {
	return &capturer{framework: f, turns: make(turns, maxClients)}
}

type capturer struct {
	framework *xpti.Framework
	turns     turns
}

func (c *capturer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !isPlainGet(w, r) {
		return
	}
	duration, err := durationOf(r)
	if err != nil {
		refuse(w, http.StatusBadRequest, "%v", err)
		return
	}
	if !c.turns.take(w) {
		return
	}
	defer c.turns.release()
	if err := makeTime(w, r, duration); err != nil { // only with a turn, so that the others keep the server's timeout
		refuse(w, http.StatusBadRequest, "%v", err)
		return
	}
	trace, err := c.record(r, duration)
	if err != nil {
		refuse(w, http.StatusServiceUnavailable, "the capture was not finished: %v", err)
		return
	}
	send(w, trace.parts)
}

func durationOf(r *http.Request) (time.Duration, error) {
	query := r.URL.Query()
	if !query.Has("seconds") {
		return defaultCapture, nil
	}
	seconds, err := strconv.ParseFloat(query.Get("seconds"), 64)
	isInRange := seconds > 0 && seconds <= longestCapture.Seconds()
	if err != nil || !isInRange {
		return 0, fmt.Errorf("seconds must be a number above 0 and at most %v, and not %.40q", longestCapture.Seconds(), query.Get("seconds"))
	}
	return time.Duration(seconds * float64(time.Second)), nil
}

// makeTime lifts the server's WriteTimeout for this response, or says what would cut the capture off.
func makeTime(w http.ResponseWriter, r *http.Request, duration time.Duration) error {
	if deadline, has := r.Context().Deadline(); has && time.Until(deadline) <= duration {
		return fmt.Errorf("this request times out in %v, before the capture would end; ask for fewer seconds, or serve captures outside the timeout",
			time.Until(deadline).Round(time.Millisecond))
	}
	if http.NewResponseController(w).SetWriteDeadline(time.Time{}) == nil {
		return nil
	}
	server, _ := r.Context().Value(http.ServerContextKey).(*http.Server)
	if server != nil && server.WriteTimeout > 0 && server.WriteTimeout <= duration {
		return fmt.Errorf("the server's WriteTimeout of %v would end the capture, and middleware keeps it from being lifted; "+
			"ask for fewer seconds, or give that middleware's ResponseWriter an Unwrap method", server.WriteTimeout)
	}
	return nil
}

// record returns early if the trace is full, or if the client has gone.
func (c *capturer) record(r *http.Request, duration time.Duration) (*memoryFile, error) {
	trace, full, settings := new(memoryFile), make(chan struct{}), serviceSettings()
	into := recorder.New(trace, settings.Clock, settings.Clock.Sample())
	into.Limit(recorder.Limits{Size: maxCaptureSize, Full: func() { close(full) }})
	recording := self.Start(c.framework.Streams(), into, settings, nil, nil)
	recording.WatchRuntime()
	select {
	case <-time.After(duration):
	case <-full:
	case <-r.Context().Done():
	}
	if err := recording.Stop(); err != nil {
		return nil, err
	}
	return trace, r.Context().Err()
}

// memoryFile grows without copying, so it takes no more than it holds.
type memoryFile struct{ parts [][]byte }

func (m *memoryFile) Write(data []byte) (int, error) {
	m.parts = append(m.parts, bytes.Clone(data))
	return len(data), nil
}
