package otelweft

import (
	"context"
	"encoding/binary"
	"hash/maphash"
	"math/rand/v2"

	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/internal/parents"
)

// parent is what a context says of a span that starts in it. The zero value is that of a root.
type parent struct {
	// span and context are OpenTelemetry's current ones. The context need not be valid.
	span    trace.Span
	context trace.SpanContext
	// id is that of the latest span of either API that was notified, or 0.
	id uint64
	// scoped is nil unless the context has a scope of xpti's.
	scoped parents.Scoped
}

func parentIn(ctx context.Context) parent {
	p := parent{span: trace.SpanFromContext(ctx), scoped: parents.Nearest(ctx)}
	p.context = p.span.SpanContext()
	p.id = idIfLatest(p.span, p.scoped)
	if p.id == 0 && p.scoped != nil {
		p.id = p.scoped.ScopeID()
	}
	return p
}

// findParent gives xpti's spans their parents.
var findParent parents.Finder = func(ctx context.Context, nearest parents.Scoped) uint64 {
	return idIfLatest(trace.SpanFromContext(ctx), nearest)
}

// idIfLatest returns 0 if current was not notified, or if a scope of xpti's came after it.
func idIfLatest(current trace.Span, nearest parents.Scoped) uint64 {
	id := notifiedID(current)
	if id == 0 || nearest == nil {
		return id
	}
	if beforeScope := trace.SpanFromContext(nearest); notifiedID(beforeScope) == id {
		return 0
	}
	return id
}

// notifiedID returns 0 for a span that was not notified.
func notifiedID(s trace.Span) uint64 {
	if ours, ok := s.(*span); ok {
		return ours.open.id
	}
	if isProcessed(s) {
		return idOf(s.SpanContext().SpanID())
	}
	return 0
}

func idOf(id trace.SpanID) uint64 { return binary.BigEndian.Uint64(id[:]) }

// newChild returns the context of a new span.
func (p *parent) newChild() trace.SpanContext {
	var config trace.SpanContextConfig
	for !config.SpanID.IsValid() {
		binary.BigEndian.PutUint64(config.SpanID[:], rand.Uint64())
	}
	if p.context.HasTraceID() {
		config.TraceID = p.context.TraceID()
		config.TraceFlags = p.context.TraceFlags()
		config.TraceState = p.context.TraceState()
	} else {
		config.TraceID = p.newTraceID()
		config.TraceFlags = trace.FlagsSampled
	}
	return trace.NewSpanContext(config)
}

var traceSeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

// newTraceID gives one trace to all that starts beneath one outermost scope of xpti's.
func (p *parent) newTraceID() (id trace.TraceID) {
	high, low := rand.Uint64(), rand.Uint64()
	if root := outermostID(p.scoped); root != 0 {
		high, low = maphash.Comparable(traceSeeds[0], root), maphash.Comparable(traceSeeds[1], root)
	}
	binary.BigEndian.PutUint64(id[:8], max(high, 1)) // an ID of zeros is not valid
	binary.BigEndian.PutUint64(id[8:], low)
	return id
}

func outermostID(scoped parents.Scoped) (id uint64) {
	for scoped != nil && scoped.ScopeID() != 0 {
		id = scoped.ScopeID()
		scoped = parents.Nearest(scoped.Outer())
	}
	return id
}
