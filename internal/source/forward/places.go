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

// place returns that of a notification. It is valid until the next call.
func (p *Process) place(r *record.Record) *Place {
	var key placeKey
	key.read(r)
	if known := p.places.find(&key); known != nil {
		return known
	}
	identity, defined := p.Strings.Lookup(key.stream)
	place := p.newPlace(identity, &key)
	if !defined { // a later generation may yet define it
		uncached := place
		return &uncached
	}
	return p.places.add(&key, place)
}

// newPlace takes the identity of the stream: its name, a zero byte and its version.
func (p *Process) newPlace(identity string, key *placeKey) Place {
	name, version, _ := strings.Cut(identity, "\x00")
	typ, typeErr := localType(uint16(key.numbers), p.Strings.Get(key.typeVendor))
	kind, kindErr := localKind(uint16(key.numbers>>16), p.Strings.Get(key.kindVendor))
	if err := cmp.Or(typeErr, kindErr); err != nil {
		p.Note("some user-defined types or kinds are shown as 0 or unknown: " + err.Error())
	}
	origin := stream.Origin{Type: typ, Kind: kind, Activity: stream.Activity(key.numbers >> 32), Payload: p.payload(key)}
	return Place{Stream: cmp.Or(name, adapter.Unknown), Version: version, Origin: origin}
}

// Text returns the string that an argument refers to, or "".
func (p *Process) Text(id uint64) string { return p.Strings.Get(uint32(id)) }

func (p *Process) payload(key *placeKey) *payload.Interned {
	if site, ok := p.Sites.Lookup(key.name); ok {
		return site.Payload
	}
	interned := p.intern(payload.Payload{
		Name: p.Strings.Get(key.name), File: p.Strings.Get(key.file),
		Line: position(uint32(key.position)), Column: position(uint32(key.position >> 32)),
	})
	p.Strings.Share(key.name, interned)
	return interned
}

// intern names a payload that has no name by its location.
func (p *Process) intern(place payload.Payload) *payload.Interned {
	if place.Name == "" {
		place.Name = cmp.Or(place.Location(), adapter.Unknown)
	}
	return stream.Must(p.Payloads.Intern(place))
}

// position returns a line or a column, or 0 for XPTI's "none", which is the largest number.
func position(n uint32) int {
	if n > math.MaxInt32 {
		return 0
	}
	return int(n)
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
