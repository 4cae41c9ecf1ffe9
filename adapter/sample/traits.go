package sample

import (
	"time"

	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

// pause is for how long the kernel stops a thread to take a sample.
const pause = 11 * time.Microsecond

func init() {
	instant := func(t stream.Type, role traits.Role) traits.Kind {
		return traits.Kind{InstantType: t, InstantRole: role, AttrsVary: true}
	}
	sample := func(role traits.Role) traits.Kind {
		kind := instant(stream.Signal, role)
		kind.InstantCost = pause
		return kind
	}
	traits.DeclareOutside(Stream, map[stream.Kind]traits.Kind{
		CPU:    sample(traits.Sample),
		Faults: sample(traits.FaultSample),
		Missed: instant(stream.Metadata, traits.MissedSamples),
	})
	traits.DeclareOutside(SchedStream, map[stream.Kind]traits.Kind{
		Thread:    instant(stream.Metadata, traits.ThreadInfo),
		ThreadEnd: instant(stream.Metadata, traits.ThreadExit),
		OffCPU:    instant(stream.Signal, traits.OffCPU),
		Usage:     instant(stream.Metadata, traits.ThreadUsage),
		Quota:     instant(stream.Metadata, traits.Quota),
	})
}
