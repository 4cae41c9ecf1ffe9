package otelweft_test

// The SDK passes the tests that run both ways, so they also show that the provider does as it does.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
)

var background = context.Background()

type attrs = map[string]any

func remote(t testing.TB, flags trace.TraceFlags) trace.SpanContext {
	state, err := trace.ParseTraceState("shop=7,other=x")
	require.NoError(t, err)
	return trace.NewSpanContext(trace.SpanContextConfig{
		TraceID: trace.TraceID{1, 2, 3}, SpanID: trace.SpanID{4, 5}, TraceFlags: flags, TraceState: state, Remote: true,
	})
}

func TestIDsNamesKindsAndScopes(t *testing.T) {
	bothWays(t, func(p *program) {
		tracer := p.provider.Tracer("example.com/db", trace.WithInstrumentationVersion("v2"),
			trace.WithSchemaURL("schema:1"), trace.WithInstrumentationAttributes(attribute.Int("pool", 3)))
		contexts := make(map[string]trace.SpanContext)
		kinds := map[trace.SpanKind]ptrace.SpanKind{
			trace.SpanKindUnspecified: ptrace.SpanKindInternal, 99: ptrace.SpanKindInternal, trace.SpanKindInternal: ptrace.SpanKindInternal,
			trace.SpanKindServer: ptrace.SpanKindServer, trace.SpanKindClient: ptrace.SpanKindClient,
			trace.SpanKindProducer: ptrace.SpanKindProducer, trace.SpanKindConsumer: ptrace.SpanKindConsumer,
		}
		for kind := range kinds {
			ctx, s := tracer.Start(background, "first", trace.WithSpanKind(kind))
			assert.Equal(p, s, trace.SpanFromContext(ctx))
			assert.Equal(p, p.provider, s.TracerProvider())
			s.SetName("second")
			s.SetName(fmt.Sprint(int(kind)))
			s.End()
			contexts[fmt.Sprint(int(kind))] = s.SpanContext()
		}
		_, s := p.provider.Tracer("").Start(nil, "") //nolint:staticcheck // the SDK takes a nil context
		s.End()

		spans := p.spans()
		require.Len(p, spans, len(kinds)+1)
		spans.One(p, "")
		traces := make(map[pcommon.TraceID]bool)
		for kind, want := range kinds {
			got := spans.One(p, fmt.Sprint(int(kind)))
			traces[got.TraceID()] = true
			assert.Equal(p, want, got.Kind())
			assert.EqualValues(p, contexts[got.Name()].TraceID(), got.TraceID())
			assert.EqualValues(p, contexts[got.Name()].SpanID(), got.SpanID())
			assert.True(p, contexts[got.Name()].IsSampled())
			assert.Empty(p, got.Attributes().AsRaw())
			scope := got.Scope.Scope()
			assert.Equal(p, []any{"example.com/db", "v2", "schema:1", attrs{"pool": int64(3)}},
				[]any{scope.Name(), scope.Version(), got.Scope.SchemaUrl(), scope.Attributes().AsRaw()})
		}
		assert.Len(p, traces, len(kinds))
	})
}

func TestAttributesKeepTheirTypesAndTheLastValue(t *testing.T) {
	bothWays(t, func(p *program) {
		given := []attribute.KeyValue{attribute.String("text", "first"), attribute.Int("retyped", 1), attribute.Int("twice", 1), attribute.Int("twice", 2)}
		_, s := p.tracer.Start(background, "s", trace.WithAttributes(given...))
		later := []attribute.KeyValue{
			attribute.String("text", "bad\xff"), attribute.Int64("int", math.MinInt64), attribute.Float64("float", 2), attribute.Bool("no", false),
			attribute.StringSlice("retyped", []string{"a\"", ""}), attribute.Int64Slice("ints", []int64{math.MaxInt64}),
			attribute.Float64Slice("floats", []float64{1, 1e30}), attribute.BoolSlice("bools", []bool{true}), attribute.StringSlice("none", nil),
			attribute.ByteSlice("bytes", []byte{0, 255}), attribute.Float64("inf", math.Inf(-1)), attribute.String("", "no key"),
			attribute.Map("map", attribute.Slice("mixed", attribute.IntValue(1), attribute.StringValue("x"), attribute.Value{})),
			attribute.Bool("error", true), attribute.Bool("suspended", true), attribute.String("otel.name", "not its name"),
			attribute.String("list[]", "[1]"), attribute.Int("otel.attr.x", 1),
		}
		s.SetAttributes(later...)
		clear(given) // they are the caller's
		clear(later)
		s.End()
		s.SetAttributes(attribute.Bool("late", true))

		got := p.spans().One(p, "s")
		want := attrs{
			"text": "bad\ufffd", "twice": int64(2), "int": int64(math.MinInt64), "float": 2.0, "no": false,
			"retyped": []any{"a\"", ""}, "ints": []any{int64(math.MaxInt64)}, "floats": []any{1.0, 1e30}, "bools": []any{true}, "none": []any{},
			"bytes": []byte{0, 255}, "inf": math.Inf(-1), "map": attrs{"mixed": []any{int64(1), "x", nil}},
			"error": true, "suspended": true, "otel.name": "not its name", "list[]": "[1]", "otel.attr.x": int64(1),
		}
		assert.Equal(p, want, got.Attributes().AsRaw())
		assert.Equal(p, len(want), got.Attributes().Len(), "no key is repeated")
		assert.Equal(p, ptrace.StatusCodeUnset, got.Status().Code())
	})
}

