package otelweft_test

import (
	"context"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// elsewhere keeps nesting on a goroutine from standing in for a parent.
func elsewhere(do func()) {
	var group sync.WaitGroup
	group.Go(do)
	group.Wait()
}

// chain starts each span in the context of the one before, which has ended. Capitals are native.
func (p *program) chain(ctx context.Context, names string) context.Context {
	for _, name := range names {
		if name < 'a' {
			inner, scope := p.native(string(name)).Start(ctx)
			scope.End()
			ctx = inner
		} else {
			inner, s := p.tracer.Start(ctx, string(name))
			s.End()
			ctx = inner
		}
	}
	return ctx
}

func parentsOf(heard []stream.Notification) map[string]string {
	names, parents := make(map[uint64]string), make(map[string]string)
	for _, n := range heard {
		if n.Type().IsBegin() {
			names[n.ID()] = n.Name()
			parents[n.Name()] = names[n.Parent()]
		}
	}
	return parents
}

func TestParentsLinkBothWays(t *testing.T) {
	bothWays(t, func(p *program) {
		heard := p.listen()
		ctx := p.chain(background, "aBCdeF")
		p.chain(ctx, "g")
		_, root := p.tracer.Start(ctx, "root", trace.WithNewRoot())
		p.chain(trace.ContextWithSpan(background, root), "H")
		p.chain(trace.ContextWithSpan(ctx, root), "I")
		p.chain(xpti.WithScope(background, xpti.CurrentScope(trace.ContextWithSpan(ctx, root))), "J")
		root.End()

		want := map[string]string{"a": "", "B": "a", "C": "B", "d": "C", "e": "d", "F": "e", "g": "F", "root": "", "H": "root", "I": "root", "J": "root"}
		assert.Equal(p, want, parentsOf(heard()))
		spans := p.spans()
		assert.Equal(p, want, spans.Parents())
		assert.NotEqual(p, spans.One(p, "a").TraceID(), spans.One(p, "root").TraceID())
	})
}

func TestANativeRootHasTheTraceIDThatWasPassedOnBeneathIt(t *testing.T) {
	p := record(t, ownProvider)
	ctx, root := p.native("Root").Start(background)
	var passedOn trace.TraceID
	elsewhere(func() {
		p.chain(ctx, "A")
		passedOn = trace.SpanContextFromContext(p.chain(ctx, "b")).TraceID()
		p.chain(ctx, "Cd")
	})
	root.End()
	p.chain(ctx, "e")

	spans := p.spans()
	assert.Equal(t, map[string]string{"Root": "", "A": "Root", "b": "Root", "C": "Root", "d": "C", "e": "Root"}, spans.Parents())
	for _, s := range spans {
		assert.EqualValues(t, passedOn, s.TraceID(), s.Name())
	}
}

func TestAParentInAnotherTraceIsALink(t *testing.T) {
	bothWays(t, func(p *program) {
		ctx, loop := p.native("Loop").Start(background)
		p.chain(trace.ContextWithRemoteSpanContext(ctx, remote(p, trace.FlagsSampled)), "a")
		loop.End()

		spans := p.spans()
		got, around := spans.One(p, "a"), spans.One(p, "Loop")
		assert.EqualValues(p, remote(p, 0).SpanID(), got.ParentSpanID())
		assert.NotEqual(p, around.TraceID(), got.TraceID())
		require.Equal(p, 1, got.Links().Len())
		assert.Equal(p, around.TraceID(), got.Links().At(0).TraceID())
		assert.Equal(p, around.SpanID(), got.Links().At(0).SpanID())
	})
}

func TestSpansThatAreLeftOutArePassedOver(t *testing.T) {
	for name, with := range map[string]newProvider{"provider": ownProvider, "processor": sdkProvider()} {
		p := unrecorded(t, with)
		p.startRecording(recording.Options{Exclude: []string{"otel"}})
		p.chain(background, "AbC")
		assert.Equal(t, map[string]string{"A": "", "C": "A"}, p.spans().Parents(), name)
	}
	p := record(t, ownProvider)
	p.chain(background, "aBc")
	assert.Equal(t, map[string]string{"a": "", "c": "a"}, p.selected(subscriber.Selection{Streams: []string{"otel"}}).Parents())
}

func TestSpansWhoseParentBeganBeforeTheRecordingKeepItsTrace(t *testing.T) {
	p := unrecorded(t, ownProvider)
	p.listen() // as an earlier recording did
	ctx, early := p.tracer.Start(background, "early")
	p.startRecording(recording.Options{})
	p.chain(ctx, "A")
	p.chain(ctx, "b")
	early.End()

	spans := p.spans()
	assert.Equal(t, map[string]string{"early": "", "A": "early", "b": "early"}, spans.Parents())
	got := spans.One(t, "early")
	assert.EqualValues(t, early.SpanContext().TraceID(), got.TraceID())
	assert.EqualValues(t, early.SpanContext().SpanID(), got.SpanID())
	assert.Equal(t, attrs{"weft.truncated": true}, got.Attributes().AsRaw())
}

// endingSpan ends just after it has said that it is recording, as it might on another goroutine.
type endingSpan struct{ sdk.ReadWriteSpan }

func (s endingSpan) IsRecording() bool {
	defer s.End()
	return s.ReadWriteSpan.IsRecording()
}

func TestAParentThatEndsMeanwhileIsKept(t *testing.T) {
	p := record(t, sdkProvider())
	_, parent := p.tracer.Start(background, "parent")
	p.chain(trace.ContextWithSpan(background, endingSpan{parent.(sdk.ReadWriteSpan)}), "A")
	parent.End()
	assert.Equal(t, map[string]string{"parent": "", "A": "parent"}, p.spans().Parents())
}

func TestStashedAttributesAreAdded(t *testing.T) {
	bothWays(t, func(p *program) {
		p.chain(xpti.Stash(background, metadata.NewKey("tenant").String("t1")), "a")
		assert.Equal(p, attrs{"tenant": "t1"}, p.spans().One(p, "a").Attributes().AsRaw())
	})
}
