package xpti

import (
	"slices"

	"github.com/weft/weft/internal/capture/sched"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// Event is a retained event: one visit to a payload that outlasts a notification,
// such as a node or an edge of a task graph. It can be looked up until it is
// released. Copies of an Event are the same event, and are safe for concurrent use.
//
// The zero Event stands for none. A released one keeps its ID, instance, payload,
// kind and activity, has no attributes, and ignores changes.
type Event struct {
	slot     *eventSlot
	payload  *payload.Interned
	id       uint64
	instance uint64
	kind     stream.Kind
	activity stream.Activity
}

// MakeEvent retains a new event until [Event.Release]. It fails only for an empty
// payload, and allocates nothing for a known one.
func (f *Framework) MakeEvent(p payload.Payload, kind stream.Kind, activity stream.Activity) (Event, error) {
	interned, err := f.payloads.Intern(p)
	if err != nil {
		return Event{}, err
	}
	id, instance := sched.NewID(), interned.Visit()
	slot := f.events.retain(interned, id, instance, kind, activity)
	return Event{slot: slot, payload: interned, id: id, instance: instance, kind: kind, activity: activity}, nil
}

// LookupEvent returns the event with the given ID, unless it has been released.
func (f *Framework) LookupEvent(id uint64) (Event, bool) { return f.events.lookup(id) }

// Release ends the retention of e. Doing so again does nothing.
func (e Event) Release() {
	if e.slot != nil {
		e.slot.release(e.id)
	}
}

// ID returns a number that no other event or scope in this process has.
func (e Event) ID() uint64 { return e.id }

// Instance numbers the events of a payload from 1, in the order of their making.
func (e Event) Instance() uint64 { return e.instance }

// Payload returns the place that e was made for, or nil for the zero Event.
func (e Event) Payload() *payload.Interned { return e.payload }

// Kind returns the kind that e was made with.
func (e Event) Kind() stream.Kind { return e.kind }

// Activity returns the activity that e was made with.
func (e Event) Activity() stream.Activity { return e.activity }

// Attrs returns the attributes of e, which the caller must not change.
func (e Event) Attrs() metadata.Set {
	if e.slot == nil {
		return nil
	}
	return e.slot.attrsOf(e.id)
}

// Set gives e attributes, replacing any with the same keys. They belong to this
// instance alone, and go with each of its notifications.
func (e Event) Set(attrs ...metadata.Attr) {
	if e.slot == nil {
		return
	}
	e.slot.update(e.id, func(old metadata.Set) metadata.Set {
		set := append(make(metadata.Set, 0, len(old)+len(attrs)), old...)
		for _, attr := range attrs {
			if i := slices.IndexFunc(set, func(a metadata.Attr) bool { return a.Key == attr.Key }); i >= 0 {
				set[i] = attr
			} else {
				set = append(set, attr)
			}
		}
		return set
	})
}

// SetEdge makes e an edge between the events with the given IDs. They become its
// attributes [stream.KeySource] and [stream.KeyTarget].
func (e Event) SetEdge(source, target uint64) {
	e.Set(stream.KeySource.Uint(source), stream.KeyTarget.Uint(target))
}

// Edge returns what SetEdge set, or zeros.
func (e Event) Edge() (source, target uint64) {
	attrs := e.Attrs()
	source, _ = attrs.Get(stream.KeySource).Uint()
	target, _ = attrs.Get(stream.KeyTarget).Uint()
	return source, target
}

// Flags say which parts of an event are set.
type Flags uint8

// The flags, with XPTI's numbers.
const (
	HasID Flags = 1 << iota
	HasSource
	HasTarget
	HasKind
	HasActivity
	HasPayload
)

// Flags returns which parts of e are set. As in XPTI, every event that was made
// has a kind and an activity, if only unknown ones.
func (e Event) Flags() (flags Flags) {
	if e.id != 0 {
		flags = HasID | HasKind | HasActivity | HasPayload
	}
	source, target := e.Edge()
	if source != 0 {
		flags |= HasSource
	}
	if target != 0 {
		flags |= HasTarget
	}
	return flags
}

// Notify says that t has happened to e. parent is the ID of an event or a scope, or
// zero. Subscribers see e's ID, and as attributes [stream.KeyInstance], e's own,
// and attrs. The zero Event gives a notification with an empty payload. It allocates
// past six attributes in all. The report has a row for each kind and payload, so an event's
// spans of different types share one.
func (s *Stream) Notify(t stream.Type, e Event, parent uint64, attrs ...metadata.Attr) {
	if !s.Enabled() {
		return
	}
	origin := stream.Origin{Type: t, Kind: e.kind, Activity: e.activity, Payload: e.payload}
	if len(attrs) == 0 && e.slot != nil && e.slot.attrs.Load() == nil {
		shortcuts.NotifyEvent(s.Stream, origin, e.id, e.instance, parent)
		return
	}
	point := s.Point(origin)
	if !point.Enabled() {
		return
	}
	all := make([]metadata.Attr, 0, 6)
	if e.id != 0 {
		all = append(append(all, stream.KeyInstance.Uint(e.instance)), e.slot.attrsOf(e.id)...)
	}
	point.Notify(e.id, parent, append(all, attrs...)...)
}
