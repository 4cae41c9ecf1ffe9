//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"strconv"
	"sync/atomic"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/weft/weft/metadata"
)

// The workers of this group. Each starts spans in the context of a parent, with a string and an integer.
const (
	nativeWorker   = "weft in a context"
	providerWorker = "otelweft"
	sdkWorker      = "SDK to a file"

	contextSpans = 200_000
	// spansOfRequest is how many share a trace, the first of which is the parent of the others.
	spansOfRequest = 10
)

var routeKey = metadata.NewKey("route")

// passedOn is never set. It makes a context escape, as one does that a program passes on.
var passedOn *context.Context

func passOn(ctx context.Context) {
	if passedOn != nil {
		*passedOn = ctx
	}
}

func nativeRequests(spans int) {
	for i := 0; i < spans; i += spansOfRequest {
		ctx, parent := region.Start(context.Background(), routeKey.String("/items"), key.Int(int64(i)))
		for j := 1; j < spansOfRequest; j++ {
			inner, child := region.Start(ctx, routeKey.String("/items"), key.Int(int64(i+j)))
			passOn(inner)
			child.End()
		}
		parent.End()
	}
}

func otelRequests(provider trace.TracerProvider) func(spans int) {
	tracer := provider.Tracer("bench")
	return func(spans int) {
		for i := 0; i < spans; i += spansOfRequest {
			ctx, parent := tracer.Start(context.Background(), "region", trace.WithAttributes(attribute.String("route", "/items"), attribute.Int("n", i)))
			for j := 1; j < spansOfRequest; j++ {
				inner, child := tracer.Start(ctx, "region", trace.WithAttributes(attribute.String("route", "/items"), attribute.Int("n", i+j)))
				passOn(inner)
				child.End()
			}
			parent.End()
		}
	}
}

// fileClient is the last step of OpenTelemetry's own OTLP exporter. It writes protobuf to a
// file, uncompressed, which costs less than sending it does.
type fileClient struct {
	file   *os.File
	buffer []byte
	spans  atomic.Int64
}

func (*fileClient) Start(context.Context) error  { return nil }
func (c *fileClient) Stop(context.Context) error { return c.file.Close() }

func (c *fileClient) UploadTraces(_ context.Context, batch []*otlp.ResourceSpans) (err error) {
	if c.buffer, err = (proto.MarshalOptions{}).MarshalAppend(c.buffer[:0], &otlp.TracesData{ResourceSpans: batch}); err != nil {
		return err
	}
	if _, err := c.file.Write(c.buffer); err != nil {
		return err
	}
	for _, ofResource := range batch {
		for _, ofScope := range ofResource.GetScopeSpans() {
			c.spans.Add(int64(len(ofScope.GetSpans())))
		}
	}
	return nil
}

// timeSDK fails unless every span is written. The SDK is told to wait and not drop, as weft does.
func timeSDK(threads int, path string) (sample, error) {
	const spans = contextSpans / 4
	file, err := os.Create(path)
	if err != nil {
		return sample{}, err
	}
	client := &fileClient{file: file}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(otlptrace.NewUnstarted(client), sdk.WithBlocking()))
	s := timeLoop(threads, spans, otelRequests(provider), func() { err = provider.Shutdown(context.Background()) })
	if written := client.spans.Load(); written != int64(spans*threads) {
		err = cmp.Or(err, fmt.Errorf("the SDK wrote %d of %d spans", written, spans*threads))
	}
	return s, err
}

func (s *suite) openTelemetry() error {
	native, nativeWithRecorder := s.recordedWorker(nativeWorker, contextSpans)
	provider, providerWithRecorder := s.recordedWorker(providerWorker, contextSpans)
	for _, threads := range threadCounts() {
		got, err := s.takeTurns(threads, native, nativeWithRecorder, s.peerWorker(sdkWorker), provider, providerWithRecorder)
		if err != nil {
			return err
		}
		ours, theirs, throughProvider := got[1], got[2], got[4]
		s.table.add("Go Start+End, two attributes: program and recorder", threads, ours, "OpenTelemetry, to a file", theirs, 0.2)
		s.table.add("The same through otelweft", threads, throughProvider, "OpenTelemetry, to a file", theirs, 0.4)
		usual, _ := medianRound(ours, theirs)
		s.table = append(s.table, row{
			work: "Go Start+End, two attributes: allocations", threads: strconv.Itoa(threads),
			weft: math.Round(100*usual.allocs) / 100, peer: "the limit", theirs: 1, target: 1, // rounding leaves out those of setting up
		})
	}
	return nil
}
