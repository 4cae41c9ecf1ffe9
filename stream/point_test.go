package stream_test

import (
	"reflect"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

func TestABeginAndItsEndAreOnePairWhicheverIsAskedForFirst(t *testing.T) {
	for _, first := range []stream.Type{stream.RegionBegin, stream.RegionEnd} {
		r := stream.NewRegistry()
		made := point(r, "s", first)
		begin, end := point(r, "s", stream.RegionBegin), point(r, "s", stream.RegionEnd)
		assert.Same(t, made, point(r, "s", first))
		assert.Same(t, end, begin.End())
		assert.Nil(t, end.End())

		var heard log
		stop := r.Listen(stream.Listener{Handler: &heard})
		begin.Notify(0, 0)
		end.Notify(0, 0)
		stop()
		assert.Equal(t, log{"s region_begin", "s region_end"}, heard)
		assert.False(t, begin.Enabled() || end.Enabled())
	}
}

func TestInstantsWhoseNumbersDifferInTheLowestBitStayApart(t *testing.T) {
	r := stream.NewRegistry()
	for range 2 {
		for _, instant := range []stream.Type{stream.QueueCreate, stream.QueueDestroy} {
			assert.Equal(t, instant, point(r, "s", instant).Origin().Type)
		}
	}
}

func TestAPayloadBeginsWithTheFieldThatStreamsWrite(t *testing.T) {
	field := reflect.TypeFor[payload.Interned]().Field(0)
	assert.Equal(t, "firstPoint", field.Name)
	assert.Equal(t, reflect.TypeFor[atomic.Uint32](), field.Type)
}

// A payload leads to its first point by an index, at which other streams have other points.
func TestStreamsThatSharePayloadsHaveOnePointForEachOrigin(t *testing.T) {
	const payloads = 300
	types := []stream.Type{stream.Signal, stream.RegionEnd, stream.RegionBegin, stream.TaskBegin, stream.TaskEnd}
	table, registry := payload.NewTable(), stream.NewRegistry()
	streams := []*stream.Stream{stream.Must(registry.Register("a")), stream.Must(registry.Register("b")), stream.Must(stream.NewRegistry().Register("a"))}
	type request struct {
		stream *stream.Stream
		origin stream.Origin
	}
	var got [4]map[request]*stream.Point
	var group sync.WaitGroup
	for g := range got {
		got[g] = make(map[request]*stream.Point)
		group.Go(func() {
			for line := 1; line <= payloads; line++ {
				at := stream.Must(table.Intern(payload.Payload{Line: line}))
				for i := range len(streams) * len(types) { // in another order for each line and goroutine
					turn := i + line + g
					r := request{streams[turn%len(streams)], stream.Origin{Type: types[turn%len(types)], Payload: at}}
					got[g][r] = r.stream.Point(r.origin)
				}
			}
		})
	}
	group.Wait()
	registry.Listen(stream.Listener{Handler: new(log)})
	require.Len(t, got[0], payloads*len(streams)*len(types))
	for r, p := range got[0] {
		require.True(t, r == request{p.Stream(), p.Origin()}) //nolint:testifylint // Equal would take copies for the same pointers
		require.Equal(t, r.stream != streams[2], p.Enabled())
		for _, others := range got[1:] {
			require.Same(t, p, others[r])
		}
	}
}
