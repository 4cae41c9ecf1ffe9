package clock

import "testing"

func BenchmarkNow(b *testing.B) {
	b.Run("calibrated", func(b *testing.B) {
		for Best() == Counter && calibrated.Load() == nil {
			Now()
		}
		for b.Loop() {
			Now()
		}
	})
	b.Run("system", func(b *testing.B) {
		for b.Loop() {
			Monotonic()
		}
	})
}
