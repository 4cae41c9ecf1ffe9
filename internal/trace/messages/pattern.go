package messages

// Pattern says whom the ranks of a collective depend on.
type Pattern uint8

// The patterns.
const (
	// Loose is any collective in which a rank may wait for any other, but need not.
	Loose Pattern = iota
	// AllToAll lets no rank leave before all have entered.
	AllToAll
	// FromRoot lets no rank leave before the root has entered.
	FromRoot
	// ToRoot does not let the root leave before all have entered.
	ToRoot
	// Prefix lets no rank leave before those ahead of it in the communicator have entered.
	Prefix
	// Neighbours has a rank wait for its communicator's Sources, though not for those that send it nothing.
	Neighbours
)

var patterns = map[string]Pattern{
	"allreduce": AllToAll, "allgather": AllToAll, "alltoall": AllToAll, "reduce_scatter_block": AllToAll,
	"bcast": FromRoot, "scatter": FromRoot, "scatterv": FromRoot,
	"reduce": ToRoot, "gather": ToRoot, "gatherv": ToRoot,
	"scan": Prefix, "exscan": Prefix,
	"neighbor_allgather": Neighbours, "neighbor_allgatherv": Neighbours,
	"neighbor_alltoall": Neighbours, "neighbor_alltoallv": Neighbours, "neighbor_alltoallw": Neighbours,
}

// Pattern returns that of a collective. It binds a rank only if that moves data, since a library may
// return at once from a collective that is empty. On an intercommunicator it binds a rank only to the other group.
func (e *Event) Pattern() (pattern Pattern, binds bool) {
	if e.Operation == "barrier" {
		return AllToAll, true
	}
	pattern = patterns[e.Operation]
	isSure := pattern != Loose && pattern != Neighbours && e.Operation != "gatherv"
	return pattern, isSure && e.Received > 0
}
