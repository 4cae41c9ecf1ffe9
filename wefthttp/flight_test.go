package wefthttp_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/wefthttp"
	"github.com/weft/weft/xpti"
)

var keyNumber = metadata.NewKey("n")

func startFlight(t *testing.T, s service, options wefthttp.FlightOptions) *wefthttp.FlightRecorder {
	flight, err := wefthttp.StartFlightRecorder(s.Framework, options)
	require.NoError(t, err)
	t.Cleanup(flight.Stop)
	return flight
}

func snapshot(t *testing.T, flight *wefthttp.FlightRecorder) []byte {
	var trace bytes.Buffer
	n, err := flight.WriteTo(&trace)
	require.NoError(t, err)
	require.Equal(t, int64(trace.Len()), n)
	return trace.Bytes()
}

func requireConsecutive(t *testing.T, ticks []stream.Notification) {
	t.Helper()
	require.NotEmpty(t, ticks)
	first := ticks[0].Attrs().Get(keyNumber).Unsigned()
	for i, tick := range ticks {
		require.Equal(t, first+uint64(i), tick.Attrs().Get(keyNumber).Unsigned())
	}
}

const smallFlight = 64 << 10

// crowdOut raises more than a small flight recorder keeps, so that all before is evicted.
func (s service) crowdOut(t *testing.T, flight *wefthttp.FlightRecorder) {
	tick := s.noisyTicks(1024)
	for range 2 * smallFlight / 1024 {
		tick()
	}
	snapshot(t, flight)
}

// spansOf describes all but the ticks.
func spansOf(all []stream.Notification) (lines []string) {
	for _, n := range all {
		if n.Type() == stream.Signal {
			continue
		}
		line := fmt.Sprint(n.Type(), " ", n.Name())
		if n.Truncated() {
			line += " truncated"
		}
		for _, attr := range n.Attrs() {
			line += " " + attr.Key.Name()
		}
		lines = append(lines, line)
	}
	return lines
}

func TestAFlightRecorderKeepsTheNewestThatFit(t *testing.T) {
	s := newService()
	flight := startFlight(t, s, wefthttp.FlightOptions{Last: time.Hour, MaxSize: smallFlight})
	raised := 0
	for range 3 {
		for range 10_000 { // which fit the rings, so none is dropped
			s.tick.Notify(keyNumber.Int(int64(raised)), keyNoise.Uint(uint64(raised)*0x9e3779b97f4a7c15))
			raised++
		}
		trace := snapshot(t, flight)
		assert.InDelta(t, smallFlight, len(trace), smallFlight/4)
		assert.Less(t, len(trace), smallFlight+1024)
		ticks, summary := replay(t, trace)
		requireConsecutive(t, ticks)
		assert.Equal(t, "tick", ticks[0].Name())
		assert.Equal(t, uint64(raised-1), ticks[len(ticks)-1].Attrs().Get(keyNumber).Unsigned())
		assert.Equal(t, raised, len(ticks)+int(summary.Discarded))
	}
}

func TestTimePassesForAnIdleServiceAndAHungSpanStays(t *testing.T) {
	const last = 100 * time.Millisecond
	s := newService()
	flight := startFlight(t, s, wefthttp.FlightOptions{Last: last})
	all, _ := replay(t, snapshot(t, flight))
	assert.Empty(t, all)

	s.app.Tracepoint(stream.Region, "hung").Begin()
	s.tick.Notify()
	snapshot(t, flight)
	time.Sleep(3 * last)
	all, summary := replay(t, snapshot(t, flight))
	require.Len(t, all, 2)
	assert.Equal(t, []string{"region_begin hung truncated weft.earlier_ns", "region_end hung truncated"}, spansOf(all))
	assert.Equal(t, []time.Duration{0, last, last}, []time.Duration{all[0].Time(), all[1].Time(), summary.Wall})
	earlier := time.Duration(all[0].Attrs().Get(metadata.NewKey("weft.earlier_ns")).Unsigned())
	assert.True(t, 2*last <= earlier && earlier <= summary.Skipped, earlier)
	assert.Equal(t, uint64(2), summary.Discarded)
}

