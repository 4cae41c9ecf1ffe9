//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/trace"
	"strconv"
	"strings"

	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/weft/weft/adapter/otelweft"
	"github.com/weft/weft/xpti"
)

const recordedPairs = 1_000_000

// worker is the traced program: this one, run as "bench worker TRACER THREADS FILE".
func worker(tracer string, threads int, path string) (err error) {
	var s sample
	switch tracer {
	case "weft":
		s = timeLoop(threads, recordedPairs, weftPairs, func() {})
	case nativeWorker:
		s = timeLoop(threads, contextSpans, nativeRequests, func() {})
	case providerWorker:
		s = timeLoop(threads, contextSpans, otelRequests(otelweft.NewTracerProvider(xpti.Default())), func() {})
	case sdkWorker:
		s, err = timeSDK(threads, path)
	case "runtime/trace":
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := trace.Start(file); err != nil {
			return err
		}
		s = timeLoop(threads, recordedPairs/4, runtimePairs, trace.Stop)
	default: // it is told to wait and not drop, and its exporter does nothing
		provider := sdk.NewTracerProvider(sdk.WithBatcher(tracetest.NewNoopExporter(), sdk.WithBlocking()))
		spans := provider.Tracer("bench")
		s = timeLoop(threads, recordedPairs/20, func(n int) {
			for range n {
				_, span := spans.Start(context.Background(), "region")
				span.End()
			}
		}, func() { err = provider.Shutdown(context.Background()) })
	}
	fmt.Println(s.ns, s.allocs)
	return err
}

func (s *suite) recorded() error {
	command := func(tracer string, threads int) *exec.Cmd {
		return exec.Command("/proc/self/exe", "worker", tracer, strconv.Itoa(threads), filepath.Join(s.scratch, "runtime.trace"))
	}
	peer := func(tracer string) measurement {
		return func(threads int) (sample, error) { return reported(command(tracer, threads)) }
	}
	var together sample // of the last run of weft
	weft := func(threads int) (program sample, err error) {
		var output strings.Builder
		cmd := command("weft", threads)
		cmd.Stdout = &output
		total, err := s.runWeft(cmd, uint64(2*recordedPairs*threads))
		if err == nil {
			_, err = fmt.Sscan(output.String(), &program.ns, &program.allocs)
		}
		together = sample{program.ns + total.recorder/float64(recordedPairs*threads), program.allocs}
		return program, err
	}
	for _, threads := range threadCounts() {
		got, err := s.takeTurns(threads, weft, func(int) (sample, error) { return together, nil }, peer("runtime/trace"), peer("otel"))
		if err != nil {
			return err
		}
		s.table.add("Go begin+end, recorded", threads, got[0], "runtime/trace", got[2], 0.25)
		s.table.add("Go begin+end, with the recorder", threads, got[1], "runtime/trace", got[2], 0.6)
		s.table.add("Go begin+end, with the recorder", threads, got[1], "OpenTelemetry", got[3], 0)
	}
	return s.scaling("Go begin+end, recorded", weft)
}
