package otf2

// The first pass over collectives, and what OTF2 calls them and the other functions of MPI.

import (
	"strings"

	"github.com/weft/weft/export/internal/otf2/wire"
	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/internal/trace/messages"
	"github.com/weft/weft/internal/trace/traits"
)

func (r *recorder) enterCollective(e *spans.Event, m *messages.Event) {
	entered, ok := r.entryOf(opCollective, e, m)
	if !ok {
		return
	}
	operation, isKnown := operationNamed(m.Operation)
	entered.operation = uint64(operation)
	entered.peer = uint64(uint32(m.Root))
	entered.received = m.Received
	call := r.openCall(e)
	endsJob := call != nil && call.Class.Role == traits.LeaveJob // which readers know by its name
	switch {
	case !isKnown: // no rank has its events, so it leaves no gap
		if !endsJob {
			r.result.tally.otherCollectives++
		}
		r.messaging.sequences.see(channelOf(&entered), m.Sequence)
	case m.Request != 0: // a reader learns what it is only when it completes
		entered.op = opCollectiveStart
		r.start(e, entered)
	case call != nil:
		entered.span = call.Data.number
		r.messaging.sequences.see(channelOf(&entered), m.Sequence)
		r.start(e, entered)
	default:
		r.result.tally.undescribed++
	}
}

// openCall returns the span that an instant is directly in, once that is logged, or nil.
func (r *recorder) openCall(e *spans.Event) *spans.Span[span] {
	k := r.tracks.known[e.Track]
	if k == nil || k.last == nil || k.last.ID != e.Parent {
		return nil
	}
	r.catchUp(k)
	return k.last
}

// rolesOfCalls goes by the class of a call.
var rolesOfCalls = map[string]wire.Role{
	"send": wire.RolePointToPoint, "receive": wire.RolePointToPoint, "sendrecv": wire.RolePointToPoint, "probe": wire.RolePointToPoint,
	"one_sided": wire.RoleRMA, "io": wire.RoleFileIO,
}

// rolesOfCollectives goes by the first of these that a function has in its name.
var rolesOfCollectives = []struct {
	word string
	role wire.Role
}{
	{"barrier", wire.RoleBarrier}, {"all", wire.RoleAllToAll}, {"reduce_scatter", wire.RoleAllToAll},
	{"bcast", wire.RoleOneToAll}, {"scatter", wire.RoleOneToAll}, {"gather", wire.RoleAllToOne}, {"reduce", wire.RoleAllToOne},
}

func roleOfCall(p *spans.Point) wire.Role {
	if role, isListed := rolesOfCalls[p.KindName]; isListed {
		return role
	}
	if p.KindName != "collective" {
		return wire.RoleFunction
	}
	for _, c := range rolesOfCollectives {
		if strings.Contains(strings.ToLower(p.Name), c.word) {
			return c.role
		}
	}
	return wire.RoleOtherCollective
}

var operations = map[string]wire.Operation{
	"barrier": wire.Barrier, "bcast": wire.Bcast, "gather": wire.Gather, "gatherv": wire.Gatherv,
	"scatter": wire.Scatter, "scatterv": wire.Scatterv, "allgather": wire.Allgather, "allgatherv": wire.Allgatherv,
	"alltoall": wire.Alltoall, "alltoallv": wire.Alltoallv, "alltoallw": wire.Alltoallw,
	"allreduce": wire.Allreduce, "reduce": wire.Reduce, "scan": wire.Scan, "exscan": wire.Exscan,
	"reduce_scatter": wire.ReduceScatter, "reduce_scatter_block": wire.ReduceScatterBlock,
	"comm_free": wire.DestroyHandle, "comm_disconnect": wire.DestroyHandle,
}

// makersOfCommunicators are what the names of those operations start with.
var makersOfCommunicators = []string{"comm_", "intercomm_", "cart_", "graph_", "dist_graph_"}

// operationNamed returns false for a collective that OTF2 has no operation for, such as one among neighbours.
func operationNamed(name string) (_ wire.Operation, isKnown bool) {
	if operation, isListed := operations[name]; isListed {
		return operation, true
	}
	for _, prefix := range makersOfCommunicators {
		if strings.HasPrefix(name, prefix) {
			return wire.CreateHandle, true
		}
	}
	return 0, false
}
