// Package encode turns what a traced program said into text that formats accept.
package encode

import (
	"encoding/json"
	"math"

	"github.com/weft/weft/metadata"
)

// Quote returns a JSON string.
func Quote(text string) []byte {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return quoted
}

// AppendAttrs appends a JSON object. Integers further than limit from zero become strings.
func AppendAttrs(out []byte, attrs metadata.Set, limit uint64) []byte {
	out = append(out, '{')
	for i, attr := range attrs {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendValue(append(append(out, Quote(attr.Key.Name())...), ':'), attr.Value, limit)
	}
	return append(out, '}')
}

func appendValue(out []byte, v metadata.Value, limit uint64) []byte {
	f, _ := v.Float()
	magnitude, _ := v.Uint()
	if n, ok := v.Int(); ok {
		magnitude = uint64(max(n, -n))
	}
	switch kind := v.Kind(); {
	case kind == metadata.KindNone:
		return append(out, "null"...)
	case kind == metadata.KindString || kind == metadata.KindBytes || math.IsNaN(f) || math.IsInf(f, 0) || magnitude > limit:
		return append(out, Quote(v.String())...)
	default:
		return append(out, v.String()...)
	}
}
