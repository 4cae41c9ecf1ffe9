package adapter

import (
	"time"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// Certainty says how a notification came about.
type Certainty uint8

// The certainties, from most to least sure.
const (
	Signalled Certainty = iota
	Inferred
	Truncated
)

// Notify replays point on t, at the current time. It copies attrs, so that they can stay on the caller's stack.
func (t *Track) Notify(point *stream.Point, id, parent uint64, certainty Certainty, attrs ...metadata.Attr) {
	r := t.Replay
	if len(r.copied) < len(attrs) {
		r.copied = make(metadata.Set, len(attrs))
	}
	copied := r.copied[:len(attrs)]
	for i := range attrs { // by field: a wider load of what was just stored would stall
		copied[i].Key = attrs[i].Key
		copied[i].Value = attrs[i].Value
	}
	point.Replay(r.occur(&t.Track, id, parent, certainty, copied))
}

// NotifyWith is [Track.Notify] without the copy, for a decoder's most frequent notifications.
// Their attributes come from [Replay.NewAttrs], or from a list that the decoder keeps.
func (t *Track) NotifyWith(point *stream.Point, id, parent uint64, certainty Certainty, attrs Attrs) {
	point.Replay(t.occur(&t.Track, id, parent, certainty, metadata.Set(attrs)))
}

// NotifyStack is [Track.NotifyWith] for an instant that has a call stack, which may be nil.
func (t *Track) NotifyStack(point *stream.Point, stack *payload.Frame, attrs metadata.Set) {
	t.occurrence.Stack = stack
	point.Replay(t.occur(&t.Track, 0, 0, Signalled, attrs))
	t.occurrence.Stack = nil
}

// NotifyAt is [Track.Notify] for something that happened earlier, as on a device.
func (t *Track) NotifyAt(at time.Duration, point *stream.Point, id, parent uint64, certainty Certainty, attrs ...metadata.Attr) {
	now := t.Now
	t.SetNow(at)
	t.Notify(point, id, parent, certainty, attrs...)
	t.SetNow(now)
}

// SetNow is how a decoder changes the time, which it must then set back.
func (r *Replay) SetNow(now time.Duration) {
	r.Now = now
	if r.ShiftAt != nil {
		r.Shift = r.ShiftAt(now)
	}
}

// occur counts a notification, and fills in the one occurrence that serves for all.
func (r *Replay) occur(on *stream.Track, id, parent uint64, certainty Certainty, attrs metadata.Set) *stream.Occurrence {
	r.Notifications++
	o := &r.occurrence
	o.ID, o.Parent = id, parent
	o.Time = r.Now + r.Shift
	o.Track.ID, o.Track.Kind = on.ID, on.Kind // by field, since the ID may just have been stored
	o.Inferred, o.Truncated = certainty >= Inferred, certainty == Truncated
	o.Track.Process, o.Attrs = on.Process, attrs
	return o
}

// Attrs is a list of attributes that is built where subscribers will read it. An attribute
// is too large for registers, so making one and then passing it on copies it several times.
type Attrs metadata.Set

// maxBuiltAttrs is the most that an [Attrs] can hold.
const maxBuiltAttrs = 8

// NewAttrs returns an empty list. The next call reuses its memory.
func (r *Replay) NewAttrs() Attrs { return r.built[:0] }

// With adds an attribute.
func (a Attrs) With(key metadata.Key, value metadata.Value) Attrs {
	a = a[:len(a)+1]
	added := &a[len(a)-1]
	added.Key = key
	added.Value = value
	return a
}

// WithInt adds an integer, given as the bits that a record holds.
func (a Attrs) WithInt(key metadata.Key, bits uint64) Attrs {
	return a.With(key, metadata.IntValue(int64(bits)))
}

// WithUint adds an unsigned integer.
func (a Attrs) WithUint(key metadata.Key, n uint64) Attrs { return a.With(key, metadata.UintValue(n)) }

// WithBool adds a boolean.
func (a Attrs) WithBool(key metadata.Key, b bool) Attrs { return a.With(key, metadata.BoolValue(b)) }
