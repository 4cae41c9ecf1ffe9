package hashset

import (
	"math"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func equals(want int) func(*int) bool { return func(n *int) bool { return *n == want } }

func spread(n int) uint64 { return uint64(n) * 0x9e3779b97f4a7c15 >> 20 }

func TestEntriesAreFoundAndListedInOrderWhateverTheirHashes(t *testing.T) {
	for name, hash := range map[string]func(int) uint64{
		"spread":              spread,
		"equal, in last slot": func(int) uint64 { return math.MaxUint64 },
		"high bits only":      func(n int) uint64 { return uint64(n) << 31 },
	} {
		var set Set[int]
		assert.Empty(t, set.All(), name)
		added := make([]*int, 500)
		for n := range added {
			require.Nil(t, set.Find(hash(n), equals(n)), name)
			added[n] = &n
			set.Add(hash(n), added[n])
		}
		for n, entry := range added {
			require.Same(t, entry, set.Find(hash(n), equals(n)), name)
		}
		assert.Equal(t, added, set.All(), name)
	}
}

func TestAReaderFindsAllThatWasAddedWhileTheSetGrows(t *testing.T) {
	const count = 50_000
	var set Set[int]
	var added, missed atomic.Int64
	var readers sync.WaitGroup
	for range 2 {
		readers.Go(func() {
			for last := 0; last < count; last = int(added.Load()) {
				for _, n := range []int{last, last / 2} {
					if n > 0 && set.Find(spread(n), equals(n)) == nil {
						missed.Add(1)
					}
				}
				set.Find(spread(last+1), equals(last+1)) // reads the slot that is being written
			}
		})
	}
	for n := 1; n <= count; n++ {
		set.Add(spread(n), &n)
		added.Store(int64(n))
	}
	readers.Wait()
	assert.Zero(t, missed.Load())
}
