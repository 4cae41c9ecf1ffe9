package stream

// Invariants of the details:
//
//  1. spares[p] is read, written and marked as taken only while pinned to P number p.
//  2. Whoever took a detail gives it back, from any P, with a store that follows all use of it.
//     One that is never given back, because a handler ended its goroutine, only makes that P use the pool.
//  3. A detail that has been given back keeps none of the program's strings alive.

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/capture/race"
	"github.com/weft/weft/internal/capture/sched"
	"github.com/weft/weft/metadata"
)

// detail holds the parent and a copy of the attributes during one notification. Handing on
// the caller's own would move them to the heap, even when nobody listens.
type detail struct {
	Occurrence
	taken  uint32
	pooled bool
	room   [usualAttrs]metadata.Attr
}

// usualAttrs makes a detail 256 bytes, so that two never share a cache line.
const usualAttrs = 4

var (
	// spares has a detail for each P. Taking one costs half of what the pool's Get and Put do: see BenchmarkDetail.
	spares [256]*detail
	// detailPool serves when a P's spare is taken, by a handler that notifies, waits or was preempted.
	detailPool = sync.Pool{New: func() any { return newDetail(true) }}
)

func newDetail(pooled bool) *detail {
	d := &detail{pooled: pooled}
	d.Attrs = d.room[:0]
	return d
}

// takeSpare needs the caller to be pinned to p. It returns nil if there is none to take,
// and always under the race detector, which cannot see that pinning orders accesses.
func takeSpare(p int) *detail {
	if race.Enabled || uint(p) >= uint(len(spares)) {
		return nil
	}
	d := spares[p]
	if d == nil {
		return nil
	}
	if atomic.LoadUint32(&d.taken) != 0 {
		return nil
	}
	d.taken = 1
	return d
}

// takeOther is for when takeSpare has none. It gives the P a spare for next time.
func takeOther() *detail {
	if !race.Enabled {
		if p := sched.Pin(); p < len(spares) && spares[p] == nil {
			spares[p] = newDetail(false)
		}
		sched.Unpin()
	}
	return detailPool.Get().(*detail)
}

func (d *detail) fill(parent uint64, attrs []metadata.Attr) {
	if cap(d.Attrs) < len(attrs) {
		d.Attrs = make(metadata.Set, len(attrs))
	}
	d.Parent = parent
	d.Attrs = d.Attrs[:len(attrs)]
	for i, to := 0, d.Attrs; i < len(attrs); i++ { // by field: a wider load of what was just stored would stall
		to[i].Key, to[i].Value = attrs[i].Key, attrs[i].Value
	}
}

func (d *detail) giveBack() {
	for i := range d.Attrs {
		d.Attrs[i].Value = metadata.Value{}
	}
	if d.pooled {
		detailPool.Put(d)
	} else {
		d.giveBackSpare()
	}
}

// giveBackSpare is giveBack for a spare that holds no string.
func (d *detail) giveBackSpare() {
	if runtime.GOARCH == "amd64" {
		d.taken = 0 // stores are seen in order here, and Go's atomic store is a full fence
	} else {
		atomic.StoreUint32(&d.taken, 0)
	}
}
