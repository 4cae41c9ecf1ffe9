package adapter_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/source/adapter/adaptertest"
	"github.com/weft/weft/stream"
)

func region(p *adaptertest.Process, name string) *stream.Point {
	return p.Stream("s", "1").Point(stream.Origin{Type: stream.RegionBegin, Payload: p.Named(name)})
}

func TestASpanEndsOnTheTrackWhereItBegan(t *testing.T) {
	p := adaptertest.New(t)
	var spans adapter.Spans
	stack, key := &adapter.Stack{Track: p.NewTrack(1)}, adapter.SpanKey{ID: 7}
	spans.Begin(stack, key, region(p, "a"), 10, 3, stream.KeyBytes.Uint(1))
	stack.Track.Track.ID = 2
	spans.Begin(stack, key, region(p, "b"), 11, 0)
	p.Now = 5
	spans.End(spans.Find(key), adapter.Signalled, stream.KeyBytes.Uint(2))
	spans.End(spans.Find(key), adapter.Inferred)
	assert.Equal(t, []string{
		"0 on 1: s region_begin a #10 parent=3 bytes=1",
		"0 on 2: s region_begin b #11",
		"5 on 2: s region_end b #11 bytes=2",
		"5 on 1: s region_end a #10 inferred",
	}, p.Take())
	assert.Nil(t, spans.Find(key))
}

func TestTruncatingEndsOneStackAndDiscardsEachLateEndOnce(t *testing.T) {
	p := adaptertest.New(t)
	var spans adapter.Spans
	one, two := &adapter.Stack{Track: p.NewTrack(1)}, &adapter.Stack{Track: p.NewTrack(2)}
	key := adapter.SpanKey{ID: 7}
	spans.Begin(one, key, region(p, "outer"), 1, 0)
	spans.Begin(two, adapter.SpanKey{ID: 8}, region(p, "other"), 2, 0)
	spans.Begin(one, key, region(p, "inner"), 3, 0)
	p.Take()

	spans.Truncate(one)
	assert.Equal(t, []string{"0 on 1: s region_end inner #3 truncated", "0 on 1: s region_end outer #1 truncated"}, p.Take())
	assert.Equal(t, 1, spans.Len())
	assert.Equal(t, []bool{true, true, false}, []bool{spans.DiscardLateEnd(key), spans.DiscardLateEnd(key), spans.DiscardLateEnd(key)})
}

func TestAnEndWithNoBeginIsASpanOfNoLength(t *testing.T) {
	p := adaptertest.New(t)
	p.Now = 4
	p.NewTrack(1).NotifyUnmatched(region(p, "a"), 9, 2, stream.KeyBytes.Uint(1))
	assert.Equal(t, []string{"4 on 1: s region_begin a #9 parent=2 truncated", "4 on 1: s region_end a #9 bytes=1 truncated"}, p.Take())
}

func TestTooManyOpenSpansEndTheReplay(t *testing.T) {
	defer func(most int) { adapter.OpenSpans.Most = most }(adapter.OpenSpans.Most)
	adapter.OpenSpans.Most = 40
	p := adaptertest.New(t)
	var spans adapter.Spans
	stack := &adapter.Stack{Track: p.NewTrack(1)}
	begin := func(count int) (err error) {
		defer adapter.CatchLimit(&err)
		for range count {
			spans.Begin(stack, adapter.SpanKey{}, region(p, "a"), p.NewID(), 0)
		}
		return nil
	}
	require.NoError(t, begin(40))
	spans.Truncate(stack) // those that were ended early do not count
	require.NoError(t, begin(40))
	assert.EqualError(t, begin(1), "the trace is over the limit of 40 spans open at once in a process")
}

func TestSpansThatEndSoonAllocateNothing(t *testing.T) {
	p := adaptertest.New(t)
	var spans adapter.Spans
	stack := &adapter.Stack{Track: p.NewTrack(1)}
	unheard := stream.Must(stream.NewRegistry().Register("s")).Point(stream.Origin{Type: stream.RegionBegin})
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		for id := range uint64(3) {
			spans.Begin(stack, adapter.SpanKey{ID: id}, unheard, id, 0, stream.KeyBytes.Uint(id))
		}
		for id := range uint64(3) {
			spans.End(spans.Find(adapter.SpanKey{ID: id}), adapter.Signalled)
		}
	}))
}

// begun is a span whose real end has not come. The model is a list of them, the latest first.
type begun struct {
	id    uint64
	key   adapter.SpanKey
	stack *adapter.Stack
	span  *adapter.Span // nil once it has been ended early
}

func openIDs(model []begun, chosen func(begun) bool) (ids []uint64) {
	for _, b := range model {
		if b.span != nil && chosen(b) {
			ids = append(ids, b.id)
		}
	}
	return ids
}

