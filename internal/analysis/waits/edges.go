package waits

import (
	"time"

	"github.com/weft/weft/internal/analysis/waits/msglog"
	"github.com/weft/weft/internal/analysis/waits/sorted"
)

// waitKind is the reason for a wait.
type waitKind uint8

const (
	lateSender waitKind = iota
	lateReceiver
	collectiveWait
	waitKinds
)

// origin is a call of some rank that others may depend on.
type origin struct {
	rank int32
	msglog.Start
}

// target is an episode of some rank.
type target struct {
	rank int32
	msglog.Episode
}

func (t target) exists() bool { return t.Call != 0 }

// edge says that an episode could not end before a call had begun.
//
// In a collective that makes all wait for all, each rank has only two, by way of a hub. One leads
// from its entry into the hub. The other leaves the hub for its episode, and names the last entry.
type edge struct {
	start   msglog.Start
	episode msglog.Episode
	hub     uint64
	// comm, unless it is 0, is the communicator all of whose ranks were in their calls at once.
	comm     uint64
	from, to int32
	role     edgeRole
	kind     waitKind
	// isWholeJob says that comm has all the ranks.
	isWholeJob bool
	// isWeak says that only the timing shows the dependence, so it gives way to any other reason for the wait.
	isWeak bool
}

type edgeRole uint8

const (
	direct edgeRole = iota
	intoHub
	outOfHub
	// unknownOrigin says that the episode depends on a call that is not in the traces.
	unknownOrigin
)

const (
	leastHeld   = 100 * time.Microsecond
	heldPerRest = 4
)

// isEvidentlyHeld judges a call that a library may or may not have made wait for another rank. It is taken
// to have waited if it had gone on for long with nothing else to wait for, and ended soon after that rank came.
func isEvidentlyHeld(since, came, ended time.Duration) bool {
	return came <= ended && came-since >= max(leastHeld, heldPerRest*(ended-came))
}

// edges are sorted by the time at which the replay takes them.
type edges struct{ *sorted.Sorter[edge] }

func (all edges) add(at time.Duration, e *edge) {
	all.Add(sorted.Key{Major: int64(at), Minor: e.start.Call}, e)
}

// depend takes a dependence that is certain. If the episode seems to end before the call begins, the clocks
// disagree. It is then taken to have waited to its end, unless they disagree by too much to tell.
func (all edges) depend(kind waitKind, from origin, to target) {
	const lengthPerError = 10
	switch {
	case !to.exists():
	case from.Time-to.End > (to.End-to.Begin)/lengthPerError:
		all.dependOnUnknown(to)
	default:
		all.add(min(from.Time, to.End), &edge{kind: kind, from: from.rank, start: from.Start, to: to.rank, episode: to.Episode})
	}
}

func (all edges) dependOnUnknown(to target) {
	if to.End > to.Begin {
		all.add(to.Begin, &edge{role: unknownOrigin, from: absent, to: to.rank, episode: to.Episode})
	}
}
