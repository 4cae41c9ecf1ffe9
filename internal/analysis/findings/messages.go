package findings

import (
	"cmp"
	"fmt"
	"time"

	"github.com/weft/weft/internal/analysis/units"
)

// Past this mean size of a call's messages, it may be a few large ones that take its time.
const mostMeanBytes = 1 << 10

// tinyMessages counts the time in the sending call, less any waiting, on the rank that spent the most there.
func (j *judge) tinyMessages() {
	if j.Communication == nil {
		return
	}
	for _, call := range j.Communication.Calls {
		meanBytes := call.Sent / max(call.Messages, 1)
		if call.Tiny < leastTiny || meanBytes > mostMeanBytes {
			continue
		}
		sending := call.Total - call.Waiting
		busiest := cmp.Or(j.evidence.Ranks.Most(call.Construct), call.Total/time.Duration(max(j.ranks.count, 1)))
		cost := min(scaled(busiest, sending, call.Total), j.Window)
		areMany := float64(call.Tiny)*float64(busiest) >= leastTiny*float64(call.Total) // on that rank
		if areMany && j.matters(cost, leastCommonShare) {
			j.add(TinyWork, call.Construct, cost, 0,
				fmt.Sprintf("%d tiny messages, of %s on average, took %s to send", call.Tiny, units.Bytes(meanBytes), units.Duration(sending)),
				"pack them into fewer, larger messages, or use a collective")
		}
	}
}
