package payload

import (
	"hash/maphash"
	"testing"

	"github.com/puzpuzpuz/xsync/v3"
)

var usual = Payload{Name: "a known place", File: "bench/known.go", Line: 1}

// plainTable is what a Table would be with a general concurrent map.
type plainTable struct {
	entries *xsync.MapOf[Payload, *Payload]
}

func (t plainTable) intern(p Payload) *Payload {
	if known, ok := t.entries.Load(p); ok {
		return known
	}
	known, _ := t.entries.LoadOrStore(p, new(p))
	return known
}

func BenchmarkIntern(b *testing.B) {
	for _, c := range []struct {
		name string
		step int // of the line
	}{{"known", 0}, {"new", 1}} {
		b.Run(c.name+"/Table", func(b *testing.B) {
			b.ReportAllocs()
			table := NewTable()
			for p := usual; b.Loop(); p.Line += c.step {
				_, _ = table.Intern(p)
			}
		})
		b.Run(c.name+"/xsync", func(b *testing.B) {
			b.ReportAllocs()
			table := plainTable{xsync.NewMapOf[Payload, *Payload]()}
			for p := usual; b.Loop(); p.Line += c.step {
				table.intern(p)
			}
		})
	}
}

// BenchmarkInternInTwoFiles is BenchmarkIntern/new where no payload can share the text of the one before.
func BenchmarkInternInTwoFiles(b *testing.B) {
	b.ReportAllocs()
	table, files := NewTable(), [2]string{"bench/first.go", "bench/other.go"}
	for p := usual; b.Loop(); p.Line++ {
		p.File = files[p.Line%2]
		_, _ = table.Intern(p)
	}
}

func BenchmarkHash(b *testing.B) {
	b.Run("quickHash", func(b *testing.B) {
		for b.Loop() {
			usual.quickHash()
		}
	})
	b.Run("maphash", func(b *testing.B) {
		for b.Loop() {
			maphash.Comparable(seed, usual)
		}
	})
	b.Run("ID", func(b *testing.B) {
		for b.Loop() {
			usual.ID()
		}
	})
}

func BenchmarkCompare(b *testing.B) {
	table := NewTable()
	_, _ = table.Intern(usual)
	for _, c := range []struct {
		name    string
		matches func(*Interned) bool
	}{
		{"holds", func(entry *Interned) bool { return entry.holds(&usual) }},
		{"whole", func(entry *Interned) bool { return entry.Payload() == usual }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				table.byContent.Find(usual.quickHash(), c.matches)
			}
		})
	}
}

func BenchmarkLookup(b *testing.B) {
	table := NewTable()
	entry, _ := table.Intern(usual)
	for b.Loop() {
		table.Lookup(entry.ID())
	}
}
