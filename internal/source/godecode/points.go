package godecode

import (
	"cmp"

	"github.com/weft/weft/internal/capture/goprobe"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/stream"
)

// point is a recorded point in this process's terms.
type point struct {
	*stream.Point
	isBegin, isEnd bool
	endType        stream.Type // of the span, if it is either
}

// addPoint makes the point that a definition describes.
func (d *decoder) addPoint(site uint32) point {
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

	p := point{
		Point:   replay.Stream(cmp.Or(recorded.Stream, adapter.Unknown), recorded.Version).Point(origin),
		isBegin: origin.Type.IsBegin(), isEnd: origin.Type.IsEnd(), endType: origin.Type.End(),
	}
	if !defined { // a later generation may yet define it
		return p
	}
	d.points.Set(site, p)
	if origin.Payload != nil { // one with none may also name what is switched off
		d.goroutine.Strings.Release(site)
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
