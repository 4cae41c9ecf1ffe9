package series

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

func TestASeriesKeepsItsTotalInBoundedMemory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var s, most Series
		var total time.Duration
		moment := rapid.OneOf(rapid.Int64Range(0, int64(time.Second)), rapid.Int64Range(0, math.MaxInt64))
		for range rapid.IntRange(1, 20).Draw(t, "count") {
			from, to := time.Duration(moment.Draw(t, "from")), time.Duration(moment.Draw(t, "to"))
			amount := time.Duration(rapid.Int64Range(0, int64(time.Hour)).Draw(t, "amount"))
			s.Add(from, to, amount)
			most.KeepMost(&s)
			total += amount
		}
		assert.Equal(t, []time.Duration{total, total}, []time.Duration{s.Total(), s.Between(0, math.MaxInt64)})
		assert.GreaterOrEqual(t, most.Total(), total)
		assert.LessOrEqual(t, max(len(s.amounts), len(most.amounts)), mostBuckets)
	})
}

func TestOnlyWhatWasSpentSideBySideOverlaps(t *testing.T) {
	const second = 1 << 30 // about
	var first, both, later Series
	first.Add(0, second, second)
	later.Add(second, 2*second, second/2)
	both.KeepMost(&first)
	both.KeepMost(&first)
	both.KeepMost(&later)
	assert.Equal(t, []time.Duration{second, second / 2}, []time.Duration{both.Between(0, second), both.Between(second, 2*second)})
}
