package sched

import (
	"sync/atomic"
	"testing"
)

// BenchmarkNewID shows a difference only on several CPUs.
func BenchmarkNewID(b *testing.B) {
	var shared atomic.Uint64
	for _, c := range []struct {
		name string
		next func() uint64
	}{{"a counter for each P", NewID}, {"one counter", func() uint64 { return shared.Add(1) }}} {
		b.Run(c.name, func(b *testing.B) {
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					c.next()
				}
			})
		})
	}
}

func BenchmarkGoroutine(b *testing.B) {
	b.Run("g struct", func(b *testing.B) {
		for b.Loop() {
			Goroutine()
		}
	})
	b.Run("stack trace", func(b *testing.B) {
		for b.Loop() {
			idFromStackTrace()
		}
	})
}
