// Package metadata holds the data that travels with events: typed values,
// the keys that name them, and tables that intern strings and objects.
package metadata

import (
	"encoding/hex"
	"math"
	"strconv"
)

// Kind is the type of a [Value].
type Kind uint8

// The kinds of value. The zero Value has KindNone.
const (
	KindNone Kind = iota
	KindString
	KindInt
	KindUint
	KindFloat
	KindBool
	KindBytes
)

// Value is a string, number, boolean or byte string, held without boxing.
// Values are comparable: equal values have the same kind and the same bits.
type Value struct {
	text string
	bits uint64
	kind Kind
}

// StringValue returns a Value for s, which need not be valid UTF-8.
func StringValue(s string) Value { return Value{kind: KindString, text: s} }

// IntValue returns a Value for n.
func IntValue(n int64) Value { return Value{kind: KindInt, bits: uint64(n)} }

// UintValue returns a Value for n.
func UintValue(n uint64) Value { return Value{kind: KindUint, bits: n} }

// FloatValue returns a Value for f.
func FloatValue(f float64) Value { return Value{kind: KindFloat, bits: math.Float64bits(f)} }

// BoolValue returns a Value for b.
func BoolValue(b bool) Value {
	if b {
		return Value{kind: KindBool, bits: 1}
	}
	return Value{kind: KindBool}
}

// BytesValue returns a Value that holds a copy of b.
func BytesValue(b []byte) Value { return Value{kind: KindBytes, text: string(b)} }

// Kind returns the type of v.
func (v Value) Kind() Kind { return v.kind }

// Int returns the number in v, and whether v has KindInt.
func (v Value) Int() (int64, bool) { return int64(v.bitsOf(KindInt)), v.kind == KindInt }

// Uint returns the number in v, and whether v has KindUint.
func (v Value) Uint() (uint64, bool) { return v.bitsOf(KindUint), v.kind == KindUint }

// Unsigned reads a size, an address or an ID, which a source may give as either sort of
// integer. It returns 0 for a negative one, and for any other kind.
func (v Value) Unsigned() uint64 {
	return v.bitsOf(KindUint) + uint64(max(int64(v.bitsOf(KindInt)), 0))
}

// Float returns the number in v, and whether v has KindFloat.
func (v Value) Float() (float64, bool) {
	return math.Float64frombits(v.bitsOf(KindFloat)), v.kind == KindFloat
}

// Bool returns the boolean in v, and whether v has KindBool.
func (v Value) Bool() (value, ok bool) { return v.bitsOf(KindBool) != 0, v.kind == KindBool }

// Bytes returns the bytes in v, as a string so that they need no copying, and
// whether v has KindBytes.
func (v Value) Bytes() (string, bool) {
	if v.kind != KindBytes {
		return "", false
	}
	return v.text, true
}

func (v Value) bitsOf(kind Kind) uint64 {
	if v.kind != kind {
		return 0
	}
	return v.bits
}

// String returns a string as it is, bytes in hexadecimal, and anything else
// as Go prints it. The zero Value gives the empty string.
func (v Value) String() string {
	switch v.kind {
	case KindInt:
		return strconv.FormatInt(int64(v.bits), 10)
	case KindUint:
		return strconv.FormatUint(v.bits, 10)
	case KindFloat:
		return strconv.FormatFloat(math.Float64frombits(v.bits), 'g', -1, 64)
	case KindBool:
		return strconv.FormatBool(v.bits != 0)
	case KindBytes:
		return hex.EncodeToString([]byte(v.text))
	default:
		return v.text
	}
}
