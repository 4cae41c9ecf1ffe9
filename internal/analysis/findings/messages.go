package findings

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/report/model"
)

// Past this mean size of a call's messages, it may be a few large ones that take its time.
const mostMeanBytes = 1 << 10

func (j *judge) tinyMessages() {
	if j.Communication == nil {
		return
	}
	for _, call := range j.Communication.Calls {
		if call.Tiny < leastTiny || call.Sent/max(call.Messages, 1) > mostMeanBytes {
			continue
		}
		isOfCall := func(row *rows.Row) bool { return row.Name() == call.Name && row.Construct() == call.Construct }
		if i := slices.IndexFunc(j.evidence.Rows, isOfCall); i >= 0 {
			j.judgeTinyMessages(call, j.evidence.Rows[i])
		}
	}
}

// judgeTinyMessages counts the time in a sending call and the short gaps before it, less any
// waiting, on the rank that spent the most there.
func (j *judge) judgeTinyMessages(call model.CallSite, row *rows.Row) {
	// Waits for the recorder and for a CPU are taken to fall evenly on all of the ranks' time.
	sending := scaled(call.Total-call.Waiting, max(0, j.ranks.total-j.Stalled-j.ranks.queued), j.ranks.total) + row.CallGaps()
	busiest := cmp.Or(j.evidence.Ranks.Most(row), row.Total/time.Duration(max(j.ranks.count, 1)))
	cost := min(scaled(sending, busiest, row.Total), j.Window)
	areMany := float64(call.Tiny)*float64(busiest) >= leastTiny*float64(row.Total)
	if !areMany || !j.matters(cost, leastCommonShare) {
		return
	}
	j.add(TinyWork, call.Construct, cost, 0,
		fmt.Sprintf("%d tiny messages, of %s on average, took %s to send", call.Tiny, units.Bytes(call.Sent/max(call.Messages, 1)), units.Duration(sending)),
		"pack them into fewer, larger messages, or use a collective")
}
