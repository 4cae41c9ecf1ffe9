package ompt

import (
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// place is a construct in the program, with the points of the spans there.
type place struct {
	payload *payload.Interned
	points  [classes]*stream.Point
	inner   *place
	depth   int // how many times its name says "inside"
}

// places are those of one process.
type places struct {
	stream *stream.Stream
	bySite adapter.ByID[*place] // nil for one that names no construct
	byName map[string]*place
}

func newPlaces(p *adapter.Process) places {
	return places{stream: p.Stream(Stream, "5.2"), byName: make(map[string]*place)}
}

// site returns the place of a site, or nil if the runtime gave no address or
// one inside itself.
func (p *process) site(id uint32) *place {
	if id == 0 {
		return nil
	}
	if known, ok := p.bySite.Lookup(id); ok {
		return known
	}
	site, defined := p.Sites.Lookup(id)
	if !defined { // a later generation may yet define it
		return p.name(adapter.Unknown)
	}
	var at *place
	if !isRuntime(site.Module) {
		at = &place{payload: site.Payload}
	}
	p.bySite.Set(id, at)
	return at
}

// gccSite prefers the body of a region or task to its caller. But in a stripped
// library the body has no symbol, and the caller may have.
func (p *process) gccSite(r *record.Record) *place {
	if body := uint32(r.Arg(0)); p.Sites.Get(body).Named || !p.Sites.Get(r.Site()).Named {
		return p.site(body)
	}
	return p.site(r.Site())
}

var isRuntime = adapter.Called("libomp", "libomptarget", "libiomp5", "libgomp", "libnvomp", "libweft")

// name returns the place that has only a name.
func (p *process) name(name string) *place {
	if p.byName[name] == nil {
		p.byName[name] = &place{payload: p.Named(name)}
	}
	return p.byName[name]
}

// inside returns the place of the regions with no address that lie within outer.
// Giving them its own name would add their counts and times to its row.
func (p *process) inside(outer *place) *place {
	const maxDepth = 8
	if outer.depth == maxDepth {
		return outer
	}
	if outer.inner == nil {
		inner := outer.payload.Payload()
		inner.Name = "region inside " + inner.Name
		outer.inner = &place{payload: stream.Must(p.Payloads.Intern(inner)), depth: outer.depth + 1}
	}
	return outer.inner
}

// orEnclosing names a construct that has no address after the task, the region
// or the offloading construct that it is in.
func (t *thread) orEnclosing(at *place) *place {
	for i := len(t.open) - 1; at == nil && i >= t.reach(); i-- {
		if s := &t.open[i]; s.isTask() || s.class == taskloopSpan || s.class == targetSpan {
			at = s.at
		}
	}
	if at != nil {
		return at
	}
	if beyondReach := t.currentTask(); beyondReach != nil {
		return beyondReach.at
	}
	return t.name(adapter.Unknown)
}

// innermost names an instant after the span that it is in.
func (t *thread) innermost() *place {
	if top := t.top(); top != nil {
		return top.at
	}
	return t.name(adapter.Unknown)
}

func (t *thread) construct(r *record.Record) *place { return t.orEnclosing(t.site(r.Site())) }

// text returns the string that a record's first argument refers to.
func (p *process) text(r *record.Record) metadata.Attr {
	return KeyText.String(p.Strings.Get(uint32(r.Arg(0))))
}

func (p *process) point(c class, at *place) *stream.Point {
	if point := at.points[c]; point != nil {
		return point
	}
	return p.addPoint(c, at)
}

func (p *process) addPoint(c class, at *place) *stream.Point {
	origin := origins[c]
	origin.Payload = at.payload
	at.points[c] = p.stream.Point(origin)
	return at.points[c]
}
