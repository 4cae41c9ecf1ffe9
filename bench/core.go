//go:build linux

package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime/trace"
	"strconv"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// region has a subscriber only in a worker that is being recorded.
var (
	region = xpti.NewStream("bench", "1").Tracepoint(stream.Region, "region")
	key    = metadata.NewKey("n")
	known  = payload.Payload{Name: "a known place", File: "bench/known.go", Line: 1}
)

func weftPairs(n int) {
	for range n {
		region.Begin().End()
	}
}

func runtimePairs(n int) {
	for range n {
		trace.StartRegion(context.Background(), "region").End()
	}
}

// Each function with a deferred span has a twin. With no subscriber one takes about a
// dozen cycles, and where the linker puts it changes that by a tenth.

//go:noinline
func weftDeferred() { defer region.Begin().End() }

//go:noinline
func runtimeDeferred() { defer trace.StartRegion(context.Background(), "region").End() }

//go:noinline
func weftDeferredTwin() { defer region.Begin().End() }

//go:noinline
func runtimeDeferredTwin() { defer trace.StartRegion(context.Background(), "region").End() }

func weftDeferredPairs(n int) {
	for range n / 2 {
		weftDeferred()
		weftDeferredTwin()
	}
}

func runtimeDeferredPairs(n int) {
	for range n / 2 {
		runtimeDeferred()
		runtimeDeferredTwin()
	}
}

type emptySubscriber struct{}

func (emptySubscriber) Notify(stream.Notification) {}

func subscribed(options subscriber.Options) (*xpti.Framework, *xpti.Stream) {
	f := xpti.New()
	f.Subscribe(emptySubscriber{}, options)
	return f, f.NewStream("bench", "1")
}

func notifications(options subscriber.Options) measurement {
	_, s := subscribed(options)
	signal := s.Tracepoint(stream.Signal, "signal")
	return inProcess(3_000_000, func(n int) {
		for range n {
			signal.Notify()
		}
	})
}

// intel returns a function that measures an operation of native/xpti.c.
func (s *suite) intel() (func(operation string, calls, tracepoints int) measurement, error) {
	program, err := s.compile("gcc", "xpti", "native/xpti.c", "-pthread", "-ldl")
	library := filepath.Join(s.peers, "xpti/lib/libxptifw.so")
	return func(operation string, calls, tracepoints int) measurement {
		return func(threads int) (sample, error) {
			return reported(exec.Command(program, library, operation, strconv.Itoa(threads), strconv.Itoa(calls), strconv.Itoa(tracepoints)))
		}
	}, err
}

func (s *suite) core() error {
	intel, err := s.intel()
	if err != nil {
		return err
	}
	f, signals := subscribed(subscriber.Options{})
	signal := signals.Tracepoint(stream.Signal, "signal")
	retained := stream.Must(f.MakeEvent(known, stream.KindAlgorithm, stream.Active))
	defer retained.Release()
	for _, c := range []struct {
		work         string
		weft         measurement
		peer         string
		theirs       measurement
		alone, among float64 // the targets on one thread and on more
	}{
		{"Go span, no subscriber", inProcess(30_000_000, weftPairs), "runtime/trace, off", inProcess(10_000_000, runtimePairs), 0.6, 0.6},
		{"Go span with defer, no subscriber", inProcess(10_000_000, weftDeferredPairs), "runtime/trace, off", inProcess(10_000_000, runtimeDeferredPairs), 0.8, 0.8},
		{"Go notify", notifications(subscriber.Options{}), "libxptifw", intel("notify", 600_000, 1), 0.3, 0.3},
		{"Go notify, timed", notifications(subscriber.Options{Timed: true}), "libxptifw", intel("notify", 600_000, 1), 0.5, 0.5},
		{"Go notify, an attribute", inProcess(1_000_000, func(n int) {
			for i := range n {
				signal.Notify(key.Int(int64(i)))
			}
		}), "libxptifw", intel("notify", 600_000, 1), 0, 0},
		{"Go notify, a retained event", inProcess(1_000_000, func(n int) {
			for range n {
				signals.Notify(stream.Signal, retained, 0)
			}
		}), "libxptifw", intel("notify", 600_000, 1), 0.6, 0.6},
		{"Go intern a known string", inProcess(2_000_000, func(n int) {
			// A copy, so that comparing it with the table's cannot stop at the pointer.
			text := string([]byte("the name of a kernel, of a usual length"))
			for range n {
				stream.Must(f.Strings().Intern(text))
			}
		}), "libxptifw", intel("intern", 400_000, 1), 0.4, 0.4},
		{"Go make+release an event", inProcess(400_000, func(n int) {
			for range n {
				stream.Must(f.MakeEvent(known, stream.KindAlgorithm, stream.Active)).Release()
			}
		}), "libxptifw", intel("event", 100_000, 1), 0.6, 0.3},
	} {
		for _, threads := range threadCounts() {
			got, err := s.takeTurns(threads, c.weft, c.theirs)
			if err != nil {
				return err
			}
			target := c.among
			if threads == 1 {
				target = c.alone
			}
			s.table.add(c.work, threads, got[0], c.peer, got[1], target)
		}
	}
	return s.scaling("Go notify", notifications(subscriber.Options{}))
}

// scaling sets the cost on two threads beside the cost on one.
func (s *suite) scaling(work string, measure measurement) error {
	got, err := s.takeTurns(2, measure, func(int) (sample, error) { return measure(1) })
	if err == nil {
		s.table.add(work, 2, got[0], "itself on 1", got[1], 1.25)
	}
	return err
}

// projection is XPTI's: how many events a second cost 1% of a core, if each makes
// an event, notifies a handler and releases it, and each tracepoint is new and is
// visited ten times. The framework's share is measured, and the handler's added.
func (s *suite) projection() error {
	intel, err := s.intel()
	if err != nil {
		return err
	}
	for tracepoints := 10; tracepoints <= 100_000; tracepoints *= 10 {
		visits := max(10*tracepoints, 100_000) // with a fresh set of tracepoints as often as it takes
		got, err := s.takeTurns(1, func(int) (sample, error) {
			f, signals := subscribed(subscriber.Options{})
			return timeLoop(1, visits, func(n int) {
				for i, place := 0, known; i < n; i++ {
					place.Line = 2 + i/(10*tracepoints)*tracepoints + i%tracepoints
					event := stream.Must(f.MakeEvent(place, stream.KindAlgorithm, stream.Active))
					signals.Notify(stream.Signal, event, 0)
					event.Release()
				}
			}, func() {}), nil
		}, intel("visit", visits, tracepoints))
		if err != nil {
			return err
		}
		ours, theirs := medianRound(got[0], got[1])
		// A target is an upper limit, so this one is put as the time of an event.
		const quickHandler, timesTheEvents = 10, 1.8
		s.table = append(s.table, row{
			work: fmt.Sprintf("An event and a 10 ns handler: %d tracepoints", tracepoints), threads: "1", unit: "ns",
			weft: ours.ns + quickHandler, peer: "libxptifw", theirs: theirs.ns + quickHandler, target: 1 / timesTheEvents,
		})
		for _, handler := range []float64{quickHandler, 100, 500, 1000} {
			const budget = 1e7 / 1000 // nanoseconds a second, for thousands of events
			s.table = append(s.table, row{
				work: fmt.Sprintf("Events at 1%%: %d tracepoints, %.0f ns handler", tracepoints, handler), threads: "1", unit: "k/s",
				weft: budget / (ours.ns + handler), peer: "libxptifw", theirs: budget / (theirs.ns + handler),
			})
		}
	}
	return nil
}
