// Package godecode replays what package goprobe recorded. A file has a track for
// each P; here each notification goes back to its goroutine.
package godecode

import (
	"cmp"
	"debug/buildinfo"
	"path/filepath"

	"github.com/weft/weft/internal/capture/goprobe"
	"github.com/weft/weft/internal/capture/ring"
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

func init() {
	adapter.Register(adapter.Adapter{Source: record.Go, Explain: explain, NewDecoder: newDecoder})
}

// IsGoProgram reports whether Go built the executable at path.
func IsGoProgram(path string) bool {
	_, err := buildinfo.ReadFile(path)
	return err == nil
}

func explain(l *adapter.Launch) string {
	if !IsGoProgram(l.Program) || l.WasSampled() && !adapter.Mentions(ring.Variable)(l.Program) {
		return ""
	}
	return filepath.Base(l.Program) + " is a Go program, and reached no tracepoint of xpti's default framework, or could not reach weft"
}

// decoder serves all tracks of a process. It keeps nothing for a goroutine, only
// for each open span, since goroutines signal no exit.
type decoder struct {
	goroutine adapter.Track // takes the ID of each in turn
	stack     adapter.Stack // of all goroutines
	spans     adapter.Spans
	ended     adapter.Ended
	keys      goprobe.AttrDecoder
	points    adapter.ByID[point]
	attrs     []metadata.Attr // room to decode them in
}

func newDecoder(p *adapter.Process) func(*adapter.Track) adapter.Decoder {
	d := &decoder{goroutine: adapter.Track{Process: p, Track: stream.Track{Process: p.Identity, Kind: stream.GoroutineTrack}}}
	d.stack.Track = &d.goroutine
	return func(*adapter.Track) adapter.Decoder { return d }
}

func (d *decoder) Record(r *record.Record) {
	switch r.Kind() {
	case goprobe.Notification:
		d.notify(r)
	case goprobe.SwitchOff:
		d.switchOff(goprobe.DecodePoint(d.goroutine.Strings.Get(r.Site())))
	case goprobe.StillOpen:
		d.stillOpen(r)
	case goprobe.Reading:
		counted := d.goroutine.Notifications
		d.notify(r)
		d.goroutine.Notifications = counted
	}
}

// ownStream is that on which a replay says where a trace is disturbed.
const ownStream = "weft"

// SwitchOff is the kind that package recording exports under the same name.
var SwitchOff = stream.Must(stream.Must(stream.NewVendor(ownStream)).Kind("switch_off"))

// switchOff closes the spans whose ends may now go unrecorded.
func (d *decoder) switchOff(off goprobe.Point) {
	g := &d.goroutine
	g.Note("the program switched off " + cmp.Or(off.Stream, "all streams") + " for a time, wholly or in part; its events from that time are not in the trace")
	d.ended.Forget()
	offType, _ := localType(off) // 0 closes more, and no fewer
	for s := range d.stack.All() {
		ofStream := off.Stream == "" || off.Stream == s.End.Stream().Name()
		ofType := offType == 0 || offType.End() == s.End.Origin().Type
		if ofStream && ofType {
			d.spans.EndEarly(s, adapter.Truncated)
		}
	}
	point := g.Stream(ownStream, "1").Point(stream.Origin{
		Type: stream.Diagnostics, Kind: SwitchOff, Activity: stream.Overhead, Payload: g.Named(cmp.Or(off.Stream, "*")),
	})
	g.Track.ID = 0 // the record does not say which did it
	g.Notify(point, 0, 0, adapter.Signalled)
}

func (d *decoder) notify(r *record.Record) {
	p := d.points.Get(r.Site())
	if p.Point == nil {
		p = d.addPoint(r.Site())
	}
	goroutine, id, parent := r.Arg(0), r.Arg(1), r.Arg(2)
	d.goroutine.Track.ID = goroutine

	key := p.spanKey(goroutine, id)
	certainty := adapter.Signalled
	if p.isBegin {
		d.spans.Add(&d.stack, key, p.Point, id)
	} else if p.isEnd { // it keeps its own point and goroutine, which need not be its begin's
		switch s := d.spans.Find(key); {
		case s != nil:
			d.spans.Remove(s)
		case d.spans.DiscardLateEnd(key):
			d.noteEnd(key, p)
			return
		case d.ended.DiscardSecondEnd(d.goroutine.Replay, key, len(r.Blob) > 0):
			return
		default:
			certainty = adapter.Truncated
			d.goroutine.Notify(adapter.BeginOf(p.Point), id, 0, certainty)
		}
		d.noteEnd(key, p)
	}
	d.goroutine.NotifyWith(p.Point, id, parent, certainty, d.attrsOf(r))
}

// spanKey pairs spans of a type by their ID or, if they have none, by nesting on their goroutine.
func (p point) spanKey(goroutine, id uint64) adapter.SpanKey {
	key := adapter.SpanKey{Class: uint64(p.endType), ID: id}
	if id == 0 {
		key.Instance = goroutine
	}
	return key
}

// keyEarlier is how long a span had been open when the trace began.
var keyEarlier = metadata.NewKey("weft.earlier_ns")

// stillOpen begins a span whose real begin came before the trace.
func (d *decoder) stillOpen(r *record.Record) {
	p := d.points.Get(r.Site())
	if p.Point == nil {
		p = d.addPoint(r.Site())
	}
	if !p.isBegin {
		return
	}
	goroutine, id, parent, earlier := r.Arg(0), r.Arg(1), r.Arg(2), r.Arg(3)
	d.goroutine.Track.ID = goroutine
	d.spans.Add(&d.stack, p.spanKey(goroutine, id), p.Point, id)
	d.goroutine.NotifyWith(p.Point, id, parent, adapter.Truncated, append(d.attrsOf(r), keyEarlier.Uint(earlier)))
}

func (d *decoder) noteEnd(key adapter.SpanKey, end point) {
	if key.ID != 0 {
		d.ended.Add(key, end.Point)
	}
}

// attrsOf returns a record's attributes, which are valid until the next call.
func (d *decoder) attrsOf(r *record.Record) []metadata.Attr {
	if len(r.Blob) == 0 {
		return nil
	}
	return d.decodeAttrs(r.Blob)
}

func (d *decoder) decodeAttrs(blob []byte) []metadata.Attr {
	d.attrs = d.keys.Decode(d.attrs[:0], blob)
	if len(d.attrs) > adapter.MaxAttrs {
		d.goroutine.NoteAttrs()
		return d.attrs[:adapter.MaxAttrs]
	}
	return d.attrs
}

// Gap closes every open span, since any goroutine may have run on that P.
func (d *decoder) Gap() {
	d.spans.Truncate(&d.stack)
	d.ended.Forget()
}

// End is called only when the process ends, as Ps last that long.
func (d *decoder) End() { d.Gap() }
