package recent

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExactlyTheLastEntriesAreFound(t *testing.T) {
	for _, lookUpEvery := range []int{1, 1000, Size + 7} {
		var table Table[int, int]
		for n := range 3 * Size {
			table.Add(0, uint64(n), -n)
			if n%lookUpEvery != 0 {
				continue
			}
			oldest := max(0, n-Size+1)
			value, isKnown := table.Find(0, uint64(oldest))
			_, isOlderKnown := table.Find(0, uint64(oldest-1))
			if !isKnown || isOlderKnown || value != -oldest {
				require.Failf(t, "wrong entries", "after %d: %d, %v, %v", n, value, isKnown, isOlderKnown)
			}
		}
		assert.LessOrEqual(t, len(table.numbers), Size)
	}
}

func TestAKeyThatIsAddedAgainOutlivesItsFirstEntry(t *testing.T) {
	var table Table[int, string]
	table.Add(-1, 0, "first")
	table.Add(-2, 0, "")
	table.Add(-1, 0, "second")
	table.Add(-1, 0, "third")
	table.Find(0, 0)
	for n := range Size - 1 {
		table.Add(0, uint64(n), "")
	}
	value, _ := table.Find(-1, 0)
	assert.Equal(t, "third", value)

	table.Clear()
	_, isKnown := table.Find(-1, 0)
	assert.False(t, isKnown)
}
