package goprobe

import (
	"encoding/binary"
	"math"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
)

// Point is all that the notifications of a point have in common. It is stored as
// a string definition; fields are only ever added, at the end.
type Point struct {
	Stream, Version string
	Type, Kind      Number
	Paired          bool // a user-defined Type is one of a pair
	Activity        uint8
	Payload         payload.Payload
}

// Number is a type or a kind. A user-defined one has a vendor and a name.
type Number struct {
	Value        uint16
	Vendor, Name string
}

func (p *Point) texts() []*string {
	return []*string{
		&p.Stream, &p.Version, &p.Type.Vendor, &p.Type.Name, &p.Kind.Vendor, &p.Kind.Name,
		&p.Payload.Name, &p.Payload.File, &p.Payload.Module, &p.Payload.Stack,
	}
}

func appendText(out []byte, text string, limit int) []byte {
	text = text[:min(len(text), limit)]
	return append(binary.AppendUvarint(out, uint64(len(text))), text...)
}

func (p Point) encode() (out []byte) {
	var paired uint64
	if p.Paired {
		paired = 1
	}
	for _, n := range []uint64{
		uint64(p.Type.Value), uint64(p.Kind.Value), paired, uint64(p.Activity),
		uint64(p.Payload.Line), uint64(p.Payload.Column), p.Payload.Address,
	} {
		out = binary.AppendUvarint(out, n)
	}
	for _, text := range p.texts() {
		out = appendText(out, *text, record.MaxBlob/16)
	}
	return out
}

// DecodePoint undoes the encoding. What is missing reads as zero.
func DecodePoint(definition string) (p Point) {
	c := record.Cursor{Data: []byte(definition)}
	p.Type.Value, p.Kind.Value = uint16(c.Uvarint()), uint16(c.Uvarint())
	p.Paired, p.Activity = c.Uvarint() != 0, uint8(c.Uvarint())
	p.Payload.Line, p.Payload.Column, p.Payload.Address = int(c.Uvarint()), int(c.Uvarint()), c.Uvarint()
	for _, text := range p.texts() {
		*text = string(c.Bytes())
	}
	return p
}

// keyCut marks a notification whose attributes were too large to record whole.
var keyCut = metadata.NewKey("weft.cut")

// appendAttrs appends at most limit bytes. Past that, it shortens the longest
// values, then leaves attributes out, and says so in an attribute.
func appendAttrs(out []byte, attrs []metadata.Attr, limit int) []byte {
	const markSize = 16
	for _, attr := range attrs {
		out = appendAttr(out, attr, limit)
	}
	if len(out) <= limit {
		return out
	}
	out = out[:0]
	for _, attr := range attrs {
		if longer := appendAttr(out, attr, limit/2/len(attrs)); len(longer) <= limit-markSize {
			out = longer
		}
	}
	return appendAttr(out, keyCut.Bool(true), 0)
}

// An attribute is its name, its kind, and then either text or a number.
func appendAttr(out []byte, attr metadata.Attr, textLimit int) []byte {
	v := attr.Value
	out = append(appendText(out, attr.Key.Name(), record.MaxBlob), byte(v.Kind()))
	var bits uint64
	switch v.Kind() {
	case metadata.KindString:
		return appendText(out, v.String(), textLimit)
	case metadata.KindBytes:
		bytes, _ := v.Bytes()
		return appendText(out, bytes, textLimit)
	case metadata.KindInt:
		n, _ := v.Int()
		bits = uint64(n<<1 ^ n>>63)
	case metadata.KindUint:
		bits, _ = v.Uint()
	case metadata.KindFloat:
		f, _ := v.Float()
		bits = math.Float64bits(f)
	case metadata.KindBool:
		if b, _ := v.Bool(); b {
			bits = 1
		}
	}
	return binary.AppendUvarint(out, bits)
}

// AttrDecoder remembers some keys, since looking one up costs as much as the rest of an attribute:
// see BenchmarkKey and BenchmarkDecodeAttrs. The zero value is ready.
type AttrDecoder struct{ keys [128]metadata.Key }

func (d *AttrDecoder) key(name []byte) metadata.Key {
	if len(name) == 0 {
		return metadata.NewKey("")
	}
	const lengthStride, lastStride = 31, 7 // spread names that differ in little
	slot := &d.keys[(lengthStride*len(name)+int(name[0])+lastStride*int(name[len(name)-1]))%len(d.keys)]
	if slot.Name() != string(name) {
		*slot = metadata.NewKey(string(name))
	}
	return *slot
}

// Decode appends the attributes in a blob, up to any that is not well formed.
func (d *AttrDecoder) Decode(attrs []metadata.Attr, blob []byte) []metadata.Attr {
	for c := (record.Cursor{Data: blob}); len(c.Data) > 0; {
		name := c.Bytes()
		var v metadata.Value
		switch metadata.Kind(c.Uvarint()) {
		case metadata.KindString:
			v = metadata.StringValue(string(c.Bytes()))
		case metadata.KindBytes:
			v = metadata.BytesValue(c.Bytes())
		case metadata.KindInt:
			v = metadata.IntValue(c.Varint())
		case metadata.KindUint:
			v = metadata.UintValue(c.Uvarint())
		case metadata.KindFloat:
			v = metadata.FloatValue(math.Float64frombits(c.Uvarint()))
		case metadata.KindBool:
			v = metadata.BoolValue(c.Uvarint() != 0)
		default:
			c.Uvarint()
		}
		if !c.Bad {
			attrs = append(attrs, metadata.Attr{Key: d.key(name), Value: v})
		}
	}
	return attrs
}
