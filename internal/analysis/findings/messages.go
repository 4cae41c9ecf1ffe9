package findings

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/teams"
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
		if call.Tiny < teams.ManyTiny || call.Sent/max(call.Messages, 1) > mostMeanBytes {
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
	areMany := float64(call.Tiny)*float64(busiest) >= teams.ManyTiny*float64(row.Total)
	if !areMany || !j.matters(cost, leastCommonShare) {
		return
	}
	j.add(TinyWork, call.Construct, cost, 0,
		fmt.Sprintf("%d tiny messages, of %s on average, took %s to send", call.Tiny, units.Bytes(call.Sent/max(call.Messages, 1)), units.Duration(sending)),
		"pack them into fewer, larger messages, or use a collective")
	// Their receivers lose as much time, in waits that are too short to be anyone's fault.
	j.cover(j.lossesWhere(func(l *loss) bool { return isOfRanks(l) && j.isOfTinyMessages(l, call) }))
}

// isOfTinyMessages holds for the losses in a call that sends them, and in calls that run about as often and move as little.
func (j *judge) isOfTinyMessages(l *loss, sending model.CallSite) bool {
	call := j.callOf(l)
	return call.Count >= sending.Tiny/2 && max(call.Sent, call.Received)/call.Count <= mostMeanBytes
}

const (
	// A call that moves fewer bytes than this takes little longer than one that moves none, which is under slowCall.
	leastBulkBytes = 8 << 10
	slowCall       = 200 * time.Microsecond

	fewerCalls = "communicate less often: put messages or reductions together, or give each rank more work"
)

func (j *judge) describeTransfers(group []*loss) (message, remedy string) {
	var calls, bytes uint64
	var transfer time.Duration
	for _, l := range group {
		call := j.callOf(l)
		calls += call.Count
		bytes += max(call.Sent, call.Received)
		transfer += call.Transfer
	}
	size, length := bytes/max(calls, 1), transfer/time.Duration(max(calls, 1))
	message = fmt.Sprintf("%s of %s on average took %s each, apart from any waiting", units.Count(calls, "call"), units.Bytes(size), units.Duration(length))
	switch {
	case size >= leastBulkBytes:
		return message, "send less data, or start the transfers without blocking and do other work meanwhile"
	case length >= slowCall:
		return message, "that is slow for their size: check which transport MPI uses, and that each rank has a core to itself"
	default:
		return message, fewerCalls
	}
}
