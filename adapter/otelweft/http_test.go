package otelweft_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

func (p *program) httpOptions() []otelhttp.Option {
	return []otelhttp.Option{otelhttp.WithTracerProvider(p.provider), otelhttp.WithPropagators(propagation.TraceContext{})}
}

func (p *program) serve(pattern string, handle http.HandlerFunc) *httptest.Server {
	mux := http.NewServeMux()
	mux.HandleFunc(pattern, handle)
	server := httptest.NewServer(otelhttp.NewHandler(mux, "server", p.httpOptions()...))
	p.Cleanup(server.Close)
	return server
}

func (p *program) get(from *http.Request, url string) string {
	request, err := http.NewRequestWithContext(from.Context(), http.MethodGet, url, nil)
	require.NoError(p, err)
	transport := new(http.Transport) // with no proxy
	defer transport.CloseIdleConnections()
	response, err := (&http.Client{Transport: otelhttp.NewTransport(transport, p.httpOptions()...)}).Do(request)
	require.NoError(p, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(p, err)
	return string(body)
}

func TestATraceCrossesOTelHTTP(t *testing.T) {
	bothWays(t, func(client *program) {
		server := record(client.T, ownProvider)
		backend := server.serve("GET /items/{id}", func(w http.ResponseWriter, r *http.Request) {
			server.native("query").BeginContext(r.Context()).End()
			w.WriteHeader(http.StatusBadGateway)
		})
		ctx, root := client.tracer.Start(background, "checkout")
		client.get(new(http.Request).WithContext(ctx), backend.URL+"/items/7")
		root.End()
		backend.Close() // which waits for the handler

		spans := append(client.spans(), server.spans()...)
		require.Len(client, spans, 4)
		for _, s := range spans {
			assert.EqualValues(client, root.SpanContext().TraceID(), s.TraceID(), s.Name())
		}
		served := spans.One(client, "GET /items/{id}")
		called := spans.Parents()[served.Name()]
		assert.Equal(client, map[string]string{"checkout": "", called: "checkout", served.Name(): called, "query": served.Name()}, spans.Parents())
		assert.Equal(client, ptrace.SpanKindClient, spans.One(client, called).Kind())
		assert.Equal(client, ptrace.SpanKindServer, served.Kind())
		assert.Equal(client, ptrace.StatusCodeError, served.Status().Code())
		assert.Subset(client, served.Attributes().AsRaw(), attrs{"url.path": "/items/7", "http.response.status_code": int64(502)})
		assert.Equal(client, otelhttp.ScopeName, served.Scope.Scope().Name())
	})
}

func TestAServiceThatNobodyHearsPassesOnItsCallersHeaders(t *testing.T) {
	p := unrecorded(t, ownProvider)
	backend := p.serve("/", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Header.Get("Traceparent")+" "+r.Header.Get("Tracestate"))
	})
	front := p.serve("/", func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, p.get(r, backend.URL)) })
	for flags, text := range map[trace.TraceFlags]string{0: "00", trace.FlagsSampled: "01"} {
		from := new(http.Request).WithContext(trace.ContextWithRemoteSpanContext(background, remote(t, flags)))
		assert.Equal(t, "00-01020300000000000000000000000000-0405000000000000-"+text+" shop=7,other=x", p.get(from, front.URL))
	}
}
