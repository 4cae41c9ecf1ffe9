package otel

import "strings"

// An attribute of weft's holds no array or map. So one of those is JSON, and its key ends in a mark.
// A key that would be taken for such a one, or for a field, gets a prefix.
const (
	ArrayMark = "[]"
	MapMark   = "{}"

	plainPrefix = "otel.attr."
)

// PlainKey returns the name under which a program's attribute is notified, if it is no array or map.
func PlainKey(name string) string {
	isAmbiguous := fields[name] || isMarked(name) || strings.HasPrefix(name, plainPrefix)
	if isAmbiguous {
		return plainPrefix + name
	}
	return name
}

// OwnKey returns the name that the program gave an attribute, and whether its value is JSON.
func OwnKey(notified string) (name string, isJSON bool) {
	if name, isPlain := strings.CutPrefix(notified, plainPrefix); isPlain {
		return name, false
	}
	if isMarked(notified) {
		return notified[:len(notified)-len(ArrayMark)], true
	}
	return notified, false
}

func isMarked(name string) bool {
	return strings.HasSuffix(name, ArrayMark) || strings.HasSuffix(name, MapMark)
}
