package hashset

import (
	"runtime"
	"strconv"
	"sync"
	"testing"

	"github.com/puzpuzpuz/xsync/v3"
)

// table is a Set, or a general concurrent map in its place.
type table struct {
	add  func(entry *int)
	find func(n int) *int
}

var tables = []struct {
	name string
	make func() table
}{
	{"Set", func() table {
		s := new(Set[int])
		return table{
			func(entry *int) { s.Add(spread(*entry), entry) },
			func(n int) *int { return s.Find(spread(n), func(entry *int) bool { return *entry == n }) },
		}
	}},
	{"xsync", func() table {
		m := xsync.NewMapOf[int, *int]()
		return table{
			func(entry *int) { m.Store(*entry, entry) },
			func(n int) *int { entry, _ := m.Load(n); return entry },
		}
	}},
	{"sync.Map", func() table {
		m := new(sync.Map)
		return table{
			func(entry *int) { m.Store(*entry, entry) },
			func(n int) *int { entry, _ := m.Load(n); return entry.(*int) },
		}
	}},
}

var sizes = []int{1, 100_000}

func numbers(count int) []int {
	all := make([]int, count)
	for i := range all {
		all[i] = i
	}
	return all
}

func filled(t table, entries []int) table {
	for i := range entries {
		t.add(&entries[i])
	}
	return t
}

func forEachTable(b *testing.B, run func(b *testing.B, empty func() table, entries []int)) {
	for _, size := range sizes {
		for _, t := range tables {
			b.Run(strconv.Itoa(size)+"/"+t.name, func(b *testing.B) { run(b, t.make, numbers(size)) })
		}
	}
}

func BenchmarkFind(b *testing.B) {
	forEachTable(b, func(b *testing.B, empty func() table, entries []int) {
		t := filled(empty(), entries)
		for i := 0; b.Loop(); i++ {
			t.find(i % len(entries))
		}
	})
}

// BenchmarkAdd fills a whole table in each operation.
func BenchmarkAdd(b *testing.B) {
	forEachTable(b, func(b *testing.B, empty func() table, entries []int) {
		for b.Loop() {
			filled(empty(), entries)
		}
		kept := make([]table, max(1, 1000/len(entries)))
		before := liveHeap()
		for i := range kept {
			kept[i] = filled(empty(), entries)
		}
		b.ReportMetric((liveHeap()-before)/float64(len(kept)*len(entries)), "B-kept/entry")
		runtime.KeepAlive(kept)
	})
}

func liveHeap() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
