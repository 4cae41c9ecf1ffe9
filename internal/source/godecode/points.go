package godecode

import (
	"cmp"

	"github.com/weft/weft/internal/capture/goprobe"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/stream"
)

// point is a recorded point in this process's terms. begin and end are nil
// unless self is one of them.
type point struct{ self, begin, end *stream.Point }

func (d *decoder) point(site uint32) *point {
	if known := d.points.Get(uint64(site)); known != nil {
		return known
	}
	replay := d.goroutine.Replay
	definition, defined := d.goroutine.Strings.Lookup(site)
	recorded := goprobe.DecodePoint(definition)
	if !defined {
		recorded.Payload.Name = adapter.Unknown
	}
	origin := stream.Origin{Activity: stream.Activity(recorded.Activity)}
	origin.Payload, _ = replay.Payloads.Intern(recorded.Payload) // nil stands for the empty one
	var typeErr, kindErr error
	origin.Type, typeErr = localType(recorded)
	origin.Kind, kindErr = localKind(recorded.Kind)
	if err := cmp.Or(typeErr, kindErr); err != nil {
		replay.Note("some user-defined types or kinds are shown as 0 or unknown: " + err.Error())
	}

	s := replay.Stream(cmp.Or(recorded.Stream, adapter.Unknown), recorded.Version)
	p := &point{self: s.Point(origin)}
	if t := origin.Type; t.IsBegin() || t.IsEnd() {
		origin.Type = t &^ 1
		p.begin = s.Point(origin)
		p.end = p.begin.End()
	}
	if defined { // otherwise a later generation may yet define it
		d.points.Set(uint64(site), p)
	}
	return p
}

func localType(p goprobe.Point) (stream.Type, error) {
	if p.Type.Vendor == "" {
		return stream.Type(p.Type.Value), nil
	}
	vendor, err := stream.NewVendor(p.Type.Vendor)
	if err != nil {
		return 0, err
	}
	if !p.Paired {
		return vendor.Instant(p.Type.Name)
	}
	begin, err := vendor.Span(p.Type.Name)
	if err != nil {
		return 0, err
	}
	return begin | stream.Type(p.Type.Value&1), nil
}

func localKind(k goprobe.Number) (stream.Kind, error) {
	if k.Vendor == "" {
		return stream.Kind(k.Value), nil
	}
	vendor, err := stream.NewVendor(k.Vendor)
	if err != nil {
		return 0, err
	}
	return vendor.Kind(k.Name)
}
