package wefthttp_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/wefthttp"
	"github.com/weft/weft/xpti"
)

// service has one tracepoint, which shows whether anything records it.
type service struct {
	*xpti.Framework
	app  *xpti.Stream
	tick *xpti.Tracepoint
}

func newService() service {
	f := xpti.New()
	app := f.NewStream("app", "1")
	return service{f, app, app.Tracepoint(stream.Signal, "tick")}
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, time.Minute, time.Millisecond)
}

var keyNoise = metadata.NewKey("noise")

// noisyTicks returns a function that raises a tick of that size, which cannot be compressed.
func (s service) noisyTicks(size int) func() {
	random, noise := rand.NewChaCha8([32]byte{}), make([]byte, size)
	return func() {
		_, _ = random.Read(noise)
		s.tick.Notify(keyNoise.Bytes(noise))
	}
}

func save(t *testing.T, trace []byte) string {
	path := filepath.Join(t.TempDir(), "trace.weft")
	require.NoError(t, os.WriteFile(path, trace, 0o644))
	return path
}

// replay requires a whole trace, and returns its notifications on the stream "app".
func replay(t *testing.T, trace []byte) (all []stream.Notification, summary recording.Summary) {
	t.Helper()
	f := xpti.New()
	f.Subscribe(subscriber.Func(func(n stream.Notification) { all = append(all, n.Clone()) }), subscriber.Options{Streams: []string{"app"}})
	summary, err := recording.Replay(f, save(t, trace))
	require.NoError(t, err)
	require.True(t, summary.Complete, summary.Notes)
	return all, summary
}

// download gets a trace in the background.
func download(t *testing.T, server *httptest.Server, path string) <-chan []byte {
	trace := make(chan []byte, 1)
	go func() {
		status, body, err := get(server, path)
		assert.NoError(t, err)
		assert.Equal(t, http.StatusOK, status, "%.200s", body)
		trace <- body
	}()
	return trace
}

func TestACaptureOutlastsTheServersTimeouts(t *testing.T) {
	for _, isHTTP2 := range []bool{false, true} {
		t.Run(fmt.Sprint("http2=", isHTTP2), func(t *testing.T) {
			t.Parallel()
			s := newService()
			server := start(t, wefthttp.Middleware(s.Framework, wefthttp.Capture(s.Framework)), func(server *httptest.Server) {
				server.EnableHTTP2 = isHTTP2
				server.Config.WriteTimeout, server.Config.ReadTimeout = time.Second, time.Second
			})
			s.tick.Notify()
			trace := download(t, server, "/?seconds=1.5")
			eventually(t, s.tick.Enabled)
			for range 100 {
				s.tick.Notify()
			}
			ticks, summary := replay(t, <-trace)
			assert.Len(t, ticks, 100)
			assert.GreaterOrEqual(t, summary.Wall, 1500*time.Millisecond)
			assert.False(t, s.tick.Enabled())
		})
	}
}

func TestACaptureOfAnIdleServiceIsWhole(t *testing.T) {
	w := serve(wefthttp.Capture(xpti.New()), "GET", "/?seconds=0.01")
	replay(t, w.Body.Bytes())
	assert.Equal(t, fmt.Sprint(w.Body.Len()), w.Header().Get("Content-Length"))
}

func TestRefusalsSayWhy(t *testing.T) {
	capture := wefthttp.Capture(xpti.New())
	for _, seconds := range []string{"", "0", "-1", "300.1", "1e99", "NaN", "Inf", "5s", "%3Cb%3E"} {
		w := serve(capture, "GET", "/?seconds="+seconds)
		assert.Equal(t, http.StatusBadRequest, w.Code, seconds)
		assert.Contains(t, w.Body.String(), "weft: seconds must be a number above 0 and at most 300")
		assert.Contains(t, w.Header().Get("Content-Type"), "text/plain")
	}
	assert.Equal(t, http.StatusMethodNotAllowed, serve(capture, "POST", "/").Code)

	w := serve(http.TimeoutHandler(capture, time.Minute, ""), "GET", "/?seconds=60")
	assert.Equal(t, http.StatusBadRequest, w.Code)
	assert.Contains(t, w.Body.String(), "this request times out in")

	opaque := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { capture.ServeHTTP(struct{ http.ResponseWriter }{w}, r) })
	server := start(t, opaque, func(server *httptest.Server) { server.Config.WriteTimeout = time.Minute })
	status, body, err := get(server, "/?seconds=60")
	require.NoError(t, err)
	assert.Equal(t, http.StatusBadRequest, status)
	assert.Contains(t, string(body), "the server's WriteTimeout of 1m0s would end the capture")
}

