// Package mpi traces programs that use MPI, on MPICH and the libraries that share its ABI, on
// Open MPI, and on MPI 5's standard ABI. It exports the vocabulary of the stream "mpi", for
// subscribers to match on; package recording does the tracing. docs/mpi.md has more.
package mpi

import (
	"github.com/weft/weft/internal/trace/messages"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

// Stream is the name of the stream.
const Stream = "mpi"

var vendor = stream.Must(stream.NewVendor(Stream))

func kind(name string) stream.Kind { return stream.Must(vendor.Kind(name)) }

// The kinds of span, which are the classes of call. A span is named after its function,
// and its file and line are those of the call. Without those, its payload's Stack is the calling
// function, if that is known. One that may block has the activity Sleep.
var (
	Init     = kind("init")
	Finalize = kind("finalize") // MPI_Abort too
	Send     = kind("send")
	Receive  = kind("receive")
	Sendrecv = kind("sendrecv")
	Probe    = kind("probe")
	Wait     = kind("wait")
	Test     = kind("test")
	// Request makes, starts, cancels or frees one.
	Request    = kind("request")
	Collective = kind("collective")
	// Communicator makes or frees one.
	Communicator = kind("communicator")
	OneSided     = kind("one_sided")
	IO           = kind("io")
	// Paused is the time for which MPI_Pcontrol had the recording of the stream turned off.
	Paused = kind("paused")
)

// The kinds of instant. Each lies inside the call that is its parent, and has that call's name, file and line.
// One that has no KeyRequest starts and completes within that call.
var (
	// CommunicatorDefined comes before the first use of a communicator in a process.
	CommunicatorDefined = kind("communicator_defined")
	// MessageSent is at the begin of the call that starts a send.
	MessageSent = kind("message_sent")
	// ReceivePosted is at the begin of a call that leaves a receive for a later call to complete.
	ReceivePosted = kind("receive_posted")
	// MessageFound is at the end of a probe that succeeded.
	MessageFound = kind("message_found")
	// MessageReceived is at the end of the call that completes a receive.
	MessageReceived = kind("message_received")
	// CollectiveEntered is at the begin of the call that starts a collective.
	CollectiveEntered = kind("collective_entered")
	// RequestCompleted is at the end of the call that completes an earlier call's send or collective.
	RequestCompleted = kind("request_completed")
	// RequestCancelled says that a request came to nothing, or that the program freed it and its outcome is unknown.
	// For a send that is known to have sent nothing, it repeats the attributes of the MessageSent, which may have no KeyRequest.
	RequestCancelled = kind("request_cancelled")
	// RequestAwaited is at the end of a call that never returned, once for each request that it was given.
	// For a receive or a probe of its own, it has no KeyRequest, and is otherwise like ReceivePosted.
	RequestAwaited = kind("request_awaited")
)

// The keys of attributes. Ranks are those of MPI_COMM_WORLD. Sizes are in [stream.KeyBytes].
var (
	// KeyComm holds a uint that stands for the same communicator on all its ranks.
	KeyComm = messages.KeyComm
	// KeyPeer and KeyTag hold ints. They are absent for a wildcard.
	KeyPeer = messages.KeyPeer
	KeyTag  = messages.KeyTag
	// KeyRequest holds a uint that no other active request of the process has.
	KeyRequest = messages.KeyRequest
	// KeySequence counts from 1: a communicator's collectives, or the messages of one communicator,
	// sender, receiver and tag. A receiver counts them as it completes them, which need not be the
	// order in which they were sent. It is absent if there were too many counts to keep.
	KeySequence = messages.KeySequence
	// KeyOperation names a collective after its blocking function, as in "allreduce" or "comm_split".
	KeyOperation = messages.KeyOperation
	// KeyRoot holds an int, if a collective has a root.
	KeyRoot = messages.KeyRoot
	// KeyReceived holds the bytes that a collective gives this rank, as a uint.
	KeyReceived = messages.KeyReceived
	// KeyCalls, on an end, says that the span stands for so many polls in a row.
	KeyCalls = traits.KeyCalls
	// KeyError, on an end, holds the code of a call that failed, as an int.
	KeyError = messages.KeyError
)

// The keys of a CommunicatorDefined, beside KeyComm. A list of ranks reads like "0-3,8,10-20/2".
var (
	// KeyMembers lists its ranks in their order, and KeyRemote those of an intercommunicator's other group.
	KeyMembers = messages.KeyMembers
	KeyRemote  = messages.KeyRemote
	// KeySources lists the neighbours that this rank receives from, if it has a topology.
	KeySources = messages.KeySources
	// KeyWorldRank and KeyWorldSize hold ints.
	KeyWorldRank = messages.KeyWorldRank
	KeyWorldSize = messages.KeyWorldSize
	// KeyJob holds a uint that the ranks of one launch share, if the launcher named the job.
	KeyJob = messages.KeyJob
)
