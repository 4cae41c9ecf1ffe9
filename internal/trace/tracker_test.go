package trace

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

type ended struct {
	id          uint64
	begin, self time.Duration
}

// follow returns a point of each activity, whose spans a tracker hands to take.
func follow(tracker *Tracker[struct{}], take func(ended)) (active, background *stream.Point) {
	var classes traits.Classes
	registry := stream.NewRegistry()
	subscriber.Attach(registry, subscriber.Func(func(n stream.Notification) {
		tracker.SetTime(n.Time())
		if class := classes.Of(n.Point()); class.Opens {
			tracker.Begin(n, class)
			return
		}
		s := tracker.End(n)
		if !tracker.Pop(s) {
			tracker.Remove(s)
		}
		take(ended{s.ID, s.Begin, s.Self})
	}), subscriber.Options{})
	app := stream.Must(registry.Register("app"))
	return app.Point(stream.Origin{Type: stream.Region}), app.Point(stream.Origin{Type: stream.Region, Activity: stream.Background})
}

// The model walks the clock in steps of one, and gives each to the last span of each track.
func TestSelfTimesAgreeWithAModel(t *testing.T) {
	type open struct {
		ended
		track uint64
		point *stream.Point
	}
	const tracks = 3
	process := new(stream.Process)
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var got, want []ended
		tracker := NewTracker[struct{}](subscriber.Selection{})
		keepsTracks := seed%2 == 1
		tracker.OnTrack = func(k *Track[struct{}]) { k.Kept = keepsTracks }
		active, background := follow(tracker, func(e ended) { got = append(got, e) })
		var model []*open
		for now := time.Duration(1); now < 100 || len(model) > 0; now++ {
			var last [tracks]*open
			for _, s := range model {
				if top := last[s.track]; top == nil || s.point == active || top.point == background {
					last[s.track] = s
				}
			}
			for _, s := range last {
				if s != nil {
					s.self++
				}
			}

			// These tracks share a slot of the tracker's cache.
			track := random.Uint64N(tracks)
			at := stream.Occurrence{Time: now, Track: stream.Track{Process: process, ID: 64 * track}}
			if now < 100 && (len(model) == 0 || random.IntN(2) == 0) {
				s := &open{ended{id: uint64(now), begin: now}, track, []*stream.Point{active, active, background}[random.IntN(3)]}
				model, at.ID = append(model, s), s.id
				s.point.Replay(&at)
				continue
			}
			i := max(random.IntN(len(model)), random.IntN(len(model)))
			at.ID, want = model[i].id, append(want, model[i].ended)
			model[i].point.End().Replay(&at)
			model = slices.Delete(model, i, i+1)
		}
		require.Equal(t, want, got, "seed %d", seed)
		for k := range tracker.Tracks() {
			require.True(t, keepsTracks)
			require.Nil(t, k.Last)
		}
		require.Empty(t, tracker.index.byKey)
	}
}

func TestASpanAllocatesNothing(t *testing.T) {
	count := 0
	active, _ := follow(NewTracker[struct{}](subscriber.Selection{}), func(ended) { count++ })
	at := stream.Occurrence{ID: 1, Track: stream.Track{Process: new(stream.Process)}}
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		active.Replay(&at)
		active.End().Replay(&at)
	}))
	assert.Equal(t, 101, count)
}

func TestLiveMemory(t *testing.T) {
	var s Space[string]
	s.Add(1, Block[string]{10, "a"})
	s.Add(2, Block[string]{20, "b"})
	s.Add(1, Block[string]{5, "c"}) // the release of a is missing
	assert.EqualValues(t, 25, s.Live)

	b, wasLive := s.Release(2)
	assert.True(t, wasLive)
	assert.Equal(t, "b", b.Data)
	_, wasLive = s.Release(2)
	assert.False(t, wasLive)
	assert.EqualValues(t, 5, s.Live)
}
