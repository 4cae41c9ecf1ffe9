package nvtx

import (
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/stream"
)

//go:generate go run ../../internal/format/record/genheader probe/records.h NVTX_RECORD_

// The kinds of record, with the text that names each in brackets, and then its arguments.
// Those in quotes are IDs of strings, or 0 for none. Numbers and arguments are only ever added.
//
// No record depends on an earlier one for its domain or its category, so a trace may start anywhere.
const (
	mark       record.Kind = 0x500 // [message] the arguments below
	push       record.Kind = 0x501 // likewise
	start      record.Kind = 0x502 // likewise
	pop        record.Kind = 0x503 // "domain", level
	end        record.Kind = 0x504 // "domain", the range's ID
	strayPop   record.Kind = 0x505 // with nothing pushed
	threadName record.Kind = 0x506 // [name] the system's ID of the thread, or 0 for the caller
)

// The arguments of a mark, a push and a start. Those from argCategory may be left out.
const (
	argDomain       = iota // a string
	argCategoryName        // likewise
	argRange               // a push's level in its thread and domain, or a start's ID
	argCategory
	argPayloadType
	argPayload // a payload of 32 bits is in the low half
)

// A pop and an end have argDomain, and then the argRange of what they end.
const argEnded = argDomain + 1

// NVTX's types of payload.
const (
	payloadUint64 = 1 + iota
	payloadInt64
	payloadDouble
	payloadUint32
	payloadInt32
	payloadFloat
)

// class is a sort of span or instant.
type class uint8

const (
	pushedRange class = iota
	startedRange
	markInstant
	nameInstant
	classes
)

// A started range is in the background, since it may last while its thread does other things.
var origins = [classes]stream.Origin{
	pushedRange:  {Type: stream.Region, Kind: Range, Activity: stream.Active},
	startedRange: {Type: stream.Region, Kind: AsyncRange, Activity: stream.Background},
	markInstant:  {Type: stream.Signal, Kind: Mark, Activity: stream.Background},
	nameInstant:  {Type: stream.Metadata, Kind: ThreadName, Activity: stream.Background},
}
