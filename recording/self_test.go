package recording_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

func collect(f *xpti.Framework) *[]stream.Notification {
	var mu sync.Mutex
	var all []stream.Notification
	f.Subscribe(subscriber.Func(func(n stream.Notification) {
		mu.Lock()
		defer mu.Unlock()
		all = append(all, n.Clone())
	}), subscriber.Options{Streams: []string{"app"}})
	return &all
}

// roundTrip records what program does on f, and replays it.
func roundTrip(t *testing.T, f *xpti.Framework, options recording.Options, program func()) ([]stream.Notification, recording.Summary) {
	var trace bytes.Buffer
	stop, err := recording.Self(f, &trace, options)
	require.NoError(t, err)
	program()
	require.NoError(t, errors.Join(stop(), stop()))
	path := filepath.Join(t.TempDir(), "trace")
	require.NoError(t, os.WriteFile(path, trace.Bytes(), 0o644))
	reader := xpti.New()
	replayed := collect(reader)
	summary, err := recording.Replay(reader, path)
	require.NoError(t, err)
	require.True(t, summary.Complete, summary.Notes)
	return *replayed, summary
}

func TestAFileGivesWhatASubscriberHeard(t *testing.T) {
	f := xpti.New()
	app, vendor, key := f.NewStream("app", "2.1"), stream.Must(stream.NewVendor(t.Name())), metadata.NewKey("k")
	heard := collect(f)
	replayed, _ := roundTrip(t, f, recording.Options{}, func() {
		ctx, outer := app.Tracepoint(stream.Must(vendor.Span("phase")), "a\x00\xff", xpti.WithKind(stream.Must(vendor.Kind("odd")))).Start(t.Context())
		app.Tracepoint(stream.Must(vendor.Instant("tick")), "", xpti.WithActivity(stream.Overhead),
			xpti.At(payload.Payload{Column: 3, Module: "m", Address: math.MaxUint64, Stack: "a\nb"})).
			NotifyContext(ctx, key.String(""), key.String("\xff"), key.Int(math.MinInt64), key.Uint(math.MaxUint64),
				key.Float(math.NaN()), key.Bool(true), key.Bool(false), key.Bytes([]byte{0}), metadata.Attr{Key: key})
		event := stream.Must(f.MakeEvent(xpti.Here("event"), stream.KindAsync, stream.Active))
		app.Notify(stream.TaskBegin, event, outer.ID())
		app.Notify(stream.WaitBegin, event, 0)
		app.Notify(stream.TaskEnd, event, 0)
		app.Notify(stream.WaitEnd, event, 0)
		app.Notify(stream.Diagnostics, xpti.Event{}, 0)
		var other sync.WaitGroup
		other.Go(func() { outer.End(key.Int(1)) })
		other.Wait()
	})
	facts := func(n stream.Notification) []any {
		process := *n.Track().Process
		process.Ended, process.RecordedUntil = false, 0 // which only a replay sets
		process.Origin = time.Time{}                    // a trace counts from its own start
		return []any{
			n.Stream().Version(), n.Type(), n.Kind(), n.Activity(), n.Payload().Payload(), n.ID(), n.Parent(),
			n.Track().ID, n.Track().Kind, process, append(metadata.Set{}, n.Attrs()...), n.Inferred(),
		}
	}
	require.Len(t, replayed, 8)
	for i, n := range *heard {
		assert.Equal(t, facts(n), facts(replayed[i]))
	}
}

func TestSpansThatTheRecordingCutsAreMarked(t *testing.T) {
	f := xpti.New()
	region := f.NewStream("app", "1").Tracepoint(stream.Region, "r")
	collect(f)
	early := region.Begin()
	var late xpti.Scope
	replayed, _ := roundTrip(t, f, recording.Options{}, func() {
		early.End()
		late = region.Begin()
	})
	late.End()
	var got [][]any
	for _, n := range replayed {
		got = append(got, []any{n.Type(), n.ID(), n.Truncated()})
	}
	assert.Equal(t, [][]any{
		{stream.RegionBegin, early.ID(), true}, {stream.RegionEnd, early.ID(), true},
		{stream.RegionBegin, late.ID(), false}, {stream.RegionEnd, late.ID(), true},
	}, got)
}

