// Package otelweft records code that is instrumented for OpenTelemetry, on the stream "otel".
//
//	otel.SetTracerProvider(otelweft.NewTracerProvider(xpti.Default()))
//
// A program that keeps its SDK adds [NewSpanProcessor] to that instead. Either way, these spans
// and those of xpti's tracepoints are each other's parents through a context.
// The parent is the latest span of either API, WithNewRoot leaves both behind, and attributes from
// [xpti.Stash] are added. Only OpenTelemetry's spans are passed on in headers, so a call to another service
// names the latest of those as its parent.
//
// docs/opentelemetry.md says how they look in a trace.
package otelweft

import (
	"context"
	"os"

	"go.opentelemetry.io/otel/sdk/instrumentation"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/embedded"

	"github.com/weft/weft/internal/trace/otel"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
)

// NewTracerProvider returns a provider whose spans are notifications of f. It needs no shutting down.
//
// A span is recording if it has a subscriber when it starts, whether or not its trace is sampled.
// It takes the flags of its parent, and a root is sampled. A span that nobody receives passes on the
// context of its parent or, if it has none, that of a new trace.
//
// The resource comes from OTEL_SERVICE_NAME and OTEL_RESOURCE_ATTRIBUTES. Unlike the SDK, the provider adds
// no event when a span ends in a panic.
func NewTracerProvider(f *xpti.Framework) trace.TracerProvider {
	return &provider{source: newSource(f), resource: resourceAttr(environmentResource())}
}

// environmentResource reads the variables that the SDK does.
func environmentResource() *resource.Resource {
	if os.Getenv("OTEL_SERVICE_NAME") == "" && os.Getenv("OTEL_RESOURCE_ATTRIBUTES") == "" {
		return nil
	}
	return resource.Environment()
}

type provider struct {
	embedded.TracerProvider
	*source
	resource metadata.Attr
}

func (p *provider) Tracer(name string, options ...trace.TracerOption) trace.Tracer {
	config := trace.NewTracerConfig(options...)
	scope := instrumentation.Scope{
		Version: config.InstrumentationVersion(), SchemaURL: config.SchemaURL(), Attributes: config.InstrumentationAttributes(),
	}
	return &tracer{provider: p, name: name, scope: appendScope(nil, scope)}
}

type tracer struct {
	embedded.Tracer
	provider *provider
	name     string
	scope    []metadata.Attr
}

func (t *tracer) Start(ctx context.Context, name string, options ...trace.SpanStartOption) (context.Context, trace.Span) {
	if ctx == nil {
		ctx = context.Background()
	}
	config := trace.NewSpanStartConfig(options...)
	var parent parent
	if !config.NewRoot() {
		parent = parentIn(ctx)
	}
	if !t.provider.stream.Enabled() {
		return t.startUnheard(ctx, &parent)
	}
	title := title{tracer: t.name, name: name, kind: kindOf(config.SpanKind())}
	point := t.provider.point(title)
	if !point.Enabled() {
		return t.startUnheard(ctx, &parent)
	}

	b := begin{title: title, context: parent.newChild(), parent: parent, scope: t.scope, attrs: config.Attributes(), at: config.Timestamp()}
	if above, isOurs := parent.span.(*span); isOurs && above.tracer.provider == t.provider {
		b.traceID = above.traceID
	} else {
		b.traceID = traceIDOf(&b.context)
		b.resource = t.provider.resource
	}
	s := &span{tracer: t, context: b.context, traceID: b.traceID, name: name}
	s.open = t.provider.begin(ctx, point, &b)
	for _, link := range config.Links() {
		t.provider.link(s.open.id, link, 0)
	}
	return trace.ContextWithSpan(ctx, s), s
}

func (t *tracer) startUnheard(ctx context.Context, parent *parent) (context.Context, trace.Span) {
	if same, isUnheard := parent.span.(*unheardSpan); isUnheard && same.provider == t.provider {
		return ctx, same
	}
	s := &unheardSpan{provider: t.provider, context: parent.context}
	if !s.context.IsValid() {
		s.context = parent.newChild()
	}
	return trace.ContextWithSpan(ctx, s), s
}

func kindOf(kind trace.SpanKind) stream.Kind {
	return otel.SpanKinds[trace.ValidateSpanKind(kind)-trace.SpanKindInternal]
}
