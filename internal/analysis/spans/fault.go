package spans

import (
	"time"

	"github.com/weft/weft/internal/analysis/rows"
)

// Fault is one moment at which time was lost. It is for the timeline, which keeps the worst of each place.
type Fault struct {
	// Cause and Side are as in a loss of the report, and Row is its place. Next is the region that ends serial code, or nil.
	Cause, Side string
	Row, Next   *rows.Row
	Cost        time.Duration
	// It shows in a Span that is about to end, or else in a stretch of a Track.
	Span       *Span
	Track      *Track
	Begin, End time.Duration
}
