package sycl

import (
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/stream"
)

var groups = &adapter.Groups{Stream: Stream, Frame: "host", Origins: origins(), Optional: []adapter.Group{
	{Name: "device", Kinds: []stream.Kind{Kernel, Copy, Fill, Command, Transfer, Build}},
}}

// With callGroups, rules may name the calls, and cannot be decided on a trace that has none.
var callGroups = &adapter.Groups{
	Stream: CallStream, Frame: "all",
	Origins: []stream.Origin{{Type: stream.FunctionWithArgsBegin, Kind: Call, Activity: stream.Overhead}},
}

func origins() (all []stream.Origin) {
	add := func(t stream.Type, activity stream.Activity, kinds ...stream.Kind) {
		for _, kind := range kinds {
			all = append(all, stream.Origin{Type: t, Kind: kind, Activity: activity})
		}
	}
	add(stream.NodeCreate, stream.Active, Kernel, Copy, Fill, HostTask, Command)
	add(stream.Task, stream.Active, Kernel, Copy, Fill, Command)
	add(stream.Transfer, stream.Active, Transfer)
	add(stream.Wait, stream.Sleep, Wait)
	add(stream.GraphCreate, stream.Overhead, Graph)
	add(stream.EdgeCreate, stream.Overhead, Dependence)
	add(stream.Region, stream.Overhead, Submit)
	add(stream.Function, stream.Overhead, Build)
	add(stream.QueueCreate, stream.Overhead, Queue)
	add(stream.QueueDestroy, stream.Overhead, Queue)
	add(stream.Signal, stream.Overhead, Shutdown)
	add(stream.Diagnostics, stream.Overhead, Error)
	add(stream.MemAllocBegin, stream.Overhead, Alloc)
	add(stream.MemReleaseBegin, stream.Overhead, Free)
	add(stream.MemObjectAccessor, stream.Overhead, Accessor)
	for t := stream.MemObjectConstruct; t <= stream.MemObjectRelease; t++ {
		add(t, stream.Overhead, Buffer, Image)
	}
	return all
}
