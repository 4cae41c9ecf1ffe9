package stream_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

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