func TestARequestWithABodyGetsNoTurn(t *testing.T) {
	s := newService()
	for _, h := range []http.Handler{wefthttp.Capture(s.Framework), startFlight(t, s, wefthttp.FlightOptions{})} {
		for _, length := range []int64{10, -1} {
			w, r := httptest.NewRecorder(), httptest.NewRequest("GET", "/?seconds=0.01", nil)
			r.ContentLength = length
			h.ServeHTTP(w, r)
			assert.Equal(t, http.StatusBadRequest, w.Code)
			assert.Equal(t, "weft: send the request without a body\n", w.Body.String())
		}
	}
}

// timedClient counts the changes of its deadline.
type timedClient struct {
	*httptest.ResponseRecorder
	changes int
}

func (c *timedClient) SetWriteDeadline(time.Time) error {
	c.changes++
	return nil
}

func TestAClientWithoutATurnKeepsTheServersTimeout(t *testing.T) {
	capture := wefthttp.Capture(xpti.New())
	release := occupy(capture, "/?seconds=0.01")
	defer release()
	third := &timedClient{ResponseRecorder: httptest.NewRecorder()}
	capture.ServeHTTP(third, httptest.NewRequest("GET", "/", nil))
	assert.Equal(t, http.StatusTooManyRequests, third.Code)
	assert.Zero(t, third.changes)
}

// stuckClient takes no byte until it is released.
type stuckClient struct {
	*httptest.ResponseRecorder
	stuck, released chan struct{}
	once            sync.Once
}

func (c *stuckClient) Write(data []byte) (int, error) {
	c.once.Do(func() { close(c.stuck) })
	<-c.released
	return c.ResponseRecorder.Write(data)
}

// occupy gives h as many stuck clients as it serves. release lets them go on, and returns what they got.
func occupy(h http.Handler, target string) (release func() (traces [][]byte)) {
	var clients []*stuckClient
	var served sync.WaitGroup
	released := make(chan struct{})
	for range 2 {
		c := &stuckClient{ResponseRecorder: httptest.NewRecorder(), stuck: make(chan struct{}), released: released}
		served.Go(func() { h.ServeHTTP(c, httptest.NewRequest("GET", target, nil)) })
		<-c.stuck
		clients = append(clients, c)
	}
	return func() (traces [][]byte) {
		close(released)
		served.Wait()
		for _, c := range clients {
			traces = append(traces, c.Body.Bytes())
		}
		return traces
	}
}

func TestSlowClientsHoldOnlyTheirTurns(t *testing.T) {
	s := newService()
	capture := wefthttp.Capture(s.Framework)
	release := occupy(capture, "/?seconds=0.01")
	assert.False(t, s.tick.Enabled())
	third := serve(capture, "GET", "/?seconds=0.01")
	assert.Equal(t, http.StatusTooManyRequests, third.Code)
	assert.Equal(t, "weft: 2 traces are being taken or sent already; try again when one is done\n", third.Body.String())

	for _, trace := range release() {
		replay(t, trace)
	}
	assert.Equal(t, http.StatusOK, serve(capture, "GET", "/?seconds=0.01").Code)
}

