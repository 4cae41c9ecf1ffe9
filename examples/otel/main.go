// Command otel is a service that is instrumented with otelhttp, and its own client. One line has weft record it.
package main

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/propagation"

	"github.com/weft/weft/adapter/otelweft"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
)

var query = xpti.NewStream("db", "1.0").Tracepoint(stream.Region, "query")

func getItem(w http.ResponseWriter, r *http.Request) {
	defer query.BeginContext(r.Context()).End() // a child of otelhttp's span
	time.Sleep(time.Millisecond)
	if r.PathValue("id") == "13" {
		http.Error(w, "the database is down", http.StatusInternalServerError)
	}
}

func main() {
	otel.SetTracerProvider(otelweft.NewTracerProvider(xpti.Default()))
	otel.SetTextMapPropagator(propagation.TraceContext{})

	mux := http.NewServeMux()
	mux.HandleFunc("GET /items/{id}", getItem)
	mux.HandleFunc("GET /health", func(http.ResponseWriter, *http.Request) {})
	server := httptest.NewServer(otelhttp.NewHandler(mux, "shop"))
	defer server.Close()

	client := &http.Client{Transport: otelhttp.NewTransport(server.Client().Transport)}
	get := func(path string) {
		response, err := client.Get(server.URL + path)
		if err != nil {
			log.Fatal(err)
		}
		response.Body.Close()
	}
	get("/health")
	for id := range 20 {
		get(fmt.Sprint("/items/", id))
	}
}
