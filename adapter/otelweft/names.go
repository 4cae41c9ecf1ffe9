package otelweft

// A framework keeps its payloads for good, and a process its keys. OpenTelemetry lets a program
// make up either without end, so only so many get one. The others travel in attributes.
//
// Invariants of a bounded table:
//
//  1. An entry is added under mu, and never changes or goes away. Readers take no lock.
//  2. It never has more entries than its limit, and once it is full nobody takes mu.

import (
	"hash/maphash"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/puzpuzpuz/xsync/v3"
	"go.opentelemetry.io/otel/attribute"

	"github.com/weft/weft/internal/trace/otel"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

const (
	maxNames   = 4096 // of spans and events
	maxKeys    = 4096
	maxNameLen = 1024 // of any of them, and of a tracer

	otherName = "(other)"
)

type bounded[K comparable, V any] struct {
	entries *xsync.MapOf[K, V]
	room    atomic.Int64
	mu      sync.Mutex
}

func newBounded[K comparable, V any](limit int64, hash func(K, uint64) uint64) *bounded[K, V] {
	b := &bounded[K, V]{entries: xsync.NewMapOfWithHasher[K, V](hash)}
	b.room.Store(limit)
	return b
}

func (b *bounded[K, V]) isFull() bool { return b.room.Load() == 0 }

// add returns false if there is no room.
func (b *bounded[K, V]) add(key K, makeValue func() V) (value V, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if value, ok = b.entries.Load(key); ok || b.isFull() {
		return value, ok
	}
	value = makeValue()
	b.entries.Store(key, value)
	b.room.Add(-1)
	return value, true
}

// title is what spans, or events, have in common if they share a point.
type title struct {
	tracer, name string
	kind         stream.Kind
}

// These take half the time of the map's own hash.
var seed = maphash.MakeSeed()

func hashText(text string, _ uint64) uint64 { return maphash.String(seed, text) }
func hashTitle(t title, _ uint64) uint64 {
	return maphash.String(seed, t.name) + 3*maphash.String(seed, t.tracer) + uint64(t.kind)
}

// point is where spans or events are notified.
type point struct {
	*stream.Point
	// isShared says that its payload is not that of their title.
	isShared bool
}

func (s *source) point(t title) point {
	if known, ok := s.points.entries.Load(t); ok {
		return point{Point: known}
	}
	if max(len(t.name), len(t.tracer)) <= maxNameLen && !s.points.isFull() {
		owned := title{strings.Clone(t.tracer), strings.Clone(t.name), t.kind} // a name may be cut from a large text
		if added, ok := s.points.add(owned, func() *stream.Point { return s.declare(owned) }); ok {
			return point{Point: added}
		}
	}
	return point{Point: s.declare(title{name: otherName, kind: t.kind}), isShared: true}
}

func (s *source) declare(t title) *stream.Point {
	origin := stream.Origin{Type: stream.Region, Kind: t.kind, Activity: stream.Active}
	if t.kind == otel.Event || t.kind == otel.Link {
		origin.Type = stream.Signal
	}
	origin.Payload, _ = s.payloads.Intern(payload.Payload{Name: t.name, File: t.tracer}) // nil stands for the empty one
	return s.stream.Point(origin)
}

// key returns false if there are too many.
func (s *source) key(kv *attribute.KeyValue) (metadata.Key, bool) {
	name, table := string(kv.Key), s.plainKeys
	mark := markOf(kv.Value.Type())
	if mark != "" {
		name, table = name+mark, s.markedKeys
	}
	if known, ok := table.entries.Load(name); ok {
		return known, true
	}
	if len(name) > maxNameLen || table.isFull() {
		return metadata.Key{}, false
	}
	owned := strings.Clone(name)
	return table.add(owned, func() metadata.Key {
		if mark != "" {
			return metadata.NewKey(owned)
		}
		return metadata.NewKey(otel.PlainKey(owned))
	})
}
