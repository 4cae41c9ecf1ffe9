// Package messages reads what a library that passes messages notifies, for every reader that
// matches sends with receives. It knows the roles and the keys, and no library by name.
package messages

import (
	"math"

	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// The keys of attributes. The adapter that uses them exports and describes them.
var (
	KeyComm      = metadata.NewKey("comm")
	KeyPeer      = metadata.NewKey("peer")
	KeyTag       = metadata.NewKey("tag")
	KeyRequest   = metadata.NewKey("request")
	KeySequence  = metadata.NewKey("sequence")
	KeyOperation = metadata.NewKey("operation")
	KeyRoot      = metadata.NewKey("root")
	KeyReceived  = metadata.NewKey("received_bytes")
	KeyError     = stream.KeyError

	KeyMembers   = metadata.NewKey("members")
	KeyRemote    = metadata.NewKey("remote")
	KeySources   = metadata.NewKey("sources")
	KeyWorldRank = metadata.NewKey("world_rank")
	KeyWorldSize = metadata.NewKey("world_size")
	KeyJob       = metadata.NewKey("job")
)

// Any stands for a wildcard, or for no rank.
const Any = -1

// Envelope says which messages a receive may match, or which one a message is. Peer is a rank of the world.
type Envelope struct {
	Comm      uint64
	Peer, Tag int32
}

// Event is an instant whose role [traits.Role.IsMessaging], other than a communicator's definition.
type Event struct {
	Role traits.Role
	Envelope
	// Request is 0 for what starts and completes within one call.
	Request uint64
	// Sequence is 0 if it is not known. That of a receive is final only once it has passed through an [Order].
	Sequence uint64
	Bytes    uint64

	// These are of a collective.
	Operation string
	Root      int32
	Received  uint64
}

// Read returns the event that an instant's attributes describe.
func Read(role traits.Role, attrs metadata.Set) Event {
	e := Event{Role: role, Envelope: Envelope{Peer: Any, Tag: Any}, Root: Any}
	for i := range attrs {
		switch value := &attrs[i].Value; attrs[i].Key {
		case KeyComm:
			e.Comm = value.Unsigned()
		case KeyPeer:
			e.Peer = small(value)
		case KeyTag:
			e.Tag = small(value)
		case KeyRequest:
			e.Request = value.Unsigned()
		case KeySequence:
			e.Sequence = value.Unsigned()
		case stream.KeyBytes:
			e.Bytes = value.Unsigned()
		case KeyOperation:
			e.Operation = value.String()
		case KeyRoot:
			e.Root = small(value)
		case KeyReceived:
			e.Received = value.Unsigned()
		}
	}
	return e
}

// small returns a rank or a tag, or Any for a value that cannot be one.
func small(value *metadata.Value) int32 {
	if n, isInt := value.Int(); isInt && 0 <= n && n <= math.MaxInt32 {
		return int32(n)
	}
	return Any
}
