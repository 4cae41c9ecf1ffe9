package adapter

import (
	"fmt"

	"github.com/weft/weft/internal/recent"
	"github.com/weft/weft/stream"
)

// Ended tells a second end of a span, as from a deferred call, from an end whose begin
// is missing. It knows the last [recent.Size] spans. The zero value is empty.
type Ended struct {
	ends recent.Table[keyScope, *stream.Point]
}

// keyScope is a [SpanKey] without its ID.
type keyScope struct{ class, instance uint64 }

func (k SpanKey) scope() keyScope { return keyScope{k.Class, k.Instance} }

// Add takes the first end of a span that has an ID.
func (e *Ended) Add(key SpanKey, end *stream.Point) { e.ends.Add(key.scope(), key.ID, end) }

// DiscardSecondEnd takes an end that closes no open span, and reports whether its span has had one.
// If attributes are lost with it, a note says so.
func (e *Ended) DiscardSecondEnd(r *Replay, key SpanKey, hasAttrs bool) bool {
	first, hasEnded := e.ends.Find(key.scope(), key.ID)
	if hasEnded && hasAttrs {
		r.Note(fmt.Sprintf("a span of %q was ended twice, and the attributes of its second end are left out", first.Origin().Payload.Name()))
	}
	return hasEnded
}

// Forget is called when records are missing, since one of them may have begun a span with a known key.
func (e *Ended) Forget() { e.ends.Clear() }
