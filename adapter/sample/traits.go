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
	noMarks := new(traits.Marks)
	traits.Declare(Stream, traits.Runtime{Cost: pause, Marks: noMarks, Kinds: map[stream.Kind]traits.Kind{
		CPU:    instant(stream.Signal, traits.Sample),
		Faults: instant(stream.Signal, traits.FaultSample),
		Missed: instant(stream.Metadata, traits.MissedSamples),
	}})
	traits.Declare(SchedStream, traits.Runtime{Marks: noMarks, Kinds: map[stream.Kind]traits.Kind{
		Thread:    instant(stream.Metadata, traits.ThreadInfo),
		ThreadEnd: instant(stream.Metadata, traits.ThreadExit),
		OffCPU:    instant(stream.Signal, traits.OffCPU),
		Usage:     instant(stream.Metadata, traits.ThreadUsage),
		Quota:     instant(stream.Metadata, traits.Quota),
	}})
}
