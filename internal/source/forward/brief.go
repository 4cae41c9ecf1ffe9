package forward

import (
	"cmp"
	"encoding/binary"
	"strings"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// briefPlace returns the place of a Brief or a BriefEnd.
func (p *Process) briefPlace(r *record.Record) *Place {
	if known := p.briefs.Get(r.Site()); known != nil {
		return known
	}
	text, defined := p.Strings.Lookup(r.Site())
	identity, typ, where := text, stream.RegionEnd, payload.Payload{}
	if r.Kind() == Brief {
		identity, typ, where = parseBrief(text)
	}
	name, version, _ := strings.Cut(identity, "\x00")
	origin := stream.Origin{Type: typ, Kind: stream.KindAlgorithm, Activity: stream.Active, Payload: p.intern(where)}
	place := &Place{Stream: cmp.Or(name, adapter.Unknown), Version: version, Origin: origin}
	if defined { // or else a later generation may yet define it
		p.briefs.Set(r.Site(), place)
	}
	return place
}

// parseBrief takes a text that is missing or damaged for that of an instant.
func parseBrief(text string) (identity string, typ stream.Type, where payload.Payload) {
	const numbersSize = 8
	if len(text) < numbersSize {
		return "", stream.Signal, where
	}
	numbers := []byte(text[:numbersSize])
	where.Line = position(binary.LittleEndian.Uint32(numbers))
	typ = stream.Type(binary.LittleEndian.Uint32(numbers[4:]) % userDefined)
	name, rest, _ := strings.Cut(text[numbersSize:], "\x00")
	where.Name = name
	where.File, identity, _ = strings.Cut(rest, "\x00")
	return identity, typ, where
}
