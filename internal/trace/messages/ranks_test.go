package messages

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestListsOfRanks(t *testing.T) {
	ranks, ok := ParseRanks("0-3,8,20-14/3,5-4")
	require.True(t, ok)
	want := []int32{0, 1, 2, 3, 8, 20, 17, 14, 5, 4}
	assert.Equal(t, want, slices.Collect(ranks.All()))
	assert.Equal(t, len(want), ranks.Len())
	for rank := range int32(25) {
		assert.Equal(t, slices.Index(want, rank), ranks.Index(rank), "rank %d", rank)
	}
}

func TestWhatIsNoListOfRanks(t *testing.T) {
	for _, text := range []string{"-", "1,", "a", "1-2/0", "1-2-3", "16777216", "0-16777215,1", "+1"} {
		_, ok := ParseRanks(text)
		assert.False(t, ok, text)
	}
}
