package xpti_test

import (
	"context"
	"strconv"
	"testing"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// These loops count to b.N. b.Loop keeps every result alive, which costs more than the shortest of the paths.

var benchKey = metadata.NewKey("n")

type emptySubscriber struct{}

func (emptySubscriber) Notify(stream.Notification) {}

func subscribedStream() (*xpti.Framework, *xpti.Stream) {
	f := xpti.New()
	f.Subscribe(emptySubscriber{}, subscriber.Options{})
	return f, f.NewStream("s", "1")
}

// offAndOn runs a benchmark on a stream with no subscriber, and on one with a subscriber that does nothing.
func offAndOn(b *testing.B, run func(b *testing.B, f *xpti.Framework, s *xpti.Stream)) {
	b.Run("off", func(b *testing.B) {
		f := xpti.New()
		run(b, f, f.NewStream("s", "1"))
	})
	b.Run("on", func(b *testing.B) {
		f, s := subscribedStream()
		run(b, f, s)
	})
}

func BenchmarkSpan(b *testing.B) {
	offAndOn(b, func(b *testing.B, _ *xpti.Framework, s *xpti.Stream) {
		region := s.Tracepoint(stream.Region, "region")
		for range b.N {
			region.Begin().End()
		}
	})
}

//go:noinline
func deferredSpan(region *xpti.Tracepoint) { defer region.Begin().End() }

func BenchmarkDeferredSpan(b *testing.B) {
	offAndOn(b, func(b *testing.B, _ *xpti.Framework, s *xpti.Stream) {
		region := s.Tracepoint(stream.Region, "region")
		for range b.N {
			deferredSpan(region)
		}
	})
}

var keptContext context.Context

func BenchmarkSpanInContext(b *testing.B) {
	offAndOn(b, func(b *testing.B, _ *xpti.Framework, s *xpti.Stream) {
		region := s.Tracepoint(stream.Region, "region")
		ctx, parent := region.Start(b.Context())
		defer parent.End()
		for i := range b.N {
			var child xpti.Scope
			keptContext, child = region.Start(ctx, benchKey.Int(int64(i)))
			child.End()
		}
	})
}

func BenchmarkCounter(b *testing.B) {
	offAndOn(b, func(b *testing.B, _ *xpti.Framework, s *xpti.Stream) {
		counter := s.Counter("counter")
		for range b.N {
			counter.Add(1)
		}
	})
}

func BenchmarkNotifyEvent(b *testing.B) {
	offAndOn(b, func(b *testing.B, f *xpti.Framework, s *xpti.Stream) {
		event := makeEvent(f)
		for range b.N {
			s.Notify(stream.Signal, event, 0)
		}
	})
}

func BenchmarkNotifyEventWithAttrs(b *testing.B) {
	f, s := subscribedStream()
	event := makeEvent(f)
	event.Set(stream.KeySource.Uint(1))
	for i := range b.N {
		s.Notify(stream.Signal, event, 0, benchKey.Int(int64(i)))
	}
}

func BenchmarkMakeAndReleaseEvent(b *testing.B) {
	f := xpti.New()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			makeEvent(f).Release()
		}
	})
}

func BenchmarkLookupEvent(b *testing.B) {
	f := xpti.New()
	id := makeEvent(f).ID()
	for range b.N {
		f.LookupEvent(id)
	}
}

// BenchmarkVisit is XPTI's own: each event is made, notified and released, and each tracepoint is new and is visited ten times.
func BenchmarkVisit(b *testing.B) {
	const visitsOfEach, visitsOfFramework = 10, 1_000_000
	for _, tracepoints := range []int{10, 100_000} {
		b.Run(strconv.Itoa(tracepoints), func(b *testing.B) {
			var f *xpti.Framework
			var s *xpti.Stream
			at := payload.Payload{Name: "a known place", File: "bench/known.go"}
			for i := range b.N {
				if i%visitsOfFramework == 0 {
					f, s = subscribedStream()
				}
				at.Line = 1 + i/(visitsOfEach*tracepoints)*tracepoints + i%tracepoints
				event := stream.Must(f.MakeEvent(at, stream.KindAlgorithm, stream.Active))
				s.Notify(stream.Signal, event, 0)
				event.Release()
			}
		})
	}
}

func BenchmarkDeclareTracepoint(b *testing.B) {
	_, s := subscribedStream()
	for range b.N {
		s.Tracepoint(stream.Region, "region")
	}
}