func TestSpansThatBeganEarlierKeepTheirParentsAndAttributes(t *testing.T) {
	s := newService()
	flight := startFlight(t, s, wefthttp.FlightOptions{Last: time.Hour, MaxSize: smallFlight})
	ctx, outer := s.app.Tracepoint(stream.Region, "outer").Start(t.Context(), keyNumber.Int(7))
	inner, ended := s.app.Tracepoint(stream.Task, "inner").BeginContext(ctx), s.app.Tracepoint(stream.Region, "ended").Begin()
	nested := s.app.Point(stream.Origin{Type: stream.Wait, Payload: stream.Must(s.Payloads().Intern(xpti.Here("no ID")))})
	nested.Notify(0, 0)
	nested.Notify(0, 0)
	s.crowdOut(t, flight)
	var other sync.WaitGroup
	other.Go(func() { ended.End() })
	other.Wait()
	nested.End().Notify(0, 0)
	s.crowdOut(t, flight)
	nested.End().Notify(0, 0)
	inner.End()

	all, _ := replay(t, snapshot(t, flight))
	assert.Equal(t, []string{
		"region_begin outer truncated n weft.earlier_ns", "task_begin inner truncated weft.earlier_ns", "wait_begin no ID truncated weft.earlier_ns",
		"wait_end no ID", "task_end inner", "region_end outer truncated",
	}, spansOf(all))
	assert.Equal(t, []uint64{outer.ID(), outer.ID(), inner.ID()}, []uint64{all[0].ID(), all[1].Parent(), all[1].ID()})
	assert.Equal(t, metadata.IntValue(7), all[0].Attrs().Get(keyNumber))
	assert.Equal(t, all[3].Track(), all[0].Track())
}

func TestASpanWhoseEndWasSwitchedOffIsNotShownAsOpen(t *testing.T) {
	s := newService()
	flight := startFlight(t, s, wefthttp.FlightOptions{Last: time.Hour, MaxSize: smallFlight})
	s.app.Tracepoint(stream.Region, "open").Begin()
	unheard := s.app.Tracepoint(stream.Task, "unheard").Begin()
	s.app.SetEnabled(false, stream.Task)
	unheard.End()
	s.crowdOut(t, flight)
	all, _ := replay(t, snapshot(t, flight))
	assert.Equal(t, []string{"region_begin open truncated weft.earlier_ns", "region_end open truncated"}, spansOf(all))
}

func TestSpansThatNeverEndTakeBoundedMemory(t *testing.T) {
	s := newService()
	flight := startFlight(t, s, wefthttp.FlightOptions{Last: time.Hour, MaxSize: smallFlight})
	leak, text := s.app.Tracepoint(stream.Region, "leak"), strings.Repeat("x", 100<<10)
	for range 60 {
		leak.Begin(keyNoise.String(text))
		snapshot(t, flight) // so that none is dropped
	}
	s.crowdOut(t, flight)
	all, summary := replay(t, snapshot(t, flight))
	assert.Len(t, spansOf(all), 2*40) // in 4 MiB
	assert.True(t, slices.ContainsFunc(summary.Notes, func(note string) bool { return strings.Contains(note, "too many spans were open") }))
}

func TestSnapshotsAreWholeWhileTheServiceRunsAndStops(t *testing.T) {
	s := newService()
	flight := startFlight(t, s, wefthttp.FlightOptions{Last: 20 * time.Millisecond, MaxSize: smallFlight})
	region, traces := s.app.Tracepoint(stream.Region, "work"), make(chan []byte)
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			for s.tick.Enabled() {
				scope := region.Begin(keyNumber.Int(1))
				time.Sleep(100 * time.Microsecond)
				scope.End()
			}
		})
		group.Go(func() {
			for {
				var trace bytes.Buffer
				if _, err := flight.WriteTo(&trace); err != nil {
					return
				}
				traces <- trace.Bytes()
			}
		})
	}
	go func() {
		group.Wait()
		close(traces)
	}()
	taken := 0
	for trace := range traces {
		replay(t, trace)
		taken++
		if taken == 60 {
			go flight.Stop()
		}
	}
}

func TestAFlightRecorderRecordsOnPastSlowClients(t *testing.T) {
	s := newService()
	flight := startFlight(t, s, wefthttp.FlightOptions{Last: time.Hour, MaxSize: smallFlight})
	s.tick.Notify()
	release := occupy(flight, "/")
	assert.Equal(t, http.StatusTooManyRequests, serve(flight, "GET", "/").Code)
	s.crowdOut(t, flight)
	for _, trace := range release() {
		ticks, _ := replay(t, trace)
		assert.Len(t, ticks, 1)
	}

	flight.Stop()
	assert.False(t, s.tick.Enabled())
	assert.Equal(t, http.StatusServiceUnavailable, serve(flight, "GET", "/").Code)
	_, err := flight.WriteTo(io.Discard)
	assert.EqualError(t, err, "the flight recorder has been stopped")
}

func TestAStoppedFlightRecorderKeepsNoBuffers(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // which empties pools
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	s, before := newService(), heap()
	const recorders = 8 // of at least 3 MiB each, which the test's cleanup keeps
	for range recorders {
		flight := startFlight(t, s, wefthttp.FlightOptions{})
		s.tick.Notify()
		flight.Stop()
	}
	assert.Less(t, heap()-before, int64(recorders<<20))
}

func TestFlightOptionsOutOfRangeAreRefused(t *testing.T) {
	s := newService()
	for _, options := range []wefthttp.FlightOptions{{Last: -1}, {MaxSize: -1}, {MaxSize: smallFlight - 1}} {
		_, err := wefthttp.StartFlightRecorder(s.Framework, options)
		require.ErrorContains(t, err, "a flight recorder cannot")
	}
	assert.False(t, s.tick.Enabled())
}
