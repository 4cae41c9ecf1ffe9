package forward

import "github.com/weft/weft/internal/format/record"

//go:generate go run ../../format/record/genheader probe/records.h FORWARD_

// The kinds of record. Numbers and arguments are only ever added, and those from
// 0x480 are SYCL's.
const (
	// Notification is named by its stream: the name, a zero byte and the version.
	// Its arguments are listed below. Zeros at their end may be left out.
	Notification record.Kind = 0x400

	// Brief is a notification of weft.h's whose place is always the same. It is named by a string that describes that:
	// the line and the type, as two little-endian uint32, and then name NUL file NUL stream NUL version.
	// Its argument is the instance.
	Brief record.Kind = 0x401

	// BriefEnd ends a span of weft.h's. It is named as a Notification is, and its argument is the instance.
	BriefEnd record.Kind = 0x402

	// Attr, plus one of XPTI's types of metadata, is an attribute of the track's next
	// notification. It is named by its key. It holds a number, a string's ID, or a blob.
	Attr record.Kind = 0x410
)

// The arguments of a Notification. The first four are IDs of definitions, or 0.
const (
	argName = iota // a string, or a code address
	argFile
	argTypeVendor
	argKindVendor
	argNumbers  // the type, the kind and the activity, 16 bits each
	argPosition // the line and the column, 32 bits each
	argInstance
	argEvent
	argVisit
	argParent
	argSource
	argTarget
)

// XPTI's types of metadata.
const (
	binaryAttr = Attr + iota
	stringAttr
	signedAttr
	unsignedAttr
	floatingAttr
	booleanAttr
)
