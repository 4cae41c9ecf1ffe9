package otelweft_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/adapter/otelweft"
	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

func TestASpanAllocatesItselfAndItsContext(t *testing.T) {
	native.WithoutRace(t) // under which sync.Pool drops items at random
	p := unrecorded(t, ownProvider)
	allocations := func() float64 {
		ctx, _ := p.tracer.Start(background, "parent")
		return testing.AllocsPerRun(100, func() {
			_, s := p.tracer.Start(ctx, "child")
			s.End()
		})
	}
	assert.Zero(t, allocations(), "unheard")
	p.framework.Subscribe(subscriber.Func(func(stream.Notification) {}), subscriber.Options{})
	assert.InDelta(t, 2, allocations(), 0)
}

func BenchmarkRecordedSpan(b *testing.B) {
	f := xpti.New()
	stop, err := recording.Self(f, io.Discard, recording.Options{})
	require.NoError(b, err)
	tracer, ctx := otelweft.NewTracerProvider(f).Tracer("bench"), background
	for i := 0; b.Loop(); i++ {
		isRoot := i%10 == 0
		if isRoot {
			ctx = background
		}
		inner, s := tracer.Start(ctx, "span", trace.WithAttributes(attribute.String("route", "/items"), attribute.Int("n", i)))
		if isRoot {
			ctx = inner
		}
		s.End()
	}
	require.NoError(b, stop())
}
