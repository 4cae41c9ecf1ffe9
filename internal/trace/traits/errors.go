package traits

import "github.com/weft/weft/metadata"

// IsError reports whether a value of the attribute "error" says that a span failed.
func IsError(v metadata.Value) bool {
	switch v {
	case metadata.Value{}, metadata.BoolValue(false), metadata.StringValue(""), metadata.BytesValue(nil),
		metadata.IntValue(0), metadata.UintValue(0), metadata.FloatValue(0):
		return false
	default:
		return true
	}
}
