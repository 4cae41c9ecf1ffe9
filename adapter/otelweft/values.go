package otelweft

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/instrumentation"
	"go.opentelemetry.io/otel/sdk/resource"

	"github.com/weft/weft/internal/trace/otel"
	"github.com/weft/weft/metadata"
)

// appendOwn appends a program's attributes. Those that get no key go together under the key more.
func (s *source) appendOwn(attrs []metadata.Attr, own []attribute.KeyValue, more metadata.Key) []metadata.Attr {
	var keyless []attribute.KeyValue
	for i := range own {
		kv := &own[i]
		if !kv.Valid() {
			continue
		}
		if key, ok := s.key(kv); ok {
			attrs = append(attrs, metadata.Attr{Key: key, Value: valueOf(kv.Value)})
		} else {
			keyless = append(keyless, *kv)
		}
	}
	if keyless != nil {
		attrs = append(attrs, more.String(objectOf(keyless)))
	}
	return attrs
}

func appendScope(attrs []metadata.Attr, scope instrumentation.Scope) []metadata.Attr {
	if scope.Version != "" {
		attrs = append(attrs, otel.KeyScopeVersion.String(scope.Version))
	}
	if scope.SchemaURL != "" {
		attrs = append(attrs, otel.KeyScopeSchema.String(scope.SchemaURL))
	}
	if scope.Attributes.Len() > 0 {
		attrs = append(attrs, otel.KeyScopeAttrs.String(objectOf(scope.Attributes.ToSlice())))
	}
	return attrs
}

// resourceAttr returns the zero Attr for an empty resource.
func resourceAttr(r *resource.Resource) metadata.Attr {
	if r.Len() == 0 {
		return metadata.Attr{}
	}
	return otel.KeyResource.String(objectOf(r.Attributes()))
}

// markOf returns "" for a type that weft's attributes can hold.
func markOf(t attribute.Type) string {
	switch t {
	case attribute.BOOLSLICE, attribute.INT64SLICE, attribute.FLOAT64SLICE, attribute.STRINGSLICE, attribute.SLICE:
		return otel.ArrayMark
	case attribute.MAP:
		return otel.MapMark
	default:
		return ""
	}
}

func valueOf(v attribute.Value) metadata.Value {
	switch v.Type() {
	case attribute.STRING:
		return metadata.StringValue(v.AsString())
	case attribute.INT64:
		return metadata.IntValue(v.AsInt64())
	case attribute.BOOL:
		return metadata.BoolValue(v.AsBool())
	case attribute.FLOAT64:
		return metadata.FloatValue(v.AsFloat64())
	case attribute.BYTESLICE:
		return metadata.BytesValue(v.AsByteSlice())
	case attribute.EMPTY:
		return metadata.Value{}
	default:
		return metadata.StringValue(string(appendJSON(nil, v)))
	}
}

func objectOf(members []attribute.KeyValue) string { return string(appendObject(nil, members)) }

// appendJSON differs from the JSON of [attribute.Value.String] in that a float never looks like an integer.
func appendJSON(out []byte, v attribute.Value) []byte {
	switch v.Type() {
	case attribute.EMPTY:
		return append(out, "null"...)
	case attribute.FLOAT64:
		return appendFloat(out, v.AsFloat64())
	case attribute.FLOAT64SLICE:
		return appendArray(out, v.AsFloat64Slice(), appendFloat)
	case attribute.SLICE:
		return appendArray(out, v.AsSlice(), appendJSON)
	case attribute.MAP:
		return appendObject(out, v.AsMap())
	case attribute.BOOL, attribute.INT64, attribute.BOOLSLICE, attribute.INT64SLICE, attribute.STRINGSLICE:
		return append(out, v.String()...)
	default:
		return appendText(out, v.String())
	}
}

func appendArray[T any](out []byte, elements []T, appendOne func([]byte, T) []byte) []byte {
	out = append(out, '[')
	for i, element := range elements {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendOne(out, element)
	}
	return append(out, ']')
}

func appendObject(out []byte, members []attribute.KeyValue) []byte {
	out = append(out, '{')
	for i, member := range members {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(appendText(out, string(member.Key)), ':')
		out = appendJSON(out, member.Value)
	}
	return append(out, '}')
}

func appendText(out []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return append(out, quoted...)
}

func appendFloat(out []byte, f float64) []byte {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return appendText(out, attribute.Float64Value(f).String())
	}
	text := strconv.FormatFloat(f, 'g', -1, 64)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return append(out, text...)
}
