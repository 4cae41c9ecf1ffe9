package self

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/internal/capture/goprobe"
	"github.com/weft/weft/internal/capture/recorder"
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/tracefile"
	"github.com/weft/weft/stream"
)

const beginPoint = 1

// begin is that of a span whose ID is its time.
func begin(at int64) record.Record {
	return record.Record{Header: record.NewHeader(goprobe.Notification, 2, beginPoint), Time: at, Args: []uint64{1, uint64(at)}}
}

func loss(at int64) record.Record {
	return record.Record{Header: record.NewHeader(record.Lost, 1, 0), Time: at, Args: []uint64{1}}
}

// generation lasts for 100 ns, and has two tracks.
func generation(number uint32, tracks [2][]record.Record) recorder.Sealed {
	process := []record.Record{definition(record.Process, 1, []byte("service"))}
	blocks := appendBlocks(nil, tracefile.Block{Type: tracefile.Definitions, Process: 1}, process)
	for i, records := range tracks {
		blocks = appendBlocks(blocks, tracefile.Block{Type: tracefile.Records, Process: 1, Track: uint32(i + 1)}, records)
	}
	first := 100 * int64(number)
	blocks = append(blocks, tracefile.Block{Type: tracefile.Seal, Sequence: uint32(len(blocks)), First: first, Last: first + 100})
	g := recorder.Sealed{Number: number}
	for _, b := range blocks {
		b.Generation = number
		g.Data = b.Append(g.Data)
	}
	return g
}

func TestASpanThatBeganWhileAnotherTrackWasLosingEventsIsNotShownAsOpen(t *testing.T) {
	var o openSpans
	o.follow(generation(0, [2][]record.Record{}))
	o.points[beginPoint] = &point{id: beginPoint, endType: stream.Region.End(), isBegin: true}
	for i, step := range []struct {
		tracks [2][]record.Record
		open   []uint64
	}{
		{[2][]record.Record{{begin(110)}, {begin(120)}}, []uint64{110, 120}},
		{[2][]record.Record{{loss(210)}, {begin(220)}}, nil},
		{[2][]record.Record{{begin(320)}, {begin(310), begin(330)}}, []uint64{320, 330}},
		{[2][]record.Record{{begin(410)}, nil}, []uint64{320, 330, 410}},
	} {
		o.follow(generation(uint32(i+1), step.tracks))
		var open []uint64
		for _, s := range o.inOrder() {
			open = append(open, s.id)
		}
		assert.Equal(t, step.open, open, "generation %d", i+1)
	}
}