func TestStatus(t *testing.T) {
	type status struct {
		code    codes.Code
		message string
	}
	cases := []struct {
		set     []status
		code    ptrace.StatusCode
		message string
	}{
		{nil, ptrace.StatusCodeUnset, ""},
		{[]status{{codes.Unset, "ignored"}}, ptrace.StatusCodeUnset, ""},
		{[]status{{codes.Error, ""}}, ptrace.StatusCodeError, ""},
		{[]status{{codes.Error, "one"}, {codes.Error, "two"}, {codes.Unset, ""}}, ptrace.StatusCodeError, "two"},
		{[]status{{codes.Error, "one"}, {codes.Ok, "ignored"}}, ptrace.StatusCodeOk, ""},
		{[]status{{codes.Ok, ""}, {codes.Error, "too late"}}, ptrace.StatusCodeOk, ""},
	}
	bothWays(t, func(p *program) {
		for i, c := range cases {
			_, s := p.tracer.Start(background, strconv.Itoa(i))
			for _, set := range c.set {
				s.SetStatus(set.code, set.message)
			}
			s.End()
		}
		spans := p.spans()
		for i, c := range cases {
			got := spans.One(p, strconv.Itoa(i))
			assert.Equal(p, c.code, got.Status().Code(), i)
			assert.Equal(p, c.message, got.Status().Message(), i)
			assert.Empty(p, got.Attributes().AsRaw())
		}
	})
}

func TestEventsErrorsAndLinks(t *testing.T) {
	bothWays(t, func(p *program) {
		earlier, other := time.Unix(1_700_000_000, 5), remote(p, 0)
		_, s := p.tracer.Start(background, "s", trace.WithLinks(trace.Link{SpanContext: other, Attributes: []attribute.KeyValue{attribute.Int("n", 1)}}))
		s.AddLink(trace.Link{})
		s.AddLink(trace.Link{SpanContext: s.SpanContext()})
		s.AddLink(trace.Link{Attributes: []attribute.KeyValue{attribute.Int("n", 3)}})
		s.AddEvent("plain")
		s.AddEvent("timed", trace.WithTimestamp(earlier), trace.WithAttributes(attribute.String("key", "k")))
		s.RecordError(nil)
		s.RecordError(&fs.PathError{Op: "open", Path: "x", Err: fs.ErrNotExist}, trace.WithAttributes(attribute.Int("try", 2)))
		s.RecordError(context.DeadlineExceeded, trace.WithStackTrace(true))
		s.End()
		s.AddEvent("late")
		s.RecordError(errors.New("late"))
		s.AddLink(trace.Link{SpanContext: other})

		spans := p.spans()
		require.Len(p, spans, 1)
		got := spans[0]
		assert.Equal(p, ptrace.StatusCodeUnset, got.Status().Code(), "RecordError leaves it")
		events := got.Events()
		require.Equal(p, 4, events.Len())
		assert.Equal(p, []string{"plain", "timed", "exception", "exception"}, []string{events.At(0).Name(), events.At(1).Name(), events.At(2).Name(), events.At(3).Name()})
		assert.WithinDuration(p, time.Now(), events.At(0).Timestamp().AsTime(), time.Minute)
		assert.True(p, earlier.Equal(events.At(1).Timestamp().AsTime()))
		assert.Equal(p, attrs{"key": "k"}, events.At(1).Attributes().AsRaw())
		assert.Equal(p, attrs{"exception.type": "*fs.PathError", "exception.message": "open x: file does not exist", "try": int64(2)}, events.At(2).Attributes().AsRaw())
		assert.Equal(p, "context.deadlineExceededError", events.At(3).Attributes().AsRaw()["exception.type"])
		assert.Contains(p, events.At(3).Attributes().AsRaw()["exception.stacktrace"], "TestEventsErrorsAndLinks")

		links := got.Links()
		require.Equal(p, 3, links.Len())
		assert.EqualValues(p, other.TraceID(), links.At(0).TraceID())
		assert.EqualValues(p, other.SpanID(), links.At(0).SpanID())
		assert.Equal(p, "shop=7,other=x", links.At(0).TraceState().AsRaw())
		assert.Equal(p, attrs{"n": int64(1)}, links.At(0).Attributes().AsRaw())
		assert.Equal(p, []uint32{0x300, 0x101}, []uint32{links.At(0).Flags(), links.At(1).Flags()})
		assert.Equal(p, got.SpanID(), links.At(1).SpanID())
		assert.Equal(p, attrs{"n": int64(3)}, links.At(2).Attributes().AsRaw())
	})
}

