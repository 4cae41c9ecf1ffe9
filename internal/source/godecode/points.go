package godecode

import (
	"cmp"

	"github.com/weft/weft/internal/capture/goprobe"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/stream"
)

// addPoint makes the point that a definition describes.
func (d *decoder) addPoint(site uint32) *stream.Point {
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

	point := replay.Stream(cmp.Or(recorded.Stream, adapter.Unknown), recorded.Version).Point(origin)
	if !defined { // a later generation may yet define it
		return point
	}
	d.points.Set(site, point)
	if origin.Payload != nil { // one with none may also name what is switched off
		d.goroutine.Strings.Release(site)
	}
	return point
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
