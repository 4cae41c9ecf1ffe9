//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/trace"
	"strconv"
	"strings"

	"github.com/weft/weft/adapter/otelweft"
	"github.com/weft/weft/xpti"
)

const recordedPairs = 1_000_000

// The workers of this group.
const (
	weftWorker            = "weft"
	weftDeferredWorker    = "weft with defer"
	runtimeWorker         = "runtime/trace"
	runtimeDeferredWorker = "runtime/trace with defer"
)

// worker is the traced program: this one, run as "bench worker TRACER THREADS FILE".
func worker(tracer string, threads int, path string) (err error) {
	var s sample
	switch tracer {
	case weftWorker:
		s = timeLoop(threads, recordedPairs, weftPairs, func() {})
	case weftDeferredWorker:
		s = timeLoop(threads, recordedPairs, weftDeferredPairs, func() {})
	case nativeWorker:
		s = timeLoop(threads, contextSpans, nativeRequests, func() {})
	case providerWorker:
		s = timeLoop(threads, contextSpans, otelRequests(otelweft.NewTracerProvider(xpti.Default())), func() {})
	case sdkWorker:
		s, err = timeSDK(threads, path)
	case runtimeWorker:
		s, err = timeRuntimeTrace(threads, runtimePairs, path)
	case runtimeDeferredWorker:
		s, err = timeRuntimeTrace(threads, runtimeDeferredPairs, path)
	default:
		return fmt.Errorf("no worker is called %q", tracer)
	}
	fmt.Println(s.ns, s.allocs)
	return err
}

// timeRuntimeTrace counts the goroutine that writes the file, since it is in the program.
func timeRuntimeTrace(threads int, pairs func(n int), path string) (sample, error) {
	file, err := os.Create(path)
	if err != nil {
		return sample{}, err
	}
	defer file.Close()
	if err := trace.Start(file); err != nil {
		return sample{}, err
	}
	return timeLoop(threads, recordedPairs/4, pairs, trace.Stop), nil
}

func (s *suite) workerCommand(name string, threads int) *exec.Cmd {
	return exec.Command("/proc/self/exe", "worker", name, strconv.Itoa(threads), filepath.Join(s.scratch, "peer.trace"))
}

// peerWorker measures a worker that writes its own trace.
func (s *suite) peerWorker(name string) measurement {
	return func(threads int) (sample, error) { return reported(s.workerCommand(name, threads)) }
}

// recordedWorker measures a worker under weft, in which each thread makes so many spans. program runs
// it. withRecorder adds all of the recorder's CPU, from its start to its exit, to the last such run.
func (s *suite) recordedWorker(name string, spans int) (program, withRecorder measurement) {
	var together sample
	program = func(threads int) (own sample, err error) {
		var output strings.Builder
		cmd := s.workerCommand(name, threads)
		cmd.Stdout = &output
		total, err := s.runWeft(cmd, uint64(2*spans*threads))
		if err == nil {
			_, err = fmt.Sscan(output.String(), &own.ns, &own.allocs)
		}
		together = sample{own.ns + total.recorder/float64(spans*threads), own.allocs}
		return own, err
	}
	return program, func(int) (sample, error) { return together, nil }
}

func (s *suite) recorded() error {
	const programTarget, togetherTarget = 0.18, 0.33
	for _, form := range []struct{ work, weft, peer string }{
		{"Go span", weftWorker, runtimeWorker},
		{"Go span with defer", weftDeferredWorker, runtimeDeferredWorker},
	} {
		program, withRecorder := s.recordedWorker(form.weft, recordedPairs)
		for _, threads := range threadCounts() {
			got, err := s.takeTurns(threads, program, withRecorder, s.peerWorker(form.peer))
			if err != nil {
				return err
			}
			s.table.add(form.work+", recorded: program and recorder", threads, got[1], "runtime/trace, on", got[2], togetherTarget)
			s.table.add(form.work+", recorded: program only", threads, got[0], "runtime/trace, on", got[2], programTarget)
		}
	}
	program, _ := s.recordedWorker(weftWorker, recordedPairs)
	return s.scaling("Go span, recorded: program only", program)
}