func TestAnErrorThatIsANilPointerDoesNotPanic(t *testing.T) {
	p := record(t, ownProvider)
	_, s := p.tracer.Start(background, "s")
	s.RecordError((*fs.PathError)(nil))
	s.End()
	assert.Equal(t, "<nil>", p.spans()[0].Events().At(0).Attributes().AsRaw()["exception.message"])
}

func TestTimes(t *testing.T) {
	bothWays(t, func(p *program) {
		from := time.Unix(1_700_000_000, 1)
		to := from.Add(3 * time.Second)
		_, s := p.tracer.Start(background, "both", trace.WithTimestamp(from))
		s.End(trace.WithTimestamp(to))
		_, s = p.tracer.Start(background, "start", trace.WithTimestamp(from))
		s.End()
		before := time.Now()
		_, s = p.tracer.Start(background, "neither")
		time.Sleep(20 * time.Millisecond)
		s.End()
		after := time.Now()

		spans := p.spans()
		both, start, neither := spans.One(p, "both"), spans.One(p, "start"), spans.One(p, "neither")
		assert.EqualValues(p, from.UnixNano(), both.StartTimestamp())
		assert.EqualValues(p, to.UnixNano(), both.EndTimestamp())
		assert.EqualValues(p, from.UnixNano(), start.StartTimestamp())
		const slack = 5 * time.Millisecond // between the clocks
		assert.WithinDuration(p, before, start.EndTimestamp().AsTime(), time.Minute)
		assert.WithinRange(p, neither.StartTimestamp().AsTime(), before.Add(-slack), after.Add(slack-20*time.Millisecond))
		assert.WithinRange(p, neither.EndTimestamp().AsTime(), before.Add(20*time.Millisecond-slack), after.Add(slack))
	})
}

func TestASpanEndsOnceFromAnyGoroutine(t *testing.T) {
	const goroutines = 8
	bothWays(t, func(p *program) {
		heard := p.listen()
		_, s := p.tracer.Start(background, "s")
		context := s.SpanContext()
		var changed, ended sync.WaitGroup
		changed.Add(goroutines)
		for i := range goroutines {
			ended.Go(func() {
				assert.True(p, s.IsRecording())
				s.SetAttributes(attribute.Int(strconv.Itoa(i), i))
				s.SetName("renamed")
				s.SetStatus(codes.Error, "failed")
				s.AddEvent("e")
				s.AddLink(trace.Link{SpanContext: context})
				changed.Done()
				changed.Wait()
				s.End()
				assert.False(p, s.IsRecording())
				s.SetName("late")
				s.SetStatus(codes.Ok, "")
				s.AddEvent("late")
			})
		}
		ended.Wait()
		s.End()
		assert.Equal(p, context, s.SpanContext())

		require.Len(p, heard(), 2+2*goroutines)
		end := heard()[1+2*goroutines]
		assert.Equal(p, stream.RegionEnd, end.Type())
		assert.Equal(p, "failed", end.Attrs().Get(stream.KeyError).String())
		got := p.spans().One(p, "renamed")
		assert.Equal(p, []int{goroutines, goroutines, goroutines}, []int{got.Attributes().Len(), got.Events().Len(), got.Links().Len()})
	})
}

