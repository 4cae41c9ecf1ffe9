package otlp

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/weft/weft/internal/trace/otel"
	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/metadata"
)

// attribute is one as OTLP has it. Its key is valid UTF-8.
type attribute struct {
	key   string
	value metadata.Value
	// isJSON says that the value is text that stands for another value.
	isJSON bool
}

// attributes may repeat a key, and the last then counts.
type attributes []attribute

func (a attributes) with(key string, value metadata.Value) attributes {
	return append(a, attribute{key: safetext.Valid(key), value: value})
}

func (a attributes) withText(key, text string) attributes {
	if text == "" {
		return a
	}
	return a.with(key, metadata.StringValue(text))
}

func (a attributes) withFlag(key string, isSet bool) attributes {
	if !isSet {
		return a
	}
	return a.with(key, metadata.BoolValue(true))
}

// withMembers adds those of a JSON object.
func (a attributes) withMembers(object string) attributes {
	var members map[string]json.RawMessage
	if object == "" || json.Unmarshal([]byte(object), &members) != nil { // it may have been cut, and the span then says so
		return a
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		a = append(a, attribute{key: key, value: metadata.StringValue(string(members[key])), isJSON: true})
	}
	return a
}

// withOwn adds the attributes that a program gave to OpenTelemetry's API.
func (a attributes) withOwn(notified metadata.Set) attributes {
	for _, attr := range notified {
		switch {
		case attr.Key == otel.KeyMore || attr.Key == otel.KeyMoreAtEnd:
			a = a.withMembers(attr.Value.String())
		case !otel.IsField(attr.Key):
			name, isJSON := otel.OwnKey(attr.Key.Name())
			a = append(a, attribute{key: safetext.Valid(name), value: attr.Value, isJSON: isJSON})
		}
	}
	return a
}

// maxSearched is the most attributes among which a search costs less than a map does.
const maxSearched = 32

func (a attributes) write(e encoder, f *field) {
	var lastWithKey map[string]int
	if len(a) > maxSearched {
		lastWithKey = make(map[string]int, len(a))
		for i, attr := range a {
			lastWithKey[attr.key] = i
		}
	}
	for i, attr := range a {
		isReplaced := lastWithKey[attr.key] > i
		if lastWithKey == nil {
			isReplaced = slices.ContainsFunc(a[i+1:], func(later attribute) bool { return later.key == attr.key })
		}
		if isReplaced {
			continue
		}
		e.open(f)
		e.text(pairKey, attr.key)
		e.open(pairValue)
		attr.writeValue(e)
		e.close()
		e.close()
	}
}

func (a attribute) writeValue(e encoder) {
	if a.isJSON && writeJSON(e, a.value.String()) {
		return
	}
	v := a.value
	if n, ok := v.Int(); ok {
		e.integer(valueInt, n)
	} else if n, ok := v.Uint(); ok && n <= math.MaxInt64 {
		e.integer(valueInt, int64(n))
	} else if x, ok := v.Float(); ok {
		e.float(valueFloat, x)
	} else if b, ok := v.Bool(); ok {
		e.boolean(valueBool, b)
	} else if data, ok := v.Bytes(); ok {
		e.bytes(valueBytes, data)
	} else if v.Kind() != metadata.KindNone {
		e.text(valueText, safetext.Valid(v.String()))
	}
}

// writeJSON writes nothing if the text is not JSON, as when it has been cut.
func writeJSON(e encoder, text string) bool {
	if !json.Valid([]byte(text)) {
		return false
	}
	tokens := json.NewDecoder(strings.NewReader(text))
	tokens.UseNumber()
	writeTokens(e, tokens)
	return true
}

// writeTokens writes the next value of valid JSON, whose tokens give no errors.
func writeTokens(e encoder, tokens *json.Decoder) {
	token, _ := tokens.Token()
	switch token := token.(type) {
	case string:
		e.text(valueText, token)
	case bool:
		e.boolean(valueBool, token)
	case json.Number:
		if n, err := token.Int64(); err == nil {
			e.integer(valueInt, n)
		} else {
			x, _ := token.Float64() // infinite if it is too large
			e.float(valueFloat, x)
		}
	case json.Delim:
		writeMembers(e, tokens, token == '{')
	}
}

func writeMembers(e encoder, tokens *json.Decoder, isMap bool) {
	if isMap {
		e.open(valueMap)
	} else {
		e.open(valueArray)
	}
	for tokens.More() {
		e.open(listMembers)
		if isMap {
			writePair(e, tokens)
		} else {
			writeTokens(e, tokens)
		}
		e.close()
	}
	_, _ = tokens.Token() // the bracket
	e.close()
}

func writePair(e encoder, tokens *json.Decoder) {
	token, _ := tokens.Token()
	key, _ := token.(string)
	e.text(pairKey, key)
	e.open(pairValue)
	writeTokens(e, tokens)
	e.close()
}
