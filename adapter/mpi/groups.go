package mpi

import (
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/stream"
)

// groups are in the order of their bits in probe/tracer.h. A wait, a test or a start is recorded with
// point-to-point, and also with the group of any request that it is given.
var groups = &adapter.Groups{Stream: Stream, Frame: "setup", Origins: origins[:], Optional: []adapter.Group{
	{Name: "p2p", Kinds: []stream.Kind{
		Send, Receive, Sendrecv, Probe, Wait, Test, Request,
		MessageSent, ReceivePosted, MessageFound, MessageReceived, RequestCompleted, RequestCancelled, RequestAwaited,
	}},
	{Name: "collectives", Kinds: []stream.Kind{Collective, CollectiveEntered}},
	{Name: "one_sided", Kinds: []stream.Kind{OneSided}},
	{Name: "io", Kinds: []stream.Kind{IO}},
}}