func TestAClientThatVanishesEndsItsCapture(t *testing.T) {
	s := newService()
	server := start(t, wefthttp.Capture(s.Framework))
	ctx, cancel := context.WithCancel(t.Context())
	request, err := http.NewRequestWithContext(ctx, "GET", server.URL+"?seconds=300", nil)
	require.NoError(t, err)
	go func() { _, _ = server.Client().Do(request) }() // it is cancelled
	eventually(t, s.tick.Enabled)
	cancel()
	eventually(t, func() bool { return !s.tick.Enabled() })
}

func TestAFullCaptureEndsEarlyAndAClientThatStopsReadingIsDropped(t *testing.T) {
	native.Slow(t)
	t.Parallel()
	s := newService()
	capture, done := wefthttp.Capture(s.Framework), make(chan struct{})
	server := start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer close(done)
		capture.ServeHTTP(w, r)
	}))
	client, err := net.Dial("tcp", server.Listener.Addr().String())
	require.NoError(t, err)
	defer client.Close()
	fmt.Fprint(client, "GET /?seconds=300 HTTP/1.1\r\nHost: service\r\n\r\n")
	eventually(t, s.tick.Enabled)
	began := time.Now()
	for tick := s.noisyTicks(100 << 10); s.tick.Enabled(); time.Sleep(time.Millisecond) {
		tick()
	}
	<-done
	assert.Less(t, time.Since(began), 200*time.Second)

	received, _ := io.ReadAll(client) // it may end with a reset
	assert.Regexp(t, `Content-Length: 6[0-7]\d{6}\r`, string(received[:500]))
	assert.Less(t, len(received), 60_000_000)
}

func TestRecordingsOfOneFrameworkDoNotDisturbEachOther(t *testing.T) {
	s := newService()
	var whole, flown bytes.Buffer
	stop, err := recording.Self(s.Framework, &whole, recording.Options{})
	require.NoError(t, err)
	flight := startFlight(t, s, wefthttp.FlightOptions{Last: time.Hour})
	server := start(t, wefthttp.Capture(s.Framework))
	first, second := download(t, server, "/?seconds=0.5"), download(t, server, "/?seconds=0.5")
	raised, captured := 0, [][]byte(nil)
	for len(captured) < 2 {
		select {
		case trace := <-first:
			captured = append(captured, trace)
		case trace := <-second:
			captured = append(captured, trace)
		case <-time.After(time.Millisecond):
			s.tick.Notify(keyNumber.Int(int64(raised)))
			raised++
		}
	}
	require.NoError(t, stop())
	_, err = flight.WriteTo(&flown)
	require.NoError(t, err)

	for _, trace := range [][]byte{whole.Bytes(), flown.Bytes()} {
		ticks, _ := replay(t, trace)
		assert.Len(t, ticks, raised)
	}
	for _, trace := range captured {
		ticks, _ := replay(t, trace)
		requireConsecutive(t, ticks)
	}
}

func TestACaptureOfAContendedMutexGivesTheFinding(t *testing.T) {
	s := newService()
	mutex, mux, top := s.app.NewMutex("cache"), http.NewServeMux(), xpti.Here("")
	mux.HandleFunc("GET /item", func(http.ResponseWriter, *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		time.Sleep(10 * time.Millisecond)
	})
	traced := wefthttp.Middleware(s.Framework, mux)
	flight := startFlight(t, s, wefthttp.FlightOptions{Last: time.Hour})
	var clients sync.WaitGroup
	for range 4 {
		clients.Go(func() {
			for range 10 {
				serve(traced, "GET", "/item")
			}
		})
	}
	clients.Wait()

	r := report.New()
	summary, err := r.Replay(recording.ReplayOptions{}, save(t, snapshot(t, flight)))
	require.NoError(t, err)
	var contended []string
	for _, finding := range r.Result(summary).Findings {
		if finding.Kind == "contention" {
			contended = append(contended, fmt.Sprint(finding.Name, " ", finding.File, ":", finding.Line))
		}
	}
	assert.Equal(t, []string{fmt.Sprint("cache ", top.File, ":", top.Line+2)}, contended)
}
