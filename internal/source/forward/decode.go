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
// keys of attributes, and the spans that are open.
type Process struct {
	*adapter.Process
	places  placeCache
	briefs  adapter.ByID[*Place] // no more than the program has macros and streams
	keys    adapter.ByID[metadata.Key]
	spans   adapter.Spans
	ended   adapter.Ended
	streams []*stream.Stream // those that have had spans
	claimed map[spanID]bool  // by an open span
}

func newProcess(shared *adapter.Process) *Process {
	p := &Process{Process: shared, claimed: make(map[spanID]bool)}
	shared.AtEnd = append(shared.AtEnd, p.closeAll)
	return p
}

// Thread reads one track.
type Thread struct {
	*Process
	Track  *adapter.Track
	stack  adapter.Stack
	attrs  metadata.Set // of the next notification
	notice Notice
	heard  bool // it has had a notification
}

func newThread(p *Process, track *adapter.Track) *Thread {
	return &Thread{Process: p, Track: track, stack: adapter.Stack{Track: track}}
}

// read takes in a record. If that completes a notification it returns it, to be
// used before the next record of the process.
func (t *Thread) read(r *record.Record) *Notice {
	switch kind := r.Kind(); {
	case kind == Notification || kind == Brief || kind == BriefEnd:
		return t.readNotice(r)
	case kind >= binaryAttr && kind <= booleanAttr:
		t.readAttr(r)
	}
	return nil
}

func (t *Thread) readAttr(r *record.Record) {
	if len(t.attrs) >= adapter.MaxAttrs {
		t.NoteAttrs()
		return
	}
	t.attrs = append(t.attrs, metadata.Attr{Key: t.key(r.Site()), Value: t.value(r)})
}

func (t *Thread) readNotice(r *record.Record) *Notice {
	n := &t.notice
	n.Attrs = t.attrs
	t.attrs = t.attrs[:0]
	if !t.heard {
		t.heard = true
		if t.mayLackAttrs() {
			return nil
		}
	}
	if r.Kind() != Notification {
		*n = Notice{Place: t.briefPlace(r), Instance: r.Arg(0), Attrs: n.Attrs}
		return n
	}
	n.Place = t.place(r)
	n.Instance, n.visit = r.Arg(argInstance), r.Arg(argVisit)
	n.Event, n.Parent = eventID(r.Arg(argEvent)), eventID(r.Arg(argParent))
	n.Source, n.Target = eventID(r.Arg(argSource)), eventID(r.Arg(argTarget))
	return n
}

// mayLackAttrs reports whether a trace that holds only the end of a run may have begun
// between the records of the track's first notification.
func (t *Thread) mayLackAttrs() bool {
	const longestNotification = 100 * time.Microsecond
	return t.Track.LacksStart && t.Now-t.Began < longestNotification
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
	if key, known := p.keys.Lookup(id); known {
		return key
	}
	name, defined := p.Strings.Lookup(id)
	key := metadata.NewKey(cmp.Or(name, adapter.Unknown))
	if defined {
		p.keys.Set(id, key)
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
	t.ended.Forget()
	t.attrs = t.attrs[:0]
	for s := range t.stack.All() {
		t.closeEarly(s, adapter.Truncated)
	}
}
