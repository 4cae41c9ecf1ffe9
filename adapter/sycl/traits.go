package sycl

import (
	"time"

	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

func init() {
	traits.Declare(Stream, traits.Runtime{
		Devices: &traits.Devices{Title: "SYCL", First: adapter.FirstSYCLDevice, Number: KeyDevice, Name: KeyText},
		Kinds: map[stream.Kind]traits.Kind{
			// Its cost is measured by the submit, since most of that is the runtime's.
			Submit: {BeginCost: 6 * time.Microsecond},
			Queue:  {InstantType: stream.QueueCreate, InstantRole: traits.DeviceName},
		},
	})
}
