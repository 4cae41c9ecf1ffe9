package mpi

import (
	"cmp"

	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// place is the calls of one function from one site, with the points of their spans and instants.
type place struct {
	payload   *payload.Interned
	function  uint32
	operation string // if the function starts a collective
	points    [classes]*stream.Point
	next      *place // of the same site, which may call through a pointer
}

// place returns that of a site and a function, either of which may be undefined.
func (p *process) place(site, function uint32) *place {
	first := p.places.Get(site)
	for at := first; at != nil; at = at.next {
		if at.function == function {
			return at
		}
	}
	code, hasSite := p.Sites.Lookup(site)
	name, hasName := p.Strings.Lookup(function)
	var where payload.Payload
	if hasSite {
		where = code.Payload.Payload()
	}
	if code.Named && where.File == "" {
		where.Stack = where.Name // the caller, which says more than an offset does
	}
	where.Name = cmp.Or(name, adapter.Unknown)
	at := &place{payload: stream.Must(p.Payloads.Intern(where)), function: function, operation: operationOf(name), next: first}
	if hasName && (hasSite || site == 0) { // or else a later generation may yet define them
		p.places.Set(site, at)
	}
	return at
}

func (p *process) point(at *place, of class) *stream.Point {
	if at.points[of] == nil {
		origin := origins[of]
		origin.Payload = at.payload
		at.points[of] = p.stream.Point(origin)
	}
	return at.points[of]
}
