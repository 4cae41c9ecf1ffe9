package timeline

// Finding the allocations that are never freed.

import (
	"math"
	"time"

	"github.com/weft/weft/internal/trace"
	"github.com/weft/weft/metadata"
)

// maxLive is for how many blocks of a process at a time the allocation is kept.
const maxLive = 1 << 14

type blockKey struct {
	space   string
	address uint64
}

// release takes the attributes of a free, or of an allocation that takes the address again.
func (t *Timeline) release(attrs metadata.Set) {
	if extent := trace.ExtentOf(attrs); !t.table.Late {
		delete(t.live, blockKey{extent.Space, extent.Address})
	}
}

// keepLive takes an allocation that has ended, and the attributes of its end. Its size is its bytes.
func (t *Timeline) keepLive(e *ending, attrs metadata.Set) {
	if extent := trace.ExtentOf(attrs); extent.Address != 0 && len(t.live) < maxLive {
		t.live[blockKey{extent.Space, extent.Address}] = sized{e.instance(), time.Duration(min(extent.Bytes, math.MaxInt64))}
	}
}

func (t *Timeline) addLeaks(to *worst[Subject]) {
	for _, s := range t.live {
		to.gather(OfFault(Leak, "", s.Row.Place()), s)
	}
}
