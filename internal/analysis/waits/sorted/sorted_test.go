package sorted

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/trace/spill"
)

type value struct {
	number int
	small  int8
}

func compareKeys(a, b Item[value]) int {
	return cmp.Or(cmp.Compare(a.Major, b.Major), cmp.Compare(a.Minor, b.Minor))
}

func randomItem(random *rand.Rand, number int) Item[value] {
	return Item[value]{Key{random.Int64N(20)<<58 - 1<<62, random.Uint64N(2) << 63}, value{number, int8(random.Int())}}
}

func TestASorterKeepsTheOrderOfEquals(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := NewSorter[value](Limits{spill.New(spill.Unlimited), 1 + random.IntN(200)})
		var want, got []Item[value]
		for i := range random.IntN(300) {
			want = append(want, randomItem(random, i))
			s.Add(want[i].Key, &want[i].Value)
		}
		slices.SortStableFunc(want, compareKeys)
		for s.Sort(); s.First() != nil; s.Drop() {
			got = append(got, *s.First())
		}
		require.Equal(t, want, got, "seed %d", seed)
	}
}

func TestAQueueAlwaysGivesItsLeast(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		q := NewQueue[value](Limits{spill.New(spill.Unlimited), 1 + random.IntN(20)})
		var held []Item[value]
		for i := 0; i < 200 || len(held) > 0; i++ {
			if i < 200 && (len(held) == 0 || random.IntN(3) > 0) {
				item := randomItem(random, i)
				held = append(held, item)
				q.Add(item.Key, item.Value)
				continue
			}
			require.Equal(t, slices.MinFunc(held, compareKeys).Key, q.First().Key, "seed %d", seed)
			at := slices.Index(held, *q.First())
			held = slices.Delete(held, at, at+1)
			q.Drop()
		}
		require.Nil(t, q.First())
	}
}
