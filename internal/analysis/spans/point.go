package spans

import (
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

// Point is what is known of a [stream.Point]. It is valid until the next is asked for.
type Point struct {
	source *stream.Point
	Class  *traits.Class
	Row    *rows.Row // nil for an end, and for an instant that tells of messages
	mutex  uint64    // the lock that its name stands for, if it is about one
	// call is that of its last span, which began under the other. The next mostly does too.
	call, under *rows.Call
}

// points keeps nothing for each point, since rows are enough to find all of it again.
// It only has a cache, indexed by address, which grows with the rows up to a limit.
type points struct {
	classes traits.Classes
	cache   []Point // its length is a power of two
}

const (
	leastCached, mostCached = 1 << 7, 1 << 13
	cachedPerRow            = 16
)

func newPoints() points { return points{cache: make([]Point, leastCached)} }

func (p *points) slot(source *stream.Point) *Point {
	const goldenRatio = 0x9e3779b97f4a7c15 // spreads addresses that are a fixed step apart
	hash := uint64(uintptr(unsafe.Pointer(source))) * goldenRatio >> 40
	return &p.cache[hash&uint64(len(p.cache)-1)]
}

// Point returns what is known of a point.
func (t *Table) Point(source *stream.Point) *Point {
	if slot := t.points.slot(source); slot.source == source {
		return slot
	}
	return t.lookUp(source)
}

// Class returns that of a point that is to have no row.
func (t *Table) Class(source *stream.Point) *traits.Class { return t.points.classes.Of(source) }

func (t *Table) lookUp(source *stream.Point) *Point {
	p := &t.points
	if size := len(p.cache); size < mostCached && size < cachedPerRow*len(t.Rows.All) {
		p.cache = make([]Point, 2*size)
	}
	slot, class := p.slot(source), p.classes.Of(source)
	*slot = Point{source: source, Class: class}
	if class.Ends || class.Role.IsMessaging() {
		return slot
	}
	slot.Row = t.Rows.Of(class, source.Origin().Payload)
	if class.Role == traits.Hold || class.Role == traits.Wait && class.Kind == stream.KindLock {
		slot.mutex = xxhash.Sum64String(slot.Row.Name()) | 1
	}
	return slot
}
