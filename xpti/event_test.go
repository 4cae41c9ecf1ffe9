package xpti_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

var place = payload.Payload{Name: "foo", File: "foo.go", Line: 1, Column: 4, Address: 13}

func makeEvent(f *xpti.Framework) xpti.Event {
	return stream.Must(f.MakeEvent(place, stream.KindAlgorithm, stream.Active))
}

func TestEachVisitIsAnEventOfItsOwn(t *testing.T) {
	f := xpti.New()
	first, second := makeEvent(f), makeEvent(f)
	assert.Equal(t, []uint64{1, 2}, []uint64{first.Instance(), second.Instance()})
	assert.True(t, first.ID() != 0 && second.ID() != 0 && first.ID() != second.ID())
	assert.Equal(t, []any{place, stream.KindAlgorithm, stream.Active}, []any{first.Payload().Payload(), first.Kind(), first.Activity()})
	assert.Same(t, first.Payload(), second.Payload())

	elsewhere := place
	elsewhere.Address++
	other := stream.Must(f.MakeEvent(elsewhere, 0, 0))
	assert.Equal(t, uint64(1), other.Instance())
	assert.NotEqual(t, first.Payload().ID(), other.Payload().ID())

	_, err := f.MakeEvent(payload.Payload{}, 0, 0)
	assert.ErrorIs(t, err, payload.ErrEmpty)
}

func TestFlagsAndEdges(t *testing.T) {
	f := xpti.New()
	from, to, edge := makeEvent(f), makeEvent(f), makeEvent(f)
	source, target := edge.Edge()
	assert.Equal(t, []any{xpti.Flags(0x39), uint64(0), uint64(0)}, []any{edge.Flags(), source, target})
	edge.SetEdge(from.ID(), to.ID())
	source, target = edge.Edge()
	assert.Equal(t, []any{xpti.Flags(0x3f), from.ID(), to.ID()}, []any{edge.Flags(), source, target})
	assert.Zero(t, xpti.Event{}.Flags())
}

func TestMetadataBelongsToOneInstance(t *testing.T) {
	f, key := xpti.New(), metadata.NewKey("n")
	first, second := makeEvent(f), makeEvent(f)
	assert.Empty(t, first.Attrs())
	first.Set(key.Int(0))
	first.Set(key.Int(1))
	second.Set(key.Int(2))
	assert.Equal(t, []metadata.Set{{key.Int(1)}, {key.Int(2)}}, []metadata.Set{first.Attrs(), second.Attrs()})
}

func TestAnEventIsFoundUntilItIsReleased(t *testing.T) {
	f := xpti.New()
	event := makeEvent(f)
	found, ok := f.LookupEvent(event.ID())
	assert.True(t, ok && found == event)
	event.Release()
	_, ok = f.LookupEvent(event.ID())
	assert.False(t, ok)

	next := makeEvent(f)
	event.Release()
	_, ok = f.LookupEvent(next.ID())
	assert.True(t, ok, "a stale copy cannot release its successor")
	assert.Equal(t, uint64(2), next.Instance())
	_, ok = f.Payloads().Lookup(place.ID())
	assert.True(t, ok)
}

func TestEveryTypeIsHeardByThoseWhoAskedForIt(t *testing.T) {
	vendor := stream.Must(stream.NewVendor(t.Name()))
	first, second := stream.Must(vendor.Span("first")), stream.Must(vendor.Span("second"))
	types := []stream.Type{first, first.End(), second, second.End(), stream.Must(vendor.Instant("third"))}
	for typ := range stream.Type(128) {
		if name := typ.String(); name[0] > '9' {
			types = append(types, typ)
		}
	}
	require.Len(t, types, 5+37)

	f := xpti.New()
	streams, event := []*xpti.Stream{f.NewStream("even", "1"), f.NewStream("odd", "1")}, makeEvent(f)
	var heard []stream.Type
	for i, typ := range types {
		f.Subscribe(subscriber.Func(func(n stream.Notification) {
			assert.Equal(t, []any{typ, event.ID(), uint64(9)}, []any{n.Type(), n.ID(), n.Parent()})
			heard = append(heard, typ)
		}), subscriber.Options{Streams: []string{streams[i%2].Name()}, Types: []stream.Type{typ}})
	}
	for i, typ := range types {
		assert.True(t, streams[i%2].EnabledFor(typ) && !streams[1-i%2].EnabledFor(typ), typ)
		streams[0].Notify(typ, event, 9)
		streams[1].Notify(typ, event, 9)
	}
	assert.Equal(t, types, heard)

	require.ErrorIs(t, f.Streams().Unregister("never registered"), stream.ErrNotFound)
	require.NoError(t, f.Streams().Unregister("even"))
	assert.False(t, slices.ContainsFunc(types, streams[0].EnabledFor))
}

func TestEventsUnderContention(t *testing.T) {
	const goroutines, each = 4, 5000
	f, key := xpti.New(), metadata.NewKey("id")
	s := f.NewStream("s", "1")
	f.Subscribe(subscriber.Func(func(n stream.Notification) {
		event, ok := f.LookupEvent(n.ID())
		assert.True(t, ok && n.Attrs().Get(key) == metadata.UintValue(event.ID()))
	}), subscriber.Options{})
	var instances [goroutines][]uint64
	var group sync.WaitGroup
	handed := make(chan xpti.Event, 100)
	for g := range instances {
		group.Go(func() {
			for range each {
				event := makeEvent(f)
				event.Set(key.Uint(event.ID()))
				instances[g] = append(instances[g], event.Instance())
				handed <- event
				event = <-handed
				s.Notify(stream.Signal, event, 0)
				event.Release()
			}
		})
	}
	group.Wait()
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(instances[:]...))))
	assert.Equal(t, []uint64{1, goroutines * each, goroutines * each}, []uint64{all[0], all[len(all)-1], uint64(len(all))})
}
