package xpti

import (
	"sync"
	"testing"

	"github.com/weft/weft/internal/capture/sched"
)

// BenchmarkEventTable retains and releases an event. Each plain table reuses one slot, so that it allocates nothing either.
func BenchmarkEventTable(b *testing.B) {
	b.Run("eventTable", func(b *testing.B) {
		var table eventTable
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				id := sched.NewID()
				table.retain(nil, id, 1, 0, 0).release(id)
			}
		})
	})
	for _, c := range []struct {
		name   string
		shards uint64
	}{{"a map for each shard", eventShards}, {"one map", 1}} {
		b.Run(c.name, func(b *testing.B) {
			shards := make([]plainShard, c.shards)
			for i := range shards {
				shards[i].slots = make(map[uint64]*eventSlot)
			}
			b.RunParallel(func(pb *testing.PB) {
				slot := new(eventSlot)
				for pb.Next() {
					id := sched.NewID()
					shards[sched.CounterOf(id)&(c.shards-1)].retainAndRelease(id, slot)
				}
			})
		})
	}
}

type plainShard struct {
	mu    sync.Mutex
	slots map[uint64]*eventSlot
	_     [112]byte
}

func (s *plainShard) retainAndRelease(id uint64, slot *eventSlot) {
	s.mu.Lock()
	s.slots[id] = slot
	s.mu.Unlock()
	s.mu.Lock()
	delete(s.slots, id)
	s.mu.Unlock()
}
