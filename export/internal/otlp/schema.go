package otlp

import wire "google.golang.org/protobuf/encoding/protowire"

func single(number wire.Number, name string) *field   { return &field{number, name, false} }
func repeated(number wire.Number, name string) *field { return &field{number, name, true} }

// The fields of OTLP's messages, by message.
var (
	dataResourceSpans = repeated(1, "resourceSpans")

	resourceSpansResource = single(1, "resource")
	resourceSpansScopes   = repeated(2, "scopeSpans")
	resourceAttrs         = repeated(1, "attributes")

	scopeSpansScope  = single(1, "scope")
	scopeSpansSpans  = repeated(2, "spans")
	scopeSpansSchema = single(3, "schemaUrl")
	scopeName        = single(1, "name")
	scopeVersion     = single(2, "version")
	scopeAttrs       = repeated(3, "attributes")

	spanTraceID       = single(1, "traceId")
	spanID            = single(2, "spanId")
	spanTraceState    = single(3, "traceState")
	spanParentID      = single(4, "parentSpanId")
	spanName          = single(5, "name")
	spanKind          = single(6, "kind")
	spanStart         = single(7, "startTimeUnixNano")
	spanEnd           = single(8, "endTimeUnixNano")
	spanAttrs         = repeated(9, "attributes")
	spanDroppedAttrs  = single(10, "droppedAttributesCount")
	spanEvents        = repeated(11, "events")
	spanDroppedEvents = single(12, "droppedEventsCount")
	spanLinks         = repeated(13, "links")
	spanDroppedLinks  = single(14, "droppedLinksCount")
	spanStatus        = single(15, "status")
	spanFlags         = single(16, "flags")

	eventTime         = single(1, "timeUnixNano")
	eventName         = single(2, "name")
	eventAttrs        = repeated(3, "attributes")
	eventDroppedAttrs = single(4, "droppedAttributesCount")

	linkTraceID      = single(1, "traceId")
	linkSpanID       = single(2, "spanId")
	linkTraceState   = single(3, "traceState")
	linkAttrs        = repeated(4, "attributes")
	linkDroppedAttrs = single(5, "droppedAttributesCount")
	linkFlags        = single(6, "flags")

	statusMessage = single(2, "message")
	statusCode    = single(3, "code")

	pairKey   = single(1, "key")
	pairValue = single(2, "value")

	valueText   = single(1, "stringValue")
	valueBool   = single(2, "boolValue")
	valueInt    = single(3, "intValue")
	valueFloat  = single(4, "doubleValue")
	valueArray  = single(5, "arrayValue")
	valueMap    = single(6, "kvlistValue")
	valueBytes  = single(7, "bytesValue")
	listMembers = repeated(1, "values") // of an array and of a map
)

// The values of enumerations, and the flags beyond W3C's.
const (
	kindInternal          = 1
	statusOK, statusError = 1, 2

	flagKnowsIfRemote, flagRemote = 0x100, 0x200
)
