package nvtx

import (
	"time"

	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

func init() {
	annotation := traits.Kind{AttrsVary: true} // each has what the program gave it
	traits.Declare(Stream, traits.Runtime{
		Cost: 18 * time.Nanosecond,
		Kinds: map[stream.Kind]traits.Kind{
			Range:      annotation,
			AsyncRange: annotation,
			Mark:       annotation,
			ThreadName: {InstantType: stream.Metadata, InstantRole: traits.TrackName},
		},
	})
}
