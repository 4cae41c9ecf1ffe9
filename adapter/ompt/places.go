package ompt

import (
	"path"
	"strings"

	"github.com/weft/weft/internal/adapter"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// place is a construct in the program, with the points of the spans there.
type place struct {
	payload *payload.Interned
	points  [classes]*stream.Point
	inner   *place
}

// process is the state that the threads of a process share.
type process struct {
	*adapter.Process
	stream  *stream.Stream
	places  map[uint32]*place // by site; nil for one that names no construct
	named   map[string]*place
	regions map[uint64]*region // the open ones, by the probe's ID
}

func newDecoder(p *adapter.Process) func(*adapter.Track) adapter.Decoder {
	shared := &process{
		Process: p, stream: p.Stream(Stream, "5.2"),
		places: make(map[uint32]*place), named: make(map[string]*place), regions: make(map[uint64]*region),
	}
	return func(t *adapter.Track) adapter.Decoder { return &thread{process: shared, track: t} }
}

// site returns the place of a site, or nil if the runtime gave no address or
// one inside itself.
func (p *process) site(id uint32) *place {
	known, ok := p.places[id]
	if ok || id == 0 {
		return known
	}
	site, defined := p.Sites[id]
	if !defined { // a later generation may yet define it
		return p.name(adapter.Unknown)
	}
	if !isRuntime(site.Module) {
		known = &place{payload: site.Payload}
	}
	p.places[id] = known
	return known
}

func isRuntime(module string) bool {
	stem, _, _ := strings.Cut(path.Base(module), ".")
	stem, _, _ = strings.Cut(stem, "-")
	return stem == "libomp" || stem == "libiomp5" || stem == "libgomp" || stem == "libweft"
}

// name returns the place that has only a name.
func (p *process) name(name string) *place {
	if p.named[name] == nil {
		p.named[name] = &place{payload: p.Named(name)}
	}
	return p.named[name]
}

// inside returns the place of the regions with no address that lie within outer.
// Giving them its own name would add their counts and times to its row.
func (p *process) inside(outer *place) *place {
	if outer.inner == nil {
		inner := outer.payload.Payload()
		inner.Name = "region inside " + inner.Name
		outer.inner = &place{payload: stream.Must(p.Payloads.Intern(inner))}
	}
	return outer.inner
}

func (p *process) point(c class, at *place) *stream.Point {
	if at.points[c] == nil {
		origin := origins[c]
		origin.Payload = at.payload
		at.points[c] = p.stream.Point(origin)
	}
	return at.points[c]
}
