// Package otlp writes OpenTelemetry's protocol, as protobuf or as lines of JSON. The JSON of its
// generated Go types is not OTLP's, so the few messages are put together here.
package otlp

import (
	"fmt"
	"io"

	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/export/internal/spool"
	"github.com/weft/weft/internal/trace/otel"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/subscriber"
)

// Encoding is one of OTLP's two.
type Encoding func() encoder

// The encodings.
var (
	Protobuf Encoding = func() encoder { return new(protoEncoder) }
	JSON     Encoding = newJSONEncoder
)

// maxEvents is how many events an open span keeps, and likewise links. Later events become spans of no length.
const maxEvents = 1024

// Export is a subscriber that is not safe for concurrent use.
type Export struct {
	*spans.Reader[*node]
	selection subscriber.Selection
	spools    *spool.Set
	batches   batches
	hasSpans  bool

	processes processes
	index     index

	holding    map[*tree]uint64 // the trees that hold spans back, numbered as they began to
	holds      uint64
	heldWeight int
}

// New returns an export to out, which must keep its own errors.
func New(out io.Writer, encoding Encoding, selection subscriber.Selection, spools *spool.Set) *Export {
	x := &Export{
		selection: selection, spools: spools, batches: batches{out: out, newEncoder: encoding},
		index: newIndex(), holding: make(map[*tree]uint64),
	}
	x.Reader = spans.NewReader[*node](x, selection)
	return x
}

// IsEmpty reports whether it has no span. Samples do not count.
func (x *Export) IsEmpty() bool { return !x.hasSpans }

// Begin is for the reader.
func (x *Export) Begin(s, outer *spans.Span[*node]) {
	n := x.place(&s.Event, nodeOf(outer))
	n.isOpen = true
	s.Data = n
	x.index.begin(nodeKey{n.process, s.ID}, n)
}

func nodeOf(s *spans.Span[*node]) *node {
	if s == nil {
		return nil
	}
	return s.Data
}

// End is for the reader.
func (x *Export) End(s *spans.Span[*node]) {
	n := s.Data
	x.index.end(nodeKey{n.process, s.ID}, n)
	x.finishSpan(&s.Event, n)
}

// Instant makes e an event or a link of the span that it is in. If it cannot be one, it is a span of no length.
func (x *Export) Instant(e *spans.Event) {
	if e.Class.Role == traits.Metric { // it is no part of a trace there
		return
	}
	around := nodeOf(x.Innermost(e.Track))
	n := x.place(e, around)
	holder := around
	if e.Parent != 0 {
		holder = x.index.find(nodeKey{n.process, e.Parent})
	}
	if holder == nil || !holder.isOpen {
		x.finishInstant(e, n)
		return
	}

	isPartOfHolder := isOTel(e) && holder.isShown
	hasRoom := holder.isShown && len(holder.events) < maxEvents
	holder.weight += weightOf(e)
	switch {
	case isOTel(e) && e.Kind == otel.Link:
		holder.addLink(e)
	case hasRoom && (e.Shown || isPartOfHolder):
		holder.events = append(holder.events, newEvent(e))
	default:
		x.finishSpan(e, n)
	}
	x.standFor(e, holder)
}

func (x *Export) finishInstant(e *spans.Event, n *node) {
	if isOTel(e) && e.Kind == otel.Link { // the trace lacks the begin of its span
		return
	}
	x.finishSpan(e, n)
	x.standFor(e, n)
}

// standFor lets n be the parent of the spans that name an instant as theirs.
func (x *Export) standFor(instant *spans.Event, n *node) {
	x.index.remember(nodeKey{n.process, instant.ID}, n)
}

func (n *node) addLink(e *spans.Event) {
	if len(n.links) < maxEvents {
		n.links = append(n.links, newLink(e))
	} else {
		n.droppedLinks++
	}
}

// Observe leaves out samples and scheduling, which OTLP's traces have no place for.
func (*Export) Observe(*spans.Observation[*node]) {}

// Finish writes what has been held back.
func (x *Export) Finish() {
	x.settleAll()
	x.batches.flush()
}

// NewPart returns the share of a file after the first.
func (x *Export) NewPart(int) spans.Part {
	body := x.spools.New()
	own := New(body, x.batches.newEncoder, x.selection, nil)
	return spans.Part{Subscriber: own, Close: func() func() error {
		own.Finish()
		hasSpans := own.hasSpans
		return func() error { return x.merge(body, hasSpans) }
	}}
}

func (x *Export) merge(part *spool.Spool, hasSpans bool) error {
	x.Finish()
	x.hasSpans = x.hasSpans || hasSpans
	if err := part.Drain(spool.OnlyBytes(x.batches.out)); err != nil {
		return fmt.Errorf("cannot keep a part of the export in a temporary file: %w", err)
	}
	return nil
}
