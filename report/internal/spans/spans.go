// Package spans pairs begins with ends, and sums the spans up by construct. Its
// memory follows the constructs and the open spans, not the length of the trace.
package spans

import (
	"slices"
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
	tracks    map[stream.Track]*track
	teams     map[spanKey]team // of the open regions
	suspended map[spanKey]parts
	recent    *track
	spare     []*track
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

// track exists only while spans are open on it.
type track struct {
	stream.Track
	open    []span // in order of beginning
	updated time.Duration
	slept   time.Duration
}

type span struct {
	row         *Row
	id, parent  uint64
	begin, self time.Duration
	sleptBefore time.Duration
	sleeps      bool
	truncated   bool
	resumed     bool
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
		tracks: make(map[stream.Track]*track), teams: make(map[spanKey]team), suspended: make(map[spanKey]parts),
	}
}

// Notify takes in one notification.
func (t *Table) Notify(n stream.Notification) {
	if n.Type().IsEnd() {
		t.end(n)
	} else if row := t.row(n); row != nil {
		now, k := n.Time(), t.track(n.Track())
		k.advance(now)
		if n.Type() == stream.Transfer {
			row.addBytes(n.Attrs().Get(stream.KeyBytes))
		}
		k.open = append(k.open, span{
			row: row, id: n.ID(), parent: n.Parent(), begin: now, sleptBefore: k.slept,
			sleeps: n.Activity() == stream.Sleep, truncated: n.Truncated(), resumed: isSet(n, stream.KeyResumed),
		})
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

func (t *Table) track(id stream.Track) *track {
	if t.recent != nil && t.recent.Track == id {
		return t.recent
	}
	if t.recent = t.tracks[id]; t.recent == nil {
		if len(t.spare) == 0 {
			t.spare = append(t.spare, new(track))
		}
		t.recent, t.spare = t.spare[len(t.spare)-1], t.spare[:len(t.spare)-1]
		*t.recent = track{Track: id, open: t.recent.open}
		t.tracks[id] = t.recent
	}
	return t.recent
}

func (t *Table) freeIfEmpty(k *track) {
	if len(k.open) == 0 {
		delete(t.tracks, k.Track)
		t.recent, t.spare = nil, append(t.spare, k)
	}
}

// advance gives the time since the last event to the span that began last. So
// self times add up to the time covered, even where spans do not nest.
func (k *track) advance(now time.Duration) {
	if len(k.open) > 0 && now > k.updated {
		top := &k.open[len(k.open)-1]
		if top.self += now - k.updated; top.sleeps {
			k.slept += now - k.updated
		}
	}
	k.updated = max(k.updated, now)
}

func (k *track) find(id uint64) int {
	i := len(k.open) - 1
	for i >= 0 && k.open[i].id != id {
		i--
	}
	return i
}

// locate finds an open span, which may have begun on another track.
func (t *Table) locate(id uint64, endsOn stream.Track) (*track, int) {
	k := t.track(endsOn)
	if i := k.find(id); i >= 0 {
		return k, i
	}
	t.freeIfEmpty(k)
	for _, other := range t.tracks {
		if i := other.find(id); i >= 0 && other.Process == endsOn.Process {
			return other, i
		}
	}
	return nil, 0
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
	k, i := t.locate(n.ID(), n.Track())
	if k == nil { // it began before the table was subscribed
		return
	}
	now := n.Time()
	k.advance(now)
	s := &k.open[i]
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
	k.open = slices.Delete(k.open, i, i+1)
	t.freeIfEmpty(k)
}
