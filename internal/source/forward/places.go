package forward

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// Place is the part of a notification that is the same each time.
type Place struct {
	Stream, Version string
	stream.Origin
	point *stream.Point
}

// placeKey is the record's stream, and its arguments up to argPosition.
type placeKey [1 + argInstance]uint64

func (p *Process) place(r *record.Record) *Place {
	key := placeKey{uint64(r.Site())}
	copy(key[1:], r.Args)
	if known := p.places[key]; known != nil {
		return known
	}
	identity, defined := p.Strings.Lookup(r.Site())
	name, version, _ := strings.Cut(identity, "\x00")
	place := &Place{Stream: cmp.Or(name, adapter.Unknown), Version: version}
	place.Payload, place.Activity = p.payload(r), stream.Activity(r.Arg(argNumbers)>>32)
	var typeErr, kindErr error
	place.Type, typeErr = localType(uint16(r.Arg(argNumbers)), p.Text(r.Arg(argTypeVendor)))
	place.Kind, kindErr = localKind(uint16(r.Arg(argNumbers)>>16), p.Text(r.Arg(argKindVendor)))
	if err := cmp.Or(typeErr, kindErr); err != nil {
		p.Note("some user-defined types or kinds are shown as 0 or unknown: " + err.Error())
	}
	if defined { // otherwise a later generation may yet define it
		p.places[key] = place
	}
	return place
}

// Text returns the string that an argument refers to, or "".
func (p *Process) Text(id uint64) string { return p.Strings.Get(uint32(id)) }

func (p *Process) payload(r *record.Record) *payload.Interned {
	if site, ok := p.Sites.Lookup(uint32(r.Arg(argName))); ok {
		return site.Payload
	}
	number := func(n uint32) int {
		if n > math.MaxInt32 { // XPTI's "none" is the largest
			return 0
		}
		return int(n)
	}
	place := payload.Payload{
		Name: p.Text(r.Arg(argName)), File: p.Text(r.Arg(argFile)),
		Line: number(uint32(r.Arg(argPosition))), Column: number(uint32(r.Arg(argPosition) >> 32)),
	}
	place.Name = cmp.Or(place.Name, place.Location(), adapter.Unknown)
	return stream.Must(p.Payloads.Intern(place))
}

// A user-defined number is vendor<<8 | userDefined | index. XPTI has no names for
// them, so each is named after its tool and its index.
const userDefined = 0x80

func vendorOf(number uint16, tool string) (*stream.Vendor, error) {
	return stream.NewVendor(cmp.Or(tool, fmt.Sprint("tool", number>>8)))
}

// localType makes a span of every user-defined type, since XPTI numbers them in pairs.
func localType(number uint16, tool string) (stream.Type, error) {
	if number&userDefined == 0 {
		return stream.Type(number), nil
	}
	vendor, err := vendorOf(number, tool)
	if err != nil {
		return 0, err
	}
	begin, err := vendor.Span(fmt.Sprint(vendor.Name(), "_", number%userDefined/2))
	if err != nil {
		return 0, err
	}
	return begin | stream.Type(number&1), nil
}

func localKind(number uint16, tool string) (stream.Kind, error) {
	if number&userDefined == 0 {
		return stream.Kind(number), nil
	}
	vendor, err := vendorOf(number, tool)
	if err != nil {
		return 0, err
	}
	return vendor.Kind(fmt.Sprint(vendor.Name(), "_", number%userDefined))
}
