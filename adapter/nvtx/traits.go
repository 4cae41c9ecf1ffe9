package nvtx

import (
	"time"

	"github.com/weft/weft/internal/trace/traits"
)

func init() {
	traits.Declare(Stream, traits.Runtime{Cost: 15 * time.Nanosecond})
}
