package goprobe_test

import (
	"testing"
	"unsafe"

	"github.com/weft/weft/internal/capture/clock"
	"github.com/weft/weft/internal/capture/goprobe"
	"github.com/weft/weft/internal/capture/ring"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
)

// discard is a recorder that empties the rings unread when it is woken. It serves one goroutine.
type discard struct{ rings []*ring.Reader }

func (d *discard) Share(size int, _ bool) ([]byte, error) {
	memory := unsafe.Slice((*byte)(unsafe.Pointer(&make([]uint64, size/8)[0])), size)
	reader, err := ring.NewReader(memory, func() {})
	d.rings = append(d.rings, reader)
	return memory, err
}

func (d *discard) Wake() bool {
	for _, r := range d.rings {
		r.Snapshot()
		r.Skip()
		r.Publish()
	}
	return true
}

// recordedRegion has been once round its ring, so that the kernel has supplied the pages.
func recordedRegion(b *testing.B) *xpti.Tracepoint {
	f := xpti.New()
	probe := goprobe.New(ring.Settings{Clock: clock.Best(), Bytes: ring.DefaultBytes}, new(discard))
	f.Streams().Listen(stream.Listener{Handler: goprobe.Handler[stream.Notification]{Probe: probe}})
	region := f.NewStream("s", "1").Tracepoint(stream.Region, "region")
	const spanBytes = 64
	for range ring.DefaultBytes / spanBytes {
		region.Begin().End()
	}
	b.ResetTimer()
	return region
}

// BenchmarkFloor is the least that a recorded span can cost.
func BenchmarkFloor(b *testing.B) {
	source := clock.Best()
	for range b.N {
		source.Ticks()
		source.Ticks()
	}
}

func BenchmarkSpan(b *testing.B) {
	region := recordedRegion(b)
	for range b.N {
		region.Begin().End()
	}
}

func BenchmarkSpanWithAttrs(b *testing.B) {
	b.ReportAllocs()
	region, route, n := recordedRegion(b), metadata.NewKey("route"), metadata.NewKey("n")
	for i := range b.N {
		region.Begin(route.String("/items"), n.Int(int64(i))).End()
	}
}

// BenchmarkSpanByExportedCalls is BenchmarkSpan without the shortcut that makes the ID while it writes the begin.
func BenchmarkSpanByExportedCalls(b *testing.B) {
	point := (*stream.Point)(recordedRegion(b))
	for range b.N {
		end, id := beginByExportedCalls(point, 0, nil)
		end.Notify(id, 0)
	}
}

// beginByExportedCalls stands for the function that Begin calls, which is too large to be inlined.
//
//go:noinline
func beginByExportedCalls(point *stream.Point, parent uint64, attrs []metadata.Attr) (end *stream.Point, id uint64) {
	id = xpti.NewID()
	point.Notify(id, parent, attrs...)
	return point.End(), id
}
