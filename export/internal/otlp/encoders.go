package otlp

import (
	"encoding/base64"
	"encoding/hex"
	"math"
	"slices"
	"strconv"

	wire "google.golang.org/protobuf/encoding/protowire"

	"github.com/weft/weft/export/internal/encode"
)

// field is one of a message, as each encoding calls it.
type field struct {
	number   wire.Number
	name     string
	repeated bool
}

// encoder puts together one outermost message. The elements of a repeated field must follow each
// other, and are all messages. Text must be valid UTF-8.
type encoder interface {
	// open starts a message, which lasts until close.
	open(f *field)
	close()

	text(f *field, text string)
	bytes(f *field, data string)
	id(f *field, id []byte)
	time(f *field, nanoseconds uint64)
	flags(f *field, bits uint32)
	small(f *field, n uint32) // also an enumeration
	integer(f *field, n int64)
	float(f *field, x float64)
	boolean(f *field, b bool)

	size() int
	// finish closes what is open, and returns it all.
	finish() []byte
}

// protoEncoder writes protobuf, in which messages that follow each other read as one.
type protoEncoder struct {
	out    []byte
	starts []int // of the contents of the open messages, each after one byte for its length
}

func (e *protoEncoder) tag(f *field, t wire.Type) []byte { return wire.AppendTag(e.out, f.number, t) }

func (e *protoEncoder) open(f *field) {
	e.out = append(e.tag(f, wire.BytesType), 0)
	e.starts = append(e.starts, len(e.out))
}

func (e *protoEncoder) close() {
	start := e.starts[len(e.starts)-1]
	e.starts = e.starts[:len(e.starts)-1]
	var room [10]byte
	length := wire.AppendVarint(room[:0], uint64(len(e.out)-start))
	e.out = slices.Replace(e.out, start-1, start, length...)
}

func (e *protoEncoder) text(f *field, text string) {
	e.out = wire.AppendString(e.tag(f, wire.BytesType), text)
}

func (e *protoEncoder) id(f *field, id []byte) {
	e.out = wire.AppendBytes(e.tag(f, wire.BytesType), id)
}

func (e *protoEncoder) time(f *field, nanoseconds uint64) {
	e.out = wire.AppendFixed64(e.tag(f, wire.Fixed64Type), nanoseconds)
}

func (e *protoEncoder) flags(f *field, bits uint32) {
	e.out = wire.AppendFixed32(e.tag(f, wire.Fixed32Type), bits)
}

func (e *protoEncoder) integer(f *field, n int64) {
	e.out = wire.AppendVarint(e.tag(f, wire.VarintType), uint64(n))
}

func (e *protoEncoder) float(f *field, x float64) {
	e.out = wire.AppendFixed64(e.tag(f, wire.Fixed64Type), math.Float64bits(x))
}

func (e *protoEncoder) bytes(f *field, data string) { e.text(f, data) }
func (e *protoEncoder) small(f *field, n uint32)    { e.integer(f, int64(n)) }
func (e *protoEncoder) boolean(f *field, b bool)    { e.integer(f, int64(wire.EncodeBool(b))) }
func (e *protoEncoder) size() int                   { return len(e.out) }

func (e *protoEncoder) finish() []byte {
	for len(e.starts) > 0 {
		e.close()
	}
	return e.out
}

// jsonEncoder writes one line of OTLP's JSON. That is protobuf's, but with IDs in hexadecimal
// and enumerations as numbers.
type jsonEncoder struct {
	out  []byte
	last []*field // of each open message, or nil if it has none yet
}

func newJSONEncoder() encoder { return &jsonEncoder{out: []byte("{"), last: []*field{nil}} }

// key appends what comes before a value of f.
func (e *jsonEncoder) key(f *field) []byte {
	out, before := e.out, e.last[len(e.last)-1]
	e.last[len(e.last)-1] = f
	switch {
	case before == f:
		return append(out, ',')
	case before != nil && before.repeated:
		out = append(out, "],"...)
	case before != nil:
		out = append(out, ',')
	}
	out = append(append(append(out, '"'), f.name...), `":`...)
	if f.repeated {
		out = append(out, '[')
	}
	return out
}

func (e *jsonEncoder) quoted(f *field) []byte { return append(e.key(f), '"') }

func (e *jsonEncoder) open(f *field) {
	e.out = append(e.key(f), '{')
	e.last = append(e.last, nil)
}

func (e *jsonEncoder) close() {
	if last := e.last[len(e.last)-1]; last != nil && last.repeated {
		e.out = append(e.out, ']')
	}
	e.out = append(e.out, '}')
	e.last = e.last[:len(e.last)-1]
}

func (e *jsonEncoder) bytes(f *field, data string) {
	e.out = append(base64.StdEncoding.AppendEncode(e.quoted(f), []byte(data)), '"')
}

func (e *jsonEncoder) id(f *field, id []byte) {
	e.out = append(hex.AppendEncode(e.quoted(f), id), '"')
}

func (e *jsonEncoder) time(f *field, nanoseconds uint64) {
	e.out = append(strconv.AppendUint(e.quoted(f), nanoseconds, 10), '"')
}

func (e *jsonEncoder) integer(f *field, n int64) {
	e.out = append(strconv.AppendInt(e.quoted(f), n, 10), '"')
}

func (e *jsonEncoder) float(f *field, x float64) {
	switch {
	case math.IsNaN(x):
		e.text(f, "NaN")
	case math.IsInf(x, 1):
		e.text(f, "Infinity")
	case math.IsInf(x, -1):
		e.text(f, "-Infinity")
	default:
		e.out = strconv.AppendFloat(e.key(f), x, 'g', -1, 64)
	}
}

func (e *jsonEncoder) text(f *field, text string)  { e.out = encode.AppendQuoted(e.key(f), text) }
func (e *jsonEncoder) small(f *field, n uint32)    { e.out = strconv.AppendUint(e.key(f), uint64(n), 10) }
func (e *jsonEncoder) flags(f *field, bits uint32) { e.small(f, bits) }
func (e *jsonEncoder) boolean(f *field, b bool)    { e.out = strconv.AppendBool(e.key(f), b) }
func (e *jsonEncoder) size() int                   { return len(e.out) }

func (e *jsonEncoder) finish() []byte {
	for len(e.last) > 0 {
		e.close()
	}
	return append(e.out, '\n')
}
