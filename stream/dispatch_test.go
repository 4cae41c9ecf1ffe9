package stream_test

import (
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// log notes what it hears.
type log []string

func (l *log) Notify(n stream.Notification)  { *l = append(*l, n.Stream().Name()+" "+n.Type().String()) }
func (l *log) StreamInit(s *stream.Stream)   { *l = append(*l, "init "+s.Name()+" "+s.Version()) }
func (l *log) StreamFinish(s *stream.Stream) { *l = append(*l, "finish "+s.Name()) }

func point(r *stream.Registry, name string, t stream.Type) *stream.Point {
	return stream.Must(r.Register(name)).Point(stream.Origin{Type: t})
}

func TestListenersHearWhatTheyAskedFor(t *testing.T) {
	r := stream.NewRegistry()
	early := point(r, "a", stream.Signal)
	var all, ofA, signals log
	stop := r.Listen(stream.Listener{Handler: &all})
	r.Listen(stream.Listener{Handler: &ofA, Streams: []string{"a"}})
	r.Listen(stream.Listener{Handler: &signals, Types: []stream.Type{stream.Signal}})
	points := []*stream.Point{early, point(r, "a", stream.Task), point(r, "b", stream.Signal), point(r, "b", stream.Task)}
	for _, p := range points {
		p.Notify(0, 0)
	}
	assert.Equal(t, log{"a signal", "a task_begin", "b signal", "b task_begin"}, all)
	assert.Equal(t, log{"a signal", "a task_begin"}, ofA)
	assert.Equal(t, log{"a signal", "b signal"}, signals)

	// One listener leaving does not turn the others off.
	stop()
	b := points[3].Stream()
	assert.Equal(t, []bool{true, false, true, true, false},
		[]bool{points[2].Enabled(), points[3].Enabled(), b.Enabled(), b.EnabledFor(stream.Signal), b.EnabledFor(stream.Task)})
	r.SetEnabled(false)
	assert.False(t, early.Enabled() || b.Enabled() || point(r, "a", stream.Lock).Enabled())
	r.SetEnabled(true)
	assert.True(t, early.Enabled() && point(r, "a", stream.Lock).Enabled())
}

func TestALateListenerLearnsOfLiveStreams(t *testing.T) {
	r := stream.NewRegistry()
	live, over := stream.Must(r.Register("live")), stream.Must(r.Register("over"))
	live.Init("1")
	over.Init("1")
	over.Finish()
	var heard log
	r.Listen(stream.Listener{Handler: &heard})
	live.Init("again")
	over.Init("2")
	live.Finish()
	live.Finish()
	assert.Equal(t, log{"init live 1", "init over 2", "finish live"}, heard)
}

func TestAPanickingListenerIsRemovedAlone(t *testing.T) {
	r := stream.NewRegistry()
	var heard log
	var failures []error
	r.Listen(stream.Listener{
		Handler:  subscriber.Func(func(stream.Notification) { panic("oops") }),
		Panicked: func(err error) { failures = append(failures, err) },
	})
	r.Listen(stream.Listener{Handler: &heard})
	p := point(r, "s", stream.Signal)
	p.Notify(0, 0)
	p.Notify(0, 0)
	assert.Len(t, heard, 2)
	require.Len(t, failures, 1)
	require.ErrorContains(t, failures[0], "oops")

	assert.PanicsWithValue(t, "the program's own", func() {
		defer p.Notify(0, 0)
		panic("the program's own")
	})
}

func TestACloneOutlivesTheCall(t *testing.T) {
	r, key := stream.NewRegistry(), metadata.NewKey("n")
	var kept []stream.Notification
	r.Listen(stream.Listener{Handler: subscriber.Func(func(n stream.Notification) { kept = append(kept, n.Clone()) })})
	p := point(r, "s", stream.Signal)
	p.Notify(1, 9, key.Int(1))
	var other sync.WaitGroup
	other.Go(func() { p.Notify(2, 0, key.Int(2)) })
	other.Wait()
	elsewhere := stream.Track{Process: &stream.Process{PID: 1}, ID: 4, Kind: stream.ThreadTrack}
	p.Replay(&stream.Occurrence{ID: 3, Time: time.Hour, Track: elsewhere, Inferred: true})

	assert.Equal(t, []uint64{1, 9, 2, 0, 3}, []uint64{kept[0].ID(), kept[0].Parent(), kept[1].ID(), kept[1].Parent(), kept[2].ID()})
	assert.Equal(t, []metadata.Set{{key.Int(1)}, {key.Int(2)}, nil}, []metadata.Set{kept[0].Attrs(), kept[1].Attrs(), kept[2].Attrs()})
	assert.Equal(t, os.Getpid(), kept[0].Track().Process.PID)
	assert.NotEqual(t, kept[0].Track(), kept[1].Track())
	assert.LessOrEqual(t, kept[0].Time(), kept[1].Time())
	assert.Equal(t, []any{time.Hour, elsewhere, true, false}, []any{kept[2].Time(), kept[2].Track(), kept[2].Inferred(), kept[2].Truncated()})
}

// Each notification carries a fresh number. A listener must get, once, every one
// that began after it was added and ended before it was removed.
func TestNoDeliveryIsLostOrDoubledWhileListenersChange(t *testing.T) {
	r := stream.NewRegistry()
	p := point(r, "s", stream.Signal)
	var begun, ended [2]atomic.Uint64
	var done atomic.Bool
	var notifiers, changers sync.WaitGroup
	for g := range begun {
		notifiers.Go(func() {
			for !done.Load() {
				p.Notify(begun[g].Add(1), uint64(g))
				ended[g].Add(1)
			}
		})
	}
	for g := range begun {
		changers.Go(func() {
			for range 30 {
				var mu sync.Mutex
				var first, last uint64
				stop := r.Listen(stream.Listener{Handler: subscriber.Func(func(n stream.Notification) {
					if n.Parent() != uint64(g) {
						return
					}
					mu.Lock()
					defer mu.Unlock()
					if first == 0 {
						first = n.ID()
					} else if n.ID() != last+1 {
						t.Errorf("%d came after %d", n.ID(), last)
					}
					last = n.ID()
				})})
				from := begun[g].Load() + 1
				for ended[g].Load() < from+10 {
					time.Sleep(time.Microsecond)
				}
				to := ended[g].Load()
				stop()
				limit := begun[g].Load()
				for ended[g].Load() < limit+10 {
					time.Sleep(time.Microsecond)
				}
				mu.Lock()
				assert.True(t, first <= from && to <= last && last <= limit, "got %d-%d for %d-%d, limit %d", first, last, from, to, limit)
				mu.Unlock()
			}
		})
	}
	changers.Wait()
	done.Store(true)
	notifiers.Wait()
}

func TestAListenerThatPanicsWhenItIsTheOnlyOne(t *testing.T) {
	r := stream.NewRegistry()
	r.Listen(stream.Listener{Handler: subscriber.Func(func(stream.Notification) { panic("oops") })})
	p := point(r, "s", stream.Signal)
	p.Notify(0, 0)
	assert.False(t, p.Enabled())
}

type finisher struct{ log }

func (*finisher) StreamInit(s *stream.Stream) { s.Finish() }

func TestNobodyHearsOfAFinishBeforeItsInit(t *testing.T) {
	r := stream.NewRegistry()
	var before, after log
	for _, handler := range []stream.Handler{&before, new(finisher), &after} {
		r.Listen(stream.Listener{Handler: handler})
	}
	stream.Must(r.Register("s")).Init("1")
	assert.Equal(t, []log{{"init s 1", "finish s"}, nil}, []log{before, after})
}
