package metadata

import (
	"strconv"
	"testing"
)

const usualText = "the name of a kernel, of a usual length"

func BenchmarkNewKey(b *testing.B) {
	for b.Loop() {
		NewKey("route")
	}
}

func BenchmarkSetGet(b *testing.B) {
	first := NewKey("first")
	set := Set{first.Int(1), NewKey("second").String("text"), NewKey("third").Float(3)}
	for b.Loop() {
		set.Get(first)
	}
}

func BenchmarkInternString(b *testing.B) {
	b.Run("known", func(b *testing.B) {
		table := NewStrings()
		for b.Loop() {
			_, _ = table.Intern(usualText)
		}
	})
	b.Run("new", func(b *testing.B) {
		table := NewStrings()
		for i := 0; b.Loop(); i++ {
			_, _ = table.Intern(strconv.Itoa(i))
		}
	})
}

func BenchmarkLookupString(b *testing.B) {
	table := NewStrings()
	id, _ := table.Intern(usualText)
	for b.Loop() {
		table.Lookup(id)
	}
}

func BenchmarkInternObject(b *testing.B) {
	table := NewObjects()
	for b.Loop() {
		_, _ = table.Intern(IntValue(42))
	}
}
