package otelweft_test

import (
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

const pastTheLimits = 4200

// makeUp uses a new tracer, name, event and two new keys.
func (p *program) makeUp(number int) {
	text := strconv.Itoa(number)
	_, s := p.provider.Tracer("tracer "+text).Start(background, "span "+text, trace.WithAttributes(attribute.Int("first "+text, number)))
	s.AddEvent("event " + text)
	s.SetAttributes(attribute.IntSlice("later "+text, []int{number}))
	s.End()
}

func TestEndlessNamesLeaveMemoryFlat(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	p := unrecorded(t, ownProvider)
	p.framework.Subscribe(subscriber.Func(func(stream.Notification) {}), subscriber.Options{})
	for number := range pastTheLimits {
		p.makeUp(number)
	}
	before := heap()
	const more = 20_000
	for number := range more {
		p.makeUp(pastTheLimits + number)
	}
	assert.Less(t, heap()-before, int64(more*10), "a name that is kept takes hundreds of bytes")
	runtime.KeepAlive(p)
}

func TestNamesPastTheLimitsAreExportedWhole(t *testing.T) {
	p := record(t, ownProvider)
	long := strings.Repeat("long", 1000)
	_, s := p.tracer.Start(background, long, trace.WithAttributes(attribute.Bool(long, true)))
	s.End()
	for number := range pastTheLimits {
		p.makeUp(number)
	}

	spans := p.spans()
	require.Len(t, spans, 1+pastTheLimits)
	assert.Equal(t, attrs{long: true}, spans.One(t, long).Attributes().AsRaw())
	for _, number := range []int64{0, pastTheLimits - 1} {
		text := strconv.FormatInt(number, 10)
		got := spans.One(t, "span "+text)
		assert.Equal(t, "tracer "+text, got.Scope.Scope().Name())
		assert.Equal(t, "event "+text, got.Events().At(0).Name())
		assert.Equal(t, attrs{"first " + text: number, "later " + text: []any{number}}, got.Attributes().AsRaw())
	}
}

func TestALongLivedSpanKeepsLittle(t *testing.T) {
	const kept, extra = 1024, 6
	p := record(t, ownProvider)
	_, s := p.tracer.Start(background, "s")
	for number := range kept + extra {
		s.SetAttributes(attribute.Int(strconv.Itoa(number), 1), attribute.Int("0", number))
		s.AddEvent("e")
		s.AddLink(trace.Link{SpanContext: s.SpanContext()})
	}
	s.End()

	spans := p.spans()
	got := spans.One(t, "s")
	assert.Equal(t, []int{kept, kept, kept}, []int{got.Attributes().Len(), got.Events().Len(), got.Links().Len()})
	assert.EqualValues(t, kept+extra-1, got.Attributes().AsRaw()["0"])
	assert.Equal(t, []uint32{extra, extra}, []uint32{got.DroppedAttributesCount(), got.DroppedLinksCount()})
	assert.Len(t, spans.Named("e"), extra)
	assert.Empty(t, spans.Orphans())
}
