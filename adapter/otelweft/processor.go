package otelweft

// Invariants of a processor:
//
//  1. A span is in started from its begin until its end, which takes it out. So each has at most one end.
//     It has none if it is forgotten, as the oldest are when too many have not ended.
//  2. A processor is in running until it is shut down. That list is replaced, under runningMu,
//     and never changed in place.

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/puzpuzpuz/xsync/v3"
	api "go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/xpti"
)

// NewSpanProcessor returns a processor that makes the spans of OpenTelemetry's SDK notifications
// of f as well. It sees only those that the SDK's sampler records.
//
//	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithSpanProcessor(otelweft.NewSpanProcessor(xpti.Default())))
//
// Events and links are notified just before their span's end, with their own times. The processor cannot
// see WithNewRoot in a context that has only xpti's spans, so those stay its parents. If 262,144 spans have not
// ended, it forgets the older half, which the trace shows as truncated, and tells OpenTelemetry's error handler.
func NewSpanProcessor(f *xpti.Framework) sdk.SpanProcessor {
	p := &processor{source: newSource(f), started: xsync.NewMapOf[spanKey, started](), limit: maxStarted}
	changeRunning(func(list []*processor) []*processor { return append(list, p) })
	return p
}

const (
	// maxStarted keeps the spans that a program never ends from filling its memory.
	maxStarted = 1 << 18
	// timeSlack is how far from now a time of the SDK's may be, and still stand for now.
	timeSlack = 100 * time.Microsecond
)

var errTooManyOpen = errors.New("otelweft: too many spans have not ended, so the ends of the oldest will not be recorded")

type processor struct {
	*source
	started      *xsync.MapOf[spanKey, started]
	limit        int // on the size of started
	starts       atomic.Uint64
	forgetting   sync.Mutex
	lastResource atomic.Pointer[encodedResource]
}

type spanKey struct {
	trace trace.TraceID
	span  trace.SpanID
}

func keyOf(c trace.SpanContext) spanKey { return spanKey{c.TraceID(), c.SpanID()} }

type started struct {
	open
	order uint64
	name  string
	attrs []attribute.KeyValue
}

type encodedResource struct {
	of   *resource.Resource
	attr metadata.Attr
}

func (p *processor) OnStart(ctx context.Context, s sdk.ReadWriteSpan) {
	if !p.stream.Enabled() {
		return
	}
	at := unlessNow(s.StartTime())
	scope := s.InstrumentationScope()
	title := title{tracer: scope.Name, name: s.Name(), kind: kindOf(s.SpanKind())}
	point := p.point(title)
	if !point.Enabled() {
		return
	}
	if p.started.Size() >= p.limit && p.forgetOlderHalf() {
		api.Handle(errTooManyOpen)
	}

	// The SDK does not say whether a new root was asked for, but then it has passed over the context's span.
	var parent parent
	if isNewRoot := trace.SpanContextFromContext(ctx).IsValid() && !s.Parent().IsValid(); !isNewRoot {
		parent = parentIn(ctx)
	}
	context := s.SpanContext()
	b := begin{
		title: title, context: context, traceID: traceIDOf(&context), parent: parent, scope: appendScope(nil, scope),
		attrs: slices.Clone(s.Attributes()), at: at,
	}
	if !p.sharesResource(s, &parent) {
		b.resource = p.resourceAttr(s.Resource())
	}
	p.started.Store(keyOf(context), started{open: p.begin(ctx, point, &b), order: p.starts.Add(1), name: title.name, attrs: b.attrs})
}

// forgetOlderHalf makes room, so that a program that leaks spans is still recorded. It returns
// false if another goroutine is doing that, or there is room again.
func (p *processor) forgetOlderHalf() bool {
	if !p.forgetting.TryLock() {
		return false
	}
	defer p.forgetting.Unlock()
	var orders []uint64
	for _, s := range p.started.Range {
		orders = append(orders, s.order)
	}
	if len(orders) < p.limit {
		return false
	}
	slices.Sort(orders)
	oldestKept := orders[len(orders)/2]
	for key, s := range p.started.Range {
		if s.order < oldestKept {
			p.started.Delete(key)
		}
	}
	return true
}

func (p *processor) sharesResource(s sdk.ReadOnlySpan, parent *parent) bool {
	above, isLocal := parent.span.(sdk.ReadOnlySpan)
	if !isLocal || above.Resource() != s.Resource() {
		return false
	}
	_, wasNotified := p.started.Load(keyOf(parent.context))
	return wasNotified
}

func (p *processor) resourceAttr(r *resource.Resource) metadata.Attr {
	last := p.lastResource.Load()
	if last == nil || last.of != r {
		last = &encodedResource{r, resourceAttr(r)}
		p.lastResource.Store(last)
	}
	return last.attr
}

func (p *processor) OnEnd(s sdk.ReadOnlySpan) {
	start, ok := p.started.LoadAndDelete(keyOf(s.SpanContext()))
	if !ok {
		return
	}
	e := ending{
		at: unlessNow(s.EndTime()), attrs: changedSince(start.attrs, s.Attributes()),
		status: s.Status().Code, description: s.Status().Description,
		droppedAttrs: s.DroppedAttributes(), droppedEvents: s.DroppedEvents(), droppedLinks: s.DroppedLinks(),
	}
	e.rename(start.name, s.Name())
	for _, link := range s.Links() {
		p.link(start.id, trace.Link{SpanContext: link.SpanContext, Attributes: link.Attributes}, link.DroppedAttributeCount)
	}
	for _, past := range s.Events() {
		p.event(start.id, &event{
			tracer: s.InstrumentationScope().Name, name: past.Name, attrs: past.Attributes, at: past.Time, droppedAttrs: past.DroppedAttributeCount,
		})
	}
	p.end(start.open, &e)
}

// changedSince relies on the SDK's keeping attributes in order. If it did not, some would be notified twice.
func changedSince(before, now []attribute.KeyValue) (changed []attribute.KeyValue) {
	for i, kv := range now {
		if i >= len(before) || kv != before[i] {
			changed = append(changed, kv)
		}
	}
	return changed
}

func unlessNow(at time.Time) time.Time {
	if time.Since(at).Abs() <= timeSlack {
		return time.Time{}
	}
	return at
}

// ForceFlush has nothing to do, since a processor holds nothing back.
func (p *processor) ForceFlush(context.Context) error { return nil }

func (p *processor) Shutdown(context.Context) error {
	changeRunning(func(list []*processor) []*processor {
		return slices.DeleteFunc(list, func(other *processor) bool { return other == p })
	})
	return nil
}

var (
	running   atomic.Pointer[[]*processor]
	runningMu sync.Mutex
)

func changeRunning(change func([]*processor) []*processor) {
	runningMu.Lock()
	defer runningMu.Unlock()
	var list []*processor
	if old := running.Load(); old != nil {
		list = slices.Clone(*old)
	}
	running.Store(new(change(list)))
}

// isProcessed reports whether a processor has notified a span. Of one that has ended, that is
// no longer known, and it is taken to have been if a processor is heard now.
func isProcessed(s trace.Span) bool {
	list := running.Load()
	if list == nil {
		return false
	}
	if _, isSDKs := s.(sdk.ReadOnlySpan); !isSDKs {
		return false
	}
	for _, p := range *list {
		// In this order, since the span may end on another goroutine between the two questions.
		if _, isOpen := p.started.Load(keyOf(s.SpanContext())); isOpen || p.stream.Enabled() && !s.IsRecording() {
			return true
		}
	}
	return false
}