func idsOf(spans []*adapter.Span) (ids []uint64) {
	for _, s := range spans {
		ids = append(ids, s.ID)
	}
	return ids
}

func TestSpansActAsAList(t *testing.T) {
	for seed := range uint64(30) {
		random, p := rand.New(rand.NewPCG(seed, 0)), adaptertest.New(t)
		stacks := []*adapter.Stack{{Track: p.NewTrack(1)}, {Track: p.NewTrack(2)}}
		var spans adapter.Spans
		var model []begun
		for range 400 {
			key, stack := adapter.SpanKey{ID: random.Uint64N(1 + seed)}, stacks[random.IntN(2)]
			latest := slices.IndexFunc(model, func(b begun) bool { return b.key == key })
			other := random.IntN(len(model) + 1)
			otherIsOpen := other < len(model) && model[other].span != nil
			switch step := random.IntN(20); {
			case step < 11:
				id := p.NewID()
				model = slices.Insert(model, 0, begun{id, key, stack, spans.Begin(stack, key, region(p, "a"), id, 0)})
			case step == 11 && otherIsOpen:
				spans.EndEarly(model[other].span, adapter.Truncated)
				model[other].span = nil
			case step == 12 && otherIsOpen:
				spans.Remove(model[other].span)
				model = slices.Delete(model, other, other+1)
			case latest < 0:
				require.False(t, spans.DiscardLateEnd(key), "seed %d", seed)
				require.Nil(t, spans.Find(key), "seed %d", seed)
			default:
				want := model[latest].span
				require.Equal(t, want == nil, spans.DiscardLateEnd(key), "seed %d", seed)
				if want != nil {
					require.Same(t, want, spans.Find(key), "seed %d", seed)
					spans.End(want, adapter.Signalled)
				}
				model = slices.Delete(model, latest, latest+1)
			}
			require.Equal(t, openIDs(model, func(begun) bool { return true }), idsOf(spans.All()), "seed %d", seed)
			require.Equal(t, openIDs(model, func(b begun) bool { return b.key == key }), idsOf(slices.Collect(spans.WithKey(key))), "seed %d", seed)
			require.Equal(t, openIDs(model, func(b begun) bool { return b.stack == stack }), idsOf(slices.Collect(stack.All())), "seed %d", seed)
		}
	}
}

func TestAnOperationTakesTheFirstFreeLaneOfItsDevice(t *testing.T) {
	p := adaptertest.New(t)
	var devices adapter.Devices
	var tracks []uint64
	for _, op := range []struct {
		device     uint64
		begin, end time.Duration
	}{{1, 10, 20}, {1, 15, 30}, {2, 15, 30}, {1, 20, 25}, {1, 0, 5}, {1, 22, 23}} {
		track := devices.Reserve(p.Process, op.device, op.begin, op.end).Track
		assert.Equal(t, stream.DeviceTrack, track.Kind)
		tracks = append(tracks, track.ID)
	}
	assert.Equal(t, []uint64{1_000_000, 1_000_001, 2_000_000, 1_000_000, 1_000_002, 1_000_002}, tracks)
}

func TestNotifyingOfThePastLeavesTheClock(t *testing.T) {
	p := adaptertest.New(t)
	p.Now = 9
	p.NewTrack(1).NotifyAt(4, region(p, "a"), 1, 0, adapter.Signalled)
	assert.Equal(t, []string{"4 on 1: s region_begin a #1"}, p.Take())
	assert.Equal(t, time.Duration(9), p.Now)
}

func TestAttributesThatAreBuiltInPlaceOutlastAnotherNotification(t *testing.T) {
	p := adaptertest.New(t)
	track := p.NewTrack(1)
	attrs := p.NewAttrs().WithInt(stream.KeySource, math.MaxUint64).WithUint(stream.KeyBytes, 2).WithBool(stream.KeyResumed, true)
	track.Notify(region(p, "a"), 1, 0, adapter.Signalled, stream.KeyBytes.Uint(9))
	track.NotifyWith(region(p, "b"), 2, 1, adapter.Inferred, attrs)
	assert.Equal(t, []string{
		"0 on 1: s region_begin a #1 bytes=9",
		"0 on 1: s region_begin b #2 parent=1 source=-1 bytes=2 resumed=true inferred",
	}, p.Take())
}

func TestLateEndsThatNeverComeAreForgotten(t *testing.T) {
	defer func(most int) { adapter.OpenSpans.Most = most }(adapter.OpenSpans.Most)
	adapter.OpenSpans.Most = 3
	var spans adapter.Spans
	for id := range uint64(4) {
		spans.ExpectLateEnd(adapter.SpanKey{ID: id})
	}
	assert.False(t, spans.DiscardLateEnd(adapter.SpanKey{ID: 0}))
	assert.True(t, spans.DiscardLateEnd(adapter.SpanKey{ID: 3}))
}
