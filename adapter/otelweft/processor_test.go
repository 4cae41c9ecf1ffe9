package otelweft

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	api "go.opentelemetry.io/otel"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

func TestAProgramThatLeaksSpansIsStillRecorded(t *testing.T) {
	var complaints []error
	api.SetErrorHandler(api.ErrorHandlerFunc(func(err error) { complaints = append(complaints, err) }))
	defer api.SetErrorHandler(api.ErrorHandlerFunc(func(error) {}))
	f, begins, ended := xpti.New(), 0, ""
	f.Subscribe(subscriber.Func(func(n stream.Notification) {
		if n.Type().IsBegin() {
			begins++
		} else {
			ended += n.Name()
		}
	}), subscriber.Options{})
	p := NewSpanProcessor(f).(*processor)
	p.limit = 4
	provider := sdk.NewTracerProvider(sdk.WithSpanProcessor(p))

	var spans []trace.Span
	for _, name := range "abcdefg" {
		_, s := provider.Tracer("leaky").Start(t.Context(), string(name))
		spans = append(spans, s)
	}
	for _, s := range spans {
		s.End()
	}
	require.NoError(t, provider.Shutdown(t.Context()))
	assert.Equal(t, 7, begins)
	assert.Equal(t, "efg", ended)
	assert.Equal(t, []error{errTooManyOpen, errTooManyOpen}, complaints)
}
