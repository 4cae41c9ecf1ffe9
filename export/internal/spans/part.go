package spans

import "github.com/weft/weft/subscriber"

// Part is the share of an export that one file makes, on a goroutine of its own. It touches
// nothing that the export changes until it is merged.
type Part struct {
	subscriber.Subscriber
	// Close is called after the last notification. What it returns adds the part to the export.
	// That keeps little alive, since it may wait for those of earlier files.
	Close func() (merge func() error)
}
