package otf2

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/weft/weft/export/internal/otf2/wire"
	"github.com/weft/weft/internal/trace/messages"
	"github.com/weft/weft/metadata"
)

// attribute is a key, with one type of value.
type attribute struct {
	name, description string
	of                wire.Type
}

// The IDs of the attributes that every archive has.
const (
	siteAttribute = iota
	truncatedAttribute
	inferredAttribute
	ownAttributes
)

var ownAttributeList = [ownAttributes]attribute{
	siteAttribute:      {"SOURCE_CODE_LOCATION", "Where the function was called", wire.TypeSourceLocation}, // Score-P's name
	truncatedAttribute: {"truncated", "The trace or the window lacks the true begin or end", wire.TypeUint8},
	inferredAttribute:  {"inferred", "The program did not signal this, and weft worked it out", wire.TypeUint8},
}

// rememberedBytes is how much of the texts is kept in memory, so that one which comes again is not defined again.
// Each counts with bytesPerText more.
const (
	rememberedBytes = 1 << 20
	bytesPerText    = 64
)

// attributes holds those of one process. Values that are text are strings of the archive. A program
// may have a new one for every span, so they go to a file, each after its length.
type attributes struct {
	table  table[attribute]
	byKey  map[typedKey]uint64
	listed []value
	lost   int

	texts      *file
	textCount  uint64
	recent     map[string]uint64
	recentSize int
}

type typedKey struct {
	key metadata.Key
	of  wire.Type
}

func newAttributes(texts *file) attributes {
	return attributes{byKey: make(map[typedKey]uint64), texts: texts, recent: make(map[string]uint64)}
}

// values returns a list that is valid until the next call. Of two with one key and one type, it has the last.
func (a *attributes) values(attrs metadata.Set) []value {
	a.listed = a.listed[:0]
	for _, attr := range attrs {
		isCommID := attr.Key == messages.KeyComm && attr.Value.Kind() == metadata.KindUint // which no definition has
		if isCommID || attr.Value.Kind() == metadata.KindNone {
			continue
		}
		of, bits := a.encode(attr.Value)
		v := value{a.id(typedKey{attr.Key, of}), bits}
		switch i := slices.IndexFunc(a.listed, func(other value) bool { return other.attribute == v.attribute }); {
		case i >= 0:
			a.listed[i] = v
		case len(a.listed) < wire.MostAttributes-ownAttributes:
			a.listed = append(a.listed, v)
		default:
			a.lost++
		}
	}
	return a.listed
}

func (a *attributes) id(key typedKey) uint64 {
	id, isKnown := a.byKey[key]
	if !isKnown {
		id = uint64(a.table.id(attribute{name: key.key.Name(), of: key.of}))
		a.byKey[key] = id
	}
	return id
}

func (a *attributes) encode(v metadata.Value) (of wire.Type, bits uint64) {
	if n, isInt := v.Int(); isInt {
		return wire.TypeInt64, uint64(n)
	}
	if n, isUint := v.Uint(); isUint {
		return wire.TypeUint64, n
	}
	if f, isFloat := v.Float(); isFloat {
		return wire.TypeDouble, math.Float64bits(f)
	}
	if b, isBool := v.Bool(); isBool {
		if b {
			bits = 1
		}
		return wire.TypeUint8, bits
	}
	return wire.TypeString, a.textID(v.String())
}

func (a *attributes) textID(text string) uint64 {
	if id, isRecent := a.recent[text]; isRecent {
		return id
	}
	if a.recentSize > rememberedBytes {
		clear(a.recent)
		a.recentSize = 0
	}
	id := a.textCount
	a.textCount++
	a.recent[text] = id
	a.recentSize += len(text) + bytesPerText
	a.texts.Append(append(binary.AppendUvarint(nil, uint64(len(text))), text...))
	return id
}
