package mpi

import (
	"strings"
	"time"

	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

func init() {
	traits.Declare(Stream, traits.Runtime{
		Cost: 24 * time.Nanosecond, CallPrefix: functionPrefix, Calls: functions, Abort: "MPI_Abort", Reads: reads, Kinds: kindTraits, Marks: new(traits.Marks),
		Remedies: traits.Remedies{
			TooManyThreads: "start fewer ranks on each host, with mpirun's -n or --map-by",
			NarrowBinding:  "give each rank its own cores, with mpirun's --map-by slot:PE=THREADS or --bind-to none, or srun's --cpus-per-task",
		},
		Code: traits.Code{
			Modules: []string{
				"libmpi.so*", "libmpi_*", "libmpich*", "libmpifort*", "libmpicxx*", "libopen-pal*", "libopen-rte*", "mca_*.so", "libpmix*",
				"libucp.so*", "libuct*.so*", "libfabric.so*", "libpsm2.so*",
			},
			Functions: []string{"PMPI_*", "MPIR_*", "MPIDI_*", "ompi_*", "opal_progress*"},
		},
	})
}

var kindTraits = map[stream.Kind]traits.Kind{
	Init:         spanOf(traits.JoinJob),
	Finalize:     spanOf(traits.LeaveJob),
	Send:         spanOf(traits.Communication),
	Receive:      spanOf(traits.Communication),
	Sendrecv:     spanOf(traits.Communication),
	Probe:        poll,
	Wait:         spanOf(traits.Communication),
	Test:         poll,
	Request:      spanOf(traits.Communication),
	Collective:   spanOf(traits.Communication),
	Communicator: spanOf(traits.Communication),
	OneSided:     spanOf(traits.Communication),
	IO:           spanOf(traits.FileAccess),
	Paused:       {Role: traits.Paused},

	CommunicatorDefined: instantOf(stream.Metadata, traits.Communicator),
	MessageSent:         instantOf(stream.Signal, traits.MessageSent),
	ReceivePosted:       instantOf(stream.Signal, traits.ReceivePosted),
	MessageFound:        instantOf(stream.Signal, traits.MessageFound),
	MessageReceived:     instantOf(stream.Signal, traits.MessageReceived),
	CollectiveEntered:   instantOf(stream.Signal, traits.CollectiveEntered),
	RequestCompleted:    instantOf(stream.Signal, traits.RequestCompleted),
	RequestCancelled:    instantOf(stream.Signal, traits.RequestCancelled),
	RequestAwaited:      instantOf(stream.Signal, traits.RequestAwaited),
}

var poll = traits.Kind{Role: traits.Communication, Polls: true, AttrsVary: true}

// reads takes MPI_Get_accumulate for a write, since its size is that of what it sends.
func reads(function string) bool {
	function = strings.TrimSuffix(function, "_c")
	return function == "MPI_Get" || function == "MPI_Rget" || strings.Contains(function, "read")
}

func spanOf(role traits.Role) traits.Kind { return traits.Kind{Role: role, AttrsVary: true} }

func instantOf(t stream.Type, role traits.Role) traits.Kind {
	return traits.Kind{InstantType: t, InstantRole: role, AttrsVary: true}
}
