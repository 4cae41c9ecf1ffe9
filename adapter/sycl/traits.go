package sycl

import (
	"time"

	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

func init() {
	// Its cost is measured by the submit, since most of that is the runtime's.
	traits.Declare(Stream, traits.Runtime{Kinds: map[stream.Kind]traits.Kind{Submit: {BeginCost: 6 * time.Microsecond}}})
}
