package waits

import "testing"

// SpillAfter has sorters keep only so many items in memory, for the rest of a test.
func SpillAfter(t testing.TB, items int) {
	before := itemsInMemory
	itemsInMemory = items
	t.Cleanup(func() { itemsInMemory = before })
}

// KeepInMemory has all but so many bytes of the sorters' runs go to a file, for the rest of a test.
func KeepInMemory(t testing.TB, bytes int) {
	before := bytesInMemory
	bytesInMemory = bytes
	t.Cleanup(func() { bytesInMemory = before })
}
