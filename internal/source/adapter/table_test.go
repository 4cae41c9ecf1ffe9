package adapter

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestATableActsAsAMap(t *testing.T) {
	for seed := range uint64(20) {
		random, model := rand.New(rand.NewPCG(seed, 0)), map[uint64]int{}
		var table Table[int]
		for step := range 3000 {
			switch key := random.Uint64N(10 + 20*seed); random.IntN(3) {
			case 0:
				table.Set(key, step)
				model[key] = step
			case 1:
				table.Delete(key)
				delete(model, key)
			default:
				require.Equal(t, model[key], table.Get(key), "seed %d", seed)
			}
		}
		require.Equal(t, slices.Sorted(maps.Keys(model)), slices.Sorted(table.Keys()), "seed %d", seed)
	}
}
