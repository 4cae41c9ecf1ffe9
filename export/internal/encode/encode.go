// Package encode writes what a traced program said as JSON.
package encode

import (
	"encoding/json"
	"math"
	"strconv"

	"github.com/weft/weft/metadata"
)

// Quote returns a JSON string.
func Quote(text string) []byte { return AppendQuoted(nil, text) }

// AppendQuoted appends a JSON string.
func AppendQuoted(out []byte, text string) []byte {
	if !isPlain(text) {
		quoted, _ := json.Marshal(text) // a string cannot fail
		return append(out, quoted...)
	}
	out = append(out, '"')
	out = append(out, text...)
	return append(out, '"')
}

// isPlain reports whether text is ASCII that package json would leave as it is.
func isPlain(text string) bool {
	for _, c := range []byte(text) {
		switch c {
		case '"', '\\', '<', '>', '&':
			return false
		}
		if c < ' ' || c > '~' {
			return false
		}
	}
	return true
}

// AppendAttrs appends a JSON object. Integers further than limit from zero become strings.
func AppendAttrs(out []byte, attrs metadata.Set, limit uint64) []byte {
	out = append(out, '{')
	for i, attr := range attrs {
		if i > 0 {
			out = append(out, ',')
		}
		out = AppendQuoted(out, attr.Key.Name())
		out = append(out, ':')
		out = appendValue(out, attr.Value, limit)
	}
	return append(out, '}')
}

func appendValue(out []byte, v metadata.Value, limit uint64) []byte {
	if n, ok := v.Int(); ok && magnitude(n) <= limit {
		return strconv.AppendInt(out, n, 10)
	}
	if n, ok := v.Uint(); ok && n <= limit {
		return strconv.AppendUint(out, n, 10)
	}
	if f, ok := v.Float(); ok && !math.IsNaN(f) && !math.IsInf(f, 0) {
		return append(out, v.String()...)
	}
	if b, ok := v.Bool(); ok {
		return strconv.AppendBool(out, b)
	}
	if v.Kind() == metadata.KindNone {
		return append(out, "null"...)
	}
	return AppendQuoted(out, v.String())
}

func magnitude(n int64) uint64 { return uint64(max(n, -n)) }
