package xpti_test

import (
	"context"
	"fmt"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

func printing() *xpti.Framework {
	f := xpti.New()
	f.Subscribe(subscriber.Func(func(n stream.Notification) {
		fmt.Print(n.Type(), " ", n.Kind(), " ", n.Name())
		for _, attr := range n.Attrs() {
			if attr.Key != stream.KeySource && attr.Key != stream.KeyTarget {
				fmt.Print(" ", attr.Key.Name(), "=", attr.Value)
			}
		}
		fmt.Println()
	}), subscriber.Options{})
	return f
}

func ExampleTracepoint_Begin() {
	query := printing().NewStream("mydb", "1.0").Tracepoint(stream.Region, "query")
	scope := query.Begin(metadata.NewKey("table").String("users"))
	scope.End(metadata.NewKey("rows").Int(3))
	// Output:
	// region_begin algorithm query table=users
	// region_end algorithm query rows=3
}

func ExampleTracepoint_Start() {
	db := printing().NewStream("mydb", "1.0")
	query, miss := db.Tracepoint(stream.Region, "query"), db.Tracepoint(stream.Signal, "cache miss")

	ctx := xpti.Stash(context.Background(), metadata.NewKey("session").Int(7))
	ctx, scope := query.Start(ctx)
	miss.NotifyContext(ctx) // its parent is the query
	scope.End()
	// Output:
	// region_begin algorithm query session=7
	// signal algorithm cache miss session=7
	// region_end algorithm query
}

func ExampleFramework_MakeEvent() {
	f := printing()
	graph, place := f.NewStream("graph", "1.0"), xpti.Here("add")
	first := stream.Must(f.MakeEvent(place, stream.KindAsync, stream.Active))
	second := stream.Must(f.MakeEvent(place, stream.KindAsync, stream.Active))
	edge := stream.Must(f.MakeEvent(xpti.Here("after"), stream.KindGraph, stream.Active))
	second.Set(metadata.NewKey("size").Int(64))
	edge.SetEdge(first.ID(), second.ID())

	graph.Notify(stream.NodeCreate, first, 0)
	graph.Notify(stream.NodeCreate, second, 0)
	graph.Notify(stream.EdgeCreate, edge, 0)
	for _, event := range []xpti.Event{first, second, edge} {
		event.Release()
	}
	// Output:
	// node_create async add instance=1
	// node_create async add instance=2 size=64
	// edge_create graph after instance=1
}

func ExampleWithKind() {
	vendor := stream.Must(stream.NewVendor("mydb"))
	compaction, background := stream.Must(vendor.Span("compaction")), stream.Must(vendor.Kind("background"))
	printing().NewStream("mydb", "1.0").Tracepoint(compaction, "level 0", xpti.WithKind(background)).Begin().End()
	// Output:
	// compaction_begin background level 0
	// compaction_end background level 0
}
