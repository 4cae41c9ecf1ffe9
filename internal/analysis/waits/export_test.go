package waits

import "testing"

// SpillAfter has sorters keep only so many items in memory, for the rest of a test.
func SpillAfter(t testing.TB, items int) {
	before := itemsInMemory
	itemsInMemory = items
	t.Cleanup(func() { itemsInMemory = before })
}
