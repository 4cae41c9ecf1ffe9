package forward

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// Notice is a notification as the program raised it. IDs are zero where there is none.
type Notice struct {
	*Place
	Instance       uint64 // with Event, it pairs a begin with its end
	Event, Parent  uint64
	Source, Target uint64 // of an edge
	Attrs          metadata.Set
	visit          uint64
}

// Process is the state that the threads of a process share. Its size follows the
// places in the program, and the spans that are open.
type Process struct {
	*adapter.Process
	places map[placeKey]*Place
	keys   map[uint32]metadata.Key
	spans
}

// NewProcess starts on a process.
func NewProcess(shared *adapter.Process) *Process {
	p := &Process{Process: shared, places: make(map[placeKey]*Place), keys: make(map[uint32]metadata.Key), spans: newSpans()}
	shared.AtEnd = append(shared.AtEnd, p.closeAll)
	return p
}

// Thread reads one track.
type Thread struct {
	*Process
	Track  *adapter.Track
	attrs  metadata.Set
	notice Notice
	heard  bool  // it has had a notification
	last   *span // of those that began here and are open
}

// Read takes in a record. If that completes a notification it returns it, to be
// used before the next call.
func (t *Thread) Read(r *record.Record) *Notice {
	switch kind := r.Kind(); {
	case kind >= binaryAttr && kind <= booleanAttr && len(t.attrs) >= adapter.MaxAttrs:
		t.NoteAttrs()
	case kind >= binaryAttr && kind <= booleanAttr:
		t.attrs = append(t.attrs, metadata.Attr{Key: t.key(r.Site()), Value: t.value(r)})
	case kind == Notification && !t.heard && t.mayLackAttrs():
		t.heard, t.attrs = true, t.attrs[:0]
	case kind == Notification:
		t.heard = true
		t.notice = Notice{
			Place: t.place(r), Instance: r.Arg(argInstance), Event: eventID(r.Arg(argEvent)), Parent: eventID(r.Arg(argParent)),
			Source: eventID(r.Arg(argSource)), Target: eventID(r.Arg(argTarget)), Attrs: t.attrs, visit: r.Arg(argVisit),
		}
		t.attrs = t.attrs[:0]
		return &t.notice
	}
	return nil
}

// mayLackAttrs reports whether a trace that holds only the end of a run may have begun
// between the records of the track's first notification.
func (t *Thread) mayLackAttrs() bool {
	return t.Track.LacksStart && t.Now-t.Began < 100*time.Microsecond
}

// eventID keeps XPTI's IDs apart from those that the process counts out. Those of
// weft's dispatcher are so already.
func eventID(id uint64) uint64 {
	if id != 0 && id <= math.MaxUint32 {
		return id | 1<<52
	}
	return id
}

func (p *Process) key(id uint32) metadata.Key {
	key, known := p.keys[id]
	if !known {
		name, defined := p.Strings.Lookup(id)
		if key = metadata.NewKey(cmp.Or(name, adapter.Unknown)); defined {
			p.keys[id] = key
		}
	}
	return key
}

func (p *Process) value(r *record.Record) metadata.Value {
	switch bits := r.Arg(0); r.Kind() {
	case signedAttr:
		return metadata.IntValue(int64(bits))
	case unsignedAttr:
		return metadata.UintValue(bits)
	case floatingAttr:
		return metadata.FloatValue(math.Float64frombits(bits))
	case booleanAttr:
		return metadata.BoolValue(bits != 0)
	case binaryAttr:
		return metadata.BytesValue([]byte(p.Text(bits)))
	default:
		return metadata.StringValue(cmp.Or(string(r.Blob), p.Text(bits)))
	}
}

// Forward replays n as it is, on its own stream.
func (t *Thread) Forward(n *Notice) {
	if n.point == nil {
		n.point = t.Process.Stream(n.Stream, n.Version).Point(n.Origin)
	}
	if n.Event != 0 { // the order of its metadata is the dispatcher's whim
		for i, attr := range n.Attrs {
			if attr.Key == stream.KeyInstance || attr.Key == stream.KeySource || attr.Key == stream.KeyTarget {
				n.Attrs[i].Key = metadata.NewKey("metadata." + attr.Key.Name())
			}
		}
		slices.SortFunc(n.Attrs, func(a, b metadata.Attr) int { return strings.Compare(a.Key.Name(), b.Key.Name()) })
		n.Attrs = slices.Insert(n.Attrs, 0, stream.KeyInstance.Uint(n.visit))
	}
	if n.Source != 0 || n.Target != 0 {
		n.Attrs = append(n.Attrs, stream.KeySource.Uint(n.Source), stream.KeyTarget.Uint(n.Target))
	}
	t.attrs = n.Attrs[:0]
	t.Replay(n, n.point, n.Event, n.Parent, n.Attrs...)
}

// Gap closes the spans that began on the track, and drops attributes that may
// belong to a notification that was lost.
func (t *Thread) Gap() {
	t.attrs = t.attrs[:0]
	t.closeOwn()
}
