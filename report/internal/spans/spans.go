// Package spans pairs begins with ends, and sums the spans up by construct. Its
// memory follows the constructs and the open spans, not the length of the trace.
package spans

import (
	"time"

	"github.com/weft/weft/adapter/ompt"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// Table is a subscriber that is not safe for concurrent use.
type Table struct {
	Rows []*Row // in order of first appearance

	byKey     map[rowKey]*Row
	byPoint   map[*stream.Point]*Row // nil for a point that opens no span
	open      openSpans
	teams     map[spanKey]team // of the open regions
	suspended map[spanKey]parts
}

type rowKey struct {
	stream  *stream.Stream
	kind    stream.Kind
	payload *payload.Interned
}

type spanKey struct {
	process *stream.Process
	id      uint64
}

// parts sums up the spans so far of work that is done in several.
type parts struct{ length, self time.Duration }

// team sums up the busy times of the threads that have finished a region.
type team struct {
	size       int
	total, max time.Duration
}

// NewTable returns an empty table.
func NewTable() *Table {
	return &Table{
		byKey: make(map[rowKey]*Row), byPoint: make(map[*stream.Point]*Row),
		open: newOpenSpans(), teams: make(map[spanKey]team), suspended: make(map[spanKey]parts),
	}
}

// Notify takes in one notification.
func (t *Table) Notify(n stream.Notification) {
	if n.Type().IsEnd() {
		t.end(n)
	} else if row := t.row(n); row != nil {
		if n.Type() == stream.Transfer {
			row.addBytes(n.Attrs().Get(stream.KeyBytes))
		}
		s := t.open.push(n.Track(), n.ID(), n.Type()|1, n.Time())
		s.row, s.parent, s.sleeps = row, n.Parent(), n.Activity() == stream.Sleep
		s.truncated, s.resumed = n.Truncated(), isSet(n, stream.KeyResumed)
	}
}

func (t *Table) row(n stream.Notification) *Row {
	row, known := t.byPoint[n.Point()]
	if known {
		return row
	}
	if n.Type().IsBegin() {
		key := rowKey{n.Stream(), n.Kind(), n.Payload()}
		if row = t.byKey[key]; row == nil {
			row = &Row{Stream: n.Stream().Name(), Kind: n.Kind(), Payload: n.Payload().Payload()}
			t.byKey[key], t.Rows = row, append(t.Rows, row)
		}
	}
	t.byPoint[n.Point()] = row
	return row
}

// add counts work once, when its last part ends.
func (t *Table) add(key spanKey, s *span, length time.Duration, end stream.Notification) {
	sum := parts{length, s.self}
	if s.resumed {
		earlier := t.suspended[key]
		sum = parts{sum.length + earlier.length, sum.self + earlier.self}
		delete(t.suspended, key)
	}
	if isSet(end, stream.KeySuspended) {
		t.suspended[key] = sum
	} else {
		s.row.add(sum.length, sum.self, s.truncated || end.Truncated())
	}
}

func isSet(n stream.Notification, key metadata.Key) bool {
	value, _ := n.Attrs().Get(key).Bool()
	return value
}

func (t *Table) end(n stream.Notification) {
	s := t.open.find(n.Track(), n.ID(), n.Type())
	if s == nil { // it began before the table was subscribed
		return
	}
	k, now := s.track, n.Time()
	k.advance(now)
	length := max(0, now-s.begin)
	t.add(spanKey{k.Process, s.id}, s, length, n)

	switch kind := s.row.Kind; {
	case kind == ompt.ImplicitTask && s.parent != 0:
		key, busy := spanKey{k.Process, s.parent}, length-(k.slept-s.sleptBefore)
		sum := t.teams[key]
		t.teams[key] = team{sum.size + 1, sum.total + busy, max(sum.max, busy)}
	case kind == ompt.Parallel || kind == ompt.Teams:
		key := spanKey{k.Process, s.id}
		s.row.addTeam(t.teams[key])
		delete(t.teams, key)
	}
	t.open.remove(s)
}
