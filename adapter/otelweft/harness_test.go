package otelweft_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/adapter/otelweft"
	"github.com/weft/weft/export"
	"github.com/weft/weft/internal/native/otlp"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// program is one that is being recorded.
type program struct {
	*testing.T
	framework *xpti.Framework
	provider  trace.TracerProvider
	tracer    trace.Tracer
	path      string
	stop      func() error
}

type newProvider func(*testing.T, *xpti.Framework) trace.TracerProvider

func ownProvider(_ *testing.T, f *xpti.Framework) trace.TracerProvider {
	return otelweft.NewTracerProvider(f)
}

func sdkProvider(options ...sdk.TracerProviderOption) newProvider {
	return func(t *testing.T, f *xpti.Framework) trace.TracerProvider {
		provider := sdk.NewTracerProvider(append(options, sdk.WithSpanProcessor(otelweft.NewSpanProcessor(f)))...)
		t.Cleanup(func() { require.NoError(t, provider.Shutdown(background)) })
		return provider
	}
}

// bothWays runs a test with the provider, and with the SDK and the processor.
func bothWays(t *testing.T, test func(p *program)) {
	t.Run("provider", func(t *testing.T) { test(record(t, ownProvider)) })
	t.Run("processor", func(t *testing.T) { test(record(t, sdkProvider())) })
}

func unrecorded(t *testing.T, with newProvider) *program {
	p := &program{T: t, framework: xpti.New(), path: filepath.Join(t.TempDir(), "app.weft")}
	p.provider = with(t, p.framework)
	p.tracer = p.provider.Tracer("example.com/shop")
	return p
}

func record(t *testing.T, with newProvider) *program {
	p := unrecorded(t, with)
	p.startRecording(recording.Options{})
	return p
}

func (p *program) startRecording(options recording.Options) {
	file, err := os.Create(p.path)
	require.NoError(p, err)
	p.stop, err = recording.Self(p.framework, file, options)
	require.NoError(p, err)
	p.Cleanup(func() {
		require.NoError(p, p.stop())
		require.NoError(p, file.Close())
	})
}

func (p *program) native(name string) *xpti.Tracepoint {
	return p.framework.NewStream("app", "1").Tracepoint(stream.Region, name)
}

// spans ends the recording, and reads its export.
func (p *program) spans() otlp.Spans { return p.selected(subscriber.Selection{}) }

func (p *program) selected(selection subscriber.Selection) otlp.Spans {
	p.Helper()
	require.NoError(p, p.stop())
	as := func(format func(io.Writer, subscriber.Selection) *export.Export) []byte {
		var out bytes.Buffer
		e := format(&out, selection)
		summary, err := e.Replay(recording.ReplayOptions{}, p.path)
		require.NoError(p, err)
		_, err = e.Finish(summary)
		require.NoError(p, err)
		return out.Bytes()
	}
	return otlp.Read(p, as(export.NewOTLP), as(export.NewOTLPJSON))
}

// listen returns what gives the notifications so far.
func (p *program) listen() func() []stream.Notification {
	var mu sync.Mutex
	var heard []stream.Notification
	p.framework.Subscribe(subscriber.Func(func(n stream.Notification) {
		mu.Lock()
		defer mu.Unlock()
		heard = append(heard, n.Clone())
	}), subscriber.Options{Streams: []string{"otel", "app"}})
	return func() []stream.Notification {
		mu.Lock()
		defer mu.Unlock()
		return heard
	}
}
