package xpti

// Invariants of an eventTable:
//
//  1. An event lives in the shard that its ID picks. IDs end in the number of the
//     P that made them, so goroutines that run side by side use different shards.
//  2. A shard's map and its slots change only under its lock. A slot is reused
//     after a release, so memory follows the live events.
//  3. A slot's attributes are immutable and carry the ID of their event. Notifying
//     therefore takes no lock, and a stale Event never sees its successor's.

import (
	"sync"
	"sync/atomic"

	"github.com/weft/weft/metadata"
)

type eventTable struct{ shards [64]eventShard }

type eventShard struct {
	mu   sync.Mutex
	live map[uint64]*eventSlot
	free *eventSlot
	_    [104]byte // keeps the next shard off these cache lines
}

type eventSlot struct {
	shard *eventShard
	event Event
	attrs atomic.Pointer[eventAttrs]
	next  *eventSlot
	_     [64]byte // likewise
}

type eventAttrs struct {
	id  uint64
	set metadata.Set
}

func (t *eventTable) shard(id uint64) *eventShard { return &t.shards[id%uint64(len(t.shards))] }

func (t *eventTable) retain(e *Event) {
	s := t.shard(e.id)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.live == nil {
		s.live = make(map[uint64]*eventSlot)
	}
	if s.free == nil {
		s.free = &eventSlot{shard: s}
	}
	e.slot, s.free = s.free, s.free.next
	e.slot.event, s.live[e.id] = *e, e.slot
}

func (t *eventTable) lookup(id uint64) (Event, bool) {
	s := t.shard(id)
	s.mu.Lock()
	defer s.mu.Unlock()
	if slot := s.live[id]; slot != nil {
		return slot.event, true
	}
	return Event{}, false
}

func (slot *eventSlot) release(id uint64) {
	s := slot.shard
	s.mu.Lock()
	defer s.mu.Unlock()
	if slot.event.id != id {
		return
	}
	delete(s.live, id)
	slot.event.id = 0
	if slot.attrs.Load() != nil {
		slot.attrs.Store(nil)
	}
	slot.next, s.free = s.free, slot
}

func (slot *eventSlot) attrsOf(id uint64) metadata.Set {
	if attrs := slot.attrs.Load(); attrs != nil && attrs.id == id {
		return attrs.set
	}
	return nil
}

func (slot *eventSlot) update(id uint64, change func(old metadata.Set) metadata.Set) {
	slot.shard.mu.Lock()
	defer slot.shard.mu.Unlock()
	if slot.event.id == id {
		slot.attrs.Store(&eventAttrs{id, change(slot.attrsOf(id))})
	}
}
