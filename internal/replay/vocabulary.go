package replay

import (
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// Stream is the name of the stream on which a replay says where a track was disturbed.
const Stream = "weft"

var vendor = stream.Must(stream.NewVendor(Stream))

// The kinds and keys of [Stream]. Package recording exports and describes them.
var (
	Lost   = stream.Must(vendor.Kind("lost"))
	Stall  = stream.Must(vendor.Kind("stall"))
	Damage = stream.Must(vendor.Kind("damage"))
	Resume = stream.Must(vendor.Kind("resume"))

	KeyCount    = metadata.NewKey("count")
	KeyDuration = metadata.NewKey("duration_ns")
)
