package xpti

// Invariants of an eventTable:
//
//  1. An event lives in the shard that its ID picks. IDs hold the number of the
//     P that made them, so goroutines that run side by side use different shards.
//  2. A shard's table and its slots change only under its lock. A slot is reused
//     after a release, so memory follows the most events that were ever live.
//  3. A slot's attributes are immutable and carry the ID of their event. Notifying
//     therefore takes no lock, and a stale Event never sees its successor's.

import (
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/capture/sched"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// eventTable makes its shards when they are first used. Reading a job takes a
// framework for each of thousands of files, and retains no event.
type eventTable struct {
	shards atomic.Pointer[[eventShards]eventShard]
}

const eventShards = 64

// eventShard chains its live slots in a table of its own, which takes under half
// the time of adding to and deleting from a Go map: see BenchmarkEventTable.
type eventShard struct {
	mu      sync.Mutex
	buckets []*eventSlot // a power of two of them, and no fewer than slots
	slots   int
	free    *eventSlot
	_       [80]byte // keeps the next shard off these cache lines
}

type eventSlot struct {
	shard *eventShard
	event Event
	attrs atomic.Pointer[eventAttrs]
	next  *eventSlot // in its bucket, or among the free
	_     [64]byte   // likewise
}

type eventAttrs struct {
	id  uint64
	set metadata.Set
}

func (t *eventTable) shard(id uint64) *eventShard {
	if t.shards.Load() == nil {
		t.shards.CompareAndSwap(nil, new([eventShards]eventShard))
	}
	return &t.shards.Load()[sched.CounterOf(id)%eventShards]
}

// link returns the pointer to the slot with the given ID, or to the nil that ends its bucket.
func (s *eventShard) link(id uint64) **eventSlot {
	link := &s.buckets[id*0x9e3779b97f4a7c15>>32&uint64(len(s.buckets)-1)]
	for *link != nil && (*link).event.id != id {
		link = &(*link).next
	}
	return link
}

func (s *eventShard) addSlot() {
	s.free = &eventSlot{shard: s}
	if s.slots++; s.slots <= len(s.buckets) {
		return
	}
	old := s.buckets
	s.buckets = make([]*eventSlot, max(16, 2*len(old)))
	for _, slot := range old {
		for slot != nil {
			moved := slot
			slot, moved.next = moved.next, nil
			*s.link(moved.event.id) = moved
		}
	}
}

func (t *eventTable) retain(at *payload.Interned, id, instance uint64, kind stream.Kind, activity stream.Activity) *eventSlot {
	s := t.shard(id)
	s.mu.Lock()
	if s.free == nil {
		s.addSlot()
	}
	slot := s.free
	s.free, slot.next = slot.next, nil
	e := &slot.event // by field, since copying a whole Event that was just stored would stall
	e.slot, e.payload = slot, at
	e.id, e.instance = id, instance
	e.kind, e.activity = kind, activity
	*s.link(id) = slot
	s.mu.Unlock()
	return slot
}

func (t *eventTable) lookup(id uint64) (Event, bool) {
	s := t.shard(id)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.slots == 0 || *s.link(id) == nil {
		return Event{}, false
	}
	return (*s.link(id)).event, true
}

func (slot *eventSlot) release(id uint64) {
	s := slot.shard
	s.mu.Lock()
	if slot.event.id == id {
		*s.link(id) = slot.next
		slot.event.id, slot.next, s.free = 0, s.free, slot
		if slot.attrs.Load() != nil {
			slot.attrs.Store(nil)
		}
	}
	s.mu.Unlock()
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