func TestARemoteParentIsFollowed(t *testing.T) {
	for _, flags := range []trace.TraceFlags{0, trace.FlagsSampled, trace.FlagsSampled | trace.FlagsRandom} {
		p := record(t, ownProvider)
		caller := remote(t, flags)
		ctx, server := p.tracer.Start(trace.ContextWithRemoteSpanContext(background, caller), "server")
		_, child := p.tracer.Start(ctx, "child")
		for _, s := range []trace.Span{child, server} {
			assert.True(t, s.IsRecording(), "sampled or not")
			assert.Equal(t, caller.WithRemote(false).WithSpanID(s.SpanContext().SpanID()), s.SpanContext())
			s.End()
		}

		spans := p.spans()
		assert.Equal(t, map[string]string{"server": "?", "child": "server"}, spans.Parents())
		got := spans.One(t, "server")
		assert.EqualValues(t, caller.TraceID(), got.TraceID())
		assert.EqualValues(t, caller.SpanID(), got.ParentSpanID())
		assert.Equal(t, "shop=7,other=x", got.TraceState().AsRaw())
		assert.Equal(t, 0x300|uint32(flags), got.Flags())
		assert.Equal(t, 0x100|uint32(flags), spans.One(t, "child").Flags())
	}
}

func TestUnheardSpansPassOnTheContext(t *testing.T) {
	p := unrecorded(t, ownProvider)
	caller := remote(t, 0)
	ctx, s := p.tracer.Start(trace.ContextWithRemoteSpanContext(background, caller), "server")
	ctx, child := p.tracer.Start(ctx, "child")
	assert.False(t, s.IsRecording() || child.IsRecording())
	assert.Equal(t, caller, trace.SpanContextFromContext(ctx))
	assert.Equal(t, p.provider, child.TracerProvider())

	inRoot, root := p.tracer.Start(ctx, "root", trace.WithNewRoot())
	assert.True(t, root.SpanContext().IsValid() && root.SpanContext().IsSampled())
	assert.NotEqual(t, caller.TraceID(), root.SpanContext().TraceID())

	p.startRecording(recording.Options{})
	inHeard, heard := p.tracer.Start(inRoot, "heard")
	root.End()
	p.framework.Streams().SetEnabled(false)
	_, unheard := p.tracer.Start(inHeard, "unheard")
	unheard.End()
	assert.True(t, heard.IsRecording(), "the end of a span that only passes its context on is not its own")
	p.framework.Streams().SetEnabled(true)
	heard.End()

	got := p.spans().One(t, "heard")
	assert.EqualValues(t, root.SpanContext().TraceID(), got.TraceID())
	assert.EqualValues(t, root.SpanContext().SpanID(), got.ParentSpanID())
}

func TestResources(t *testing.T) {
	t.Setenv("OTEL_SERVICE_NAME", "shop")
	t.Setenv("OTEL_RESOURCE_ATTRIBUTES", "zone=b")
	for _, with := range []newProvider{ownProvider, sdkProvider(sdk.WithResource(resource.Environment()))} {
		p := record(t, with)
		ctx, root := p.native("root").Start(background)
		ctx, outer := p.tracer.Start(ctx, "outer")
		_, inner := p.tracer.Start(ctx, "inner")
		inner.End()
		outer.End()
		root.End()
		spans := p.spans()
		require.Len(p, spans, 3)
		for _, s := range spans {
			assert.Subset(p, s.Resource.Attributes().AsRaw(), attrs{"service.name": "shop", "zone": "b", "process.executable.name": "otelweft.test"})
		}
	}
}

func TestTheProcessorFollowsItsSDK(t *testing.T) {
	limits := sdk.NewSpanLimits()
	limits.AttributeCountLimit, limits.EventCountLimit, limits.LinkCountLimit = 1, 1, 1
	p := record(t, sdkProvider(sdk.WithRawSpanLimits(limits), sdk.WithResource(resource.NewSchemaless(attribute.String("service.name", "cart")))))
	ctx, dropped := p.tracer.Start(trace.ContextWithRemoteSpanContext(background, remote(t, 0)), "not sampled")
	p.native("native").BeginContext(ctx).End()
	dropped.End()
	_, s := p.tracer.Start(background, "s", trace.WithAttributes(attribute.Int("a", 1), attribute.Int("b", 2)))
	for range 3 {
		s.AddEvent("e")
	}
	for range 4 {
		s.AddLink(trace.Link{SpanContext: remote(t, 0)})
	}
	s.End()

	spans := p.spans()
	assert.Equal(t, map[string]string{"s": "", "native": ""}, spans.Parents())
	got := spans.One(t, "s")
	assert.Equal(t, []uint32{1, 2, 3}, []uint32{got.DroppedAttributesCount(), got.DroppedEventsCount(), got.DroppedLinksCount()})
	assert.Equal(t, "cart", got.Resource.Attributes().AsRaw()["service.name"])
}
