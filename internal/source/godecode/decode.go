// Package godecode replays what package goprobe recorded. A file has a track for
// each P; here each notification goes back to its goroutine.
package godecode

import (
	"cmp"
	"debug/buildinfo"
	"path/filepath"
	"slices"

	"github.com/weft/weft/internal/capture/goprobe"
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
	if !IsGoProgram(l.Program) {
		return ""
	}
	return filepath.Base(l.Program) + " is a Go program, and reached no tracepoint of xpti's default framework, or could not reach weft"
}

// decoder serves all tracks of a process. It keeps nothing for a goroutine, only
// for each open span, since goroutines signal no exit.
type decoder struct {
	goroutine adapter.Track
	points    adapter.Table[*point]
	open      map[spanKey][]span // usually one; the innermost last
	recent    []span             // those that began last, which are not in open: most end before they would be
	closed    map[spanKey]int    // at a gap, so that their ends are discarded if they come
	indexed   int                // the spans in open
	begun     uint64
	spare     [][]span
	attrs     []metadata.Attr
}

type spanKey struct {
	id    uint64 // the span's or, if it has none, its goroutine's
	owner uint64 // the end's type, and byGoroutine if it has none
}

const byGoroutine = 1 << 16

func (k spanKey) spanID() uint64 {
	if k.owner&byGoroutine != 0 {
		return 0
	}
	return k.id
}

type span struct {
	key       spanKey
	end       *stream.Point
	goroutine uint64
	order     uint64
}

func newDecoder(p *adapter.Process) func(*adapter.Track) adapter.Decoder {
	d := &decoder{
		goroutine: adapter.Track{Process: p, Track: stream.Track{Process: p.Identity, Kind: stream.GoroutineTrack}},
		open:      make(map[spanKey][]span), closed: make(map[spanKey]int),
	}
	return func(*adapter.Track) adapter.Decoder { return d }
}

func (d *decoder) Record(r *record.Record) {
	switch r.Kind() {
	case goprobe.Notification:
		d.notify(r)
	case goprobe.SwitchOff:
		d.switchOff(goprobe.DecodePoint(d.goroutine.Strings.Get(r.Site())))
	}
}

// ownStream is that on which a replay says where a trace is disturbed.
const ownStream = "weft"

// SwitchOff is the kind that package recording exports under the same name.
var SwitchOff = stream.Must(stream.Must(stream.NewVendor(ownStream)).Kind("switch_off"))

// switchOff closes the spans whose ends may now go unrecorded.
func (d *decoder) switchOff(off goprobe.Point) {
	t, _ := localType(off) // 0 closes more, and no fewer
	d.goroutine.Note("the program switched off " + cmp.Or(off.Stream, "all streams") + " for a time, wholly or in part; what it raised then is not in the trace")
	d.closeOpen(func(end *stream.Point) bool {
		return (off.Stream == "" || off.Stream == end.Stream().Name()) && (t == 0 || t.End() == end.Origin().Type)
	})
	g := &d.goroutine
	g.Track.ID = 0 // the record does not say which did it
	g.Notify(g.Stream(ownStream, "1").Point(stream.Origin{
		Type: stream.Diagnostics, Kind: SwitchOff, Activity: stream.Overhead, Payload: g.Named(cmp.Or(off.Stream, "*")),
	}), 0, 0, adapter.Signalled)
}

func (d *decoder) notify(r *record.Record) {
	p, goroutine, id := d.point(r.Site()), r.Arg(0), r.Arg(1)
	d.goroutine.Track.ID = goroutine
	certainty := adapter.Signalled
	if p.end != nil {
		key := spanKey{id, uint64(p.end.Origin().Type)}
		if id == 0 {
			key = spanKey{goroutine, key.owner | byGoroutine}
		}
		switch {
		case p.self != p.end:
			d.push(span{key: key, end: p.end, goroutine: goroutine})
		case d.pop(key):
		case d.closed[key] > 0:
			if d.closed[key]--; d.closed[key] == 0 {
				delete(d.closed, key)
			}
			return
		default:
			certainty = adapter.Truncated
			d.goroutine.Notify(p.begin, id, 0, certainty)
		}
	}
	if d.attrs = d.attrs[:0]; len(r.Blob) > 0 {
		if d.attrs = goprobe.DecodeAttrs(d.attrs, r.Blob); len(d.attrs) > adapter.MaxAttrs {
			d.attrs = d.attrs[:adapter.MaxAttrs]
			d.goroutine.NoteAttrs()
		}
	}
	d.goroutine.Notify(p.self, id, r.Arg(2), certainty, d.attrs...)
}

func (d *decoder) push(s span) {
	d.begun++
	s.order = d.begun
	if len(d.recent) == maxRecent {
		d.indexRecent()
	}
	d.recent = append(d.recent, s)
}

const maxRecent = 16

func (d *decoder) indexRecent() {
	for _, s := range d.recent {
		d.index(s)
	}
	d.recent = d.recent[:0]
}

func (d *decoder) index(s span) {
	adapter.OpenSpans.Admit(d.indexed)
	d.indexed++
	spans := d.open[s.key]
	if spans == nil && len(d.spare) > 0 {
		spans, d.spare = d.spare[len(d.spare)-1], d.spare[:len(d.spare)-1]
	}
	d.open[s.key] = append(spans, s)
}

func (d *decoder) pop(key spanKey) bool {
	for i := len(d.recent) - 1; i >= 0; i-- {
		if d.recent[i].key == key {
			for ; i+1 < len(d.recent); i++ { // mostly none, so this beats a call
				d.recent[i] = d.recent[i+1]
			}
			d.recent = d.recent[:i]
			return true
		}
	}
	switch spans := d.open[key]; len(spans) {
	case 0:
		return false
	case 1:
		delete(d.open, key)
		d.spare = append(d.spare, spans[:0])
	default:
		d.open[key] = spans[:len(spans)-1]
	}
	d.indexed--
	return true
}

// Gap closes every open span, since any goroutine may have run on that P.
func (d *decoder) Gap() { d.closeOpen(func(*stream.Point) bool { return true }) }

func (d *decoder) closeOpen(chosen func(end *stream.Point) bool) {
	d.indexRecent()
	var spans []span
	for key, same := range d.open {
		if chosen(same[0].end) {
			spans = append(spans, same...)
			delete(d.open, key)
		}
	}
	d.indexed -= len(spans)
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(b.order, a.order) })
	for _, s := range spans {
		d.goroutine.Track.ID = s.goroutine
		d.goroutine.Notify(s.end, s.key.spanID(), 0, adapter.Truncated)
		d.closed[s.key]++
	}
}

// End is called only when the process ends, as Ps last that long.
func (d *decoder) End() { d.Gap() }
