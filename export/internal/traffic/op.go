// Package traffic follows each process's sends, receives and collectives, from the call that posts
// one to the call that completes it. It matches nothing, since files are exported apart. It gives
// the two ends of a message the same key, for a viewer or a query to match.
package traffic

import (
	"time"

	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/internal/trace/messages"
	"github.com/weft/weft/internal/trace/traits"
)

// Side says what part a process has in an operation.
type Side uint8

// The sides.
const (
	Send Side = iota
	Receive
	Probe // that found a message
	Collective
)

// Op is one end of a message, or one rank's part in a collective.
type Op struct {
	// Event is as at its post, but that of a receive becomes what was received. Its Sequence
	// is the sender's, and 0 for as long as that is not known for sure.
	messages.Event
	Side Side
	// Post and Complete are set when those calls end, and may be the same.
	Post, Complete Call
	// Ranks is how many take part in a collective, or 0 if that is not known.
	Ranks int
	// IsVoid says that no message came of it.
	IsVoid bool

	order      uint64 // in which the process posted it
	awaits     int    // how many of its calls, its completion and its number are still to come
	isDoubtful bool   // the number that it will be given may be wrong
}

// Call is a call that has ended. Its Point is nil if the trace has none.
type Call struct {
	*spans.Point
	ID               uint64
	Begin, End       time.Duration
	Truncated, Shown bool
}

// Step is what a call did with an operation. Its role is that of the instant which said so.
type Step struct {
	Role traits.Role
	Op   *Op

	posts, completes bool
}

// Route returns the ranks that a message goes between, given that of the process.
func (o *Op) Route(own int32) (sender, receiver int32) {
	if o.Side == Send {
		return own, o.Peer
	}
	return o.Peer, own
}
