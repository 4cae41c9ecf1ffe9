package mpi

import (
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/stream"
)

// groups are in the order of their bits in excludeVariable.
var groups = &adapter.Groups{Stream: Stream, Frame: "setup", Origins: origins[:], Optional: []adapter.Group{
	{Name: "p2p", Kinds: []stream.Kind{Send, Receive, Sendrecv, Probe, MessageSent, ReceivePosted, MessageFound, MessageReceived}},
	{Name: "collectives", Kinds: []stream.Kind{Collective}},
	{Name: "one_sided", Kinds: []stream.Kind{OneSided}},
	{Name: "io", Kinds: []stream.Kind{IO}},
}}