func TestWrittenPlusLostIsWhatWasRaised(t *testing.T) {
	for _, drop := range []bool{false, true} {
		f := xpti.New()
		tick := f.NewStream("app", "1").Tracepoint(stream.Signal, "tick")
		replayed, summary := roundTrip(t, f, recording.Options{BufferSize: 4096, DropWhenFull: drop}, func() {
			var group sync.WaitGroup
			for range 8 {
				group.Go(func() {
					for range 5000 {
						tick.Notify()
					}
				})
			}
			group.Wait()
		})
		assert.Equal(t, 40_000, len(replayed)+int(summary.Lost))
		assert.Equal(t, drop, summary.Lost > 0)
	}
}

func TestAttributesPastTheLimitAreCutAndSaySo(t *testing.T) {
	f := xpti.New()
	tick, big, small := f.NewStream("app", "1").Tracepoint(stream.Signal, "tick"), metadata.NewKey("big"), metadata.NewKey("small")
	replayed, _ := roundTrip(t, f, recording.Options{}, func() {
		for _, size := range []int{250 << 10, 256 << 10, 5 << 20} {
			tick.Notify(big.String(strings.Repeat("x", size)), small.Int(1))
		}
	})
	require.Len(t, replayed, 3)
	assert.Len(t, replayed[0].Attrs().Get(big).String(), 250<<10)
	for i, n := range replayed {
		assert.Equal(t, metadata.IntValue(1), n.Attrs().Get(small))
		assert.Equal(t, i > 0, n.Attrs().Get(metadata.NewKey("weft.cut")) == metadata.BoolValue(true))
	}
}

type failingWriter struct{}

func (failingWriter) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestAFailingWriterLeavesTheProgramAlone(t *testing.T) {
	f := xpti.New()
	tick := f.NewStream("app", "1").Tracepoint(stream.Signal, "tick")
	stop, err := recording.Self(f, failingWriter{}, recording.Options{BufferSize: 4096})
	require.NoError(t, err)
	for range 10_000 {
		tick.Notify()
	}
	require.ErrorIs(t, stop(), io.ErrShortWrite)
	assert.False(t, tick.Enabled())
}

func TestRecordingAllocatesNothing(t *testing.T) {
	native.WithoutRace(t) // under which sync.Pool drops items at random
	f := xpti.New()
	region, key := f.NewStream("app", "1").Tracepoint(stream.Region, "r"), metadata.NewKey("k")
	stop, err := recording.Self(f, io.Discard, recording.Options{})
	require.NoError(t, err)
	assert.Zero(t, testing.AllocsPerRun(10_000, func() { region.Begin(key.Int(1), key.String("text")).End() }))
	require.NoError(t, stop())
}

func TestWaitingForRoomIsInvisibleToAFakeClock(t *testing.T) {
	f := xpti.New()
	tick := f.NewStream("app", "1").Tracepoint(stream.Signal, "tick")
	replayed, summary := roundTrip(t, f, recording.Options{BufferSize: 4096}, func() {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			for range 20_000 {
				tick.Notify()
			}
			assert.Zero(t, time.Since(start))
		})
	})
	assert.Len(t, replayed, 20_000)
	assert.True(t, 0 < summary.Stalled && summary.Stalled < summary.Wall)
}

func TestSwitchingOffIsInTheTrace(t *testing.T) {
	f := xpti.New()
	app := f.NewStream("app", "1")
	app.Finish()
	region, task := app.Tracepoint(stream.Region, "region"), app.Tracepoint(stream.Task, "task")
	replayed, summary := roundTrip(t, f, recording.Options{}, func() {
		app.Init("2")
		outer, inner := region.Begin(), task.Begin()
		app.SetEnabled(false, stream.Task)
		inner.End()
		outer.End()
		outer = region.Begin()
		f.Streams().SetEnabled(false)
		outer.End()
		f.Streams().SetEnabled(true)
		region.Begin().End()
	})
	var got []string
	for _, n := range replayed {
		got = append(got, fmt.Sprint(n.Type(), " ", n.Truncated()))
	}
	assert.Equal(t, []string{
		"region_begin false", "task_begin false", "task_end true", "region_end false",
		"region_begin false", "region_end true", "region_begin false", "region_end false",
	}, got)
	assert.Len(t, summary.Notes, 2)
	assert.Equal(t, "2", replayed[0].Stream().Version())
}
