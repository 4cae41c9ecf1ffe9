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
//
// The large-count forms, such as MPI_Send_c, keep their own names, and a Fortran call has its C name. A call
// that starts or receives one message, or enters one collective, has the communicator, peer, tag, root and
// sizes of its instant.
var (
	// Init is MPI_Init, MPI_Init_thread, or an MPI_Session_init that starts MPI.
	Init = kind("init")
	// Finalize is MPI_Finalize, MPI_Abort, or an MPI_Session_finalize that ends MPI.
	Finalize = kind("finalize")
	// Send is a send in any mode, blocking or not, or MPI_Pready.
	Send = kind("send")
	// Receive is MPI_Recv, MPI_Irecv, MPI_Mrecv or MPI_Imrecv.
	Receive = kind("receive")
	// Sendrecv is MPI_Sendrecv or MPI_Isendrecv, with or without _replace.
	Sendrecv = kind("sendrecv")
	// Probe is MPI_Probe, MPI_Iprobe, MPI_Mprobe or MPI_Improbe.
	Probe = kind("probe")
	// Wait is one of the four waits, or a call that detaches or flushes a buffer.
	Wait = kind("wait")
	// Test is one of the four tests, MPI_Request_get_status or a relative, or MPI_Parrived.
	Test = kind("test")
	// Request makes, starts, cancels or frees one.
	Request = kind("request")
	// Collective is blocking, non-blocking, persistent or over neighbours.
	Collective = kind("collective")
	// Communicator makes or frees one, or opens or closes a session while MPI goes on.
	Communicator = kind("communicator")
	// OneSided makes, frees, accesses or synchronises a window. The bytes of an access are those that it covers at
	// the target, which is its peer.
	OneSided = kind("one_sided")
	// IO opens, closes, reads, writes or changes a file. A blocking read or write has on its end the bytes that
	// were moved; any other has those that were asked for.
	IO = kind("io")
	// Paused is the time for which MPI_Pcontrol had the stream turned off, on all threads. MPI_Finalize ends it.
	Paused = kind("paused")
)

// The kinds of instant. Each lies inside the call that is its parent, and has that call's name, file and line.
// One that has no KeyRequest starts and completes within that call.
var (
	// CommunicatorDefined comes before the first use of a communicator in a process.
	CommunicatorDefined = kind("communicator_defined")
	// MessageSent is at the begin of the call that starts a send.
	// On MPICH, a call reports success once an error handler of the program's has returned, so a send with a bad
	// buffer or an uncommitted type then looks sent.
	MessageSent = kind("message_sent")
	// ReceivePosted is at the begin of a call that leaves a receive for a later call to complete.
	ReceivePosted = kind("receive_posted")
	// MessageFound is at the end of a probe that succeeded.
	// It has no KeySequence if a pending receive with a wildcard could have taken a message like it.
	MessageFound = kind("message_found")
	// MessageReceived is at the end of the call that completes a receive.
	// On MPICH, a message that did not fit has the bytes that did. One from MPI_Isendrecv has no bytes there,
	// since the status is left unset, and with a wildcard that receive counts as freed.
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
	// It is below 2^53, and 1 for the world. A persistent collective has one of its own, with the same members.
	KeyComm = messages.KeyComm
	// KeyPeer and KeyTag hold ints. They are absent for a wildcard.
	KeyPeer = messages.KeyPeer
	KeyTag  = messages.KeyTag
	// KeyRequest holds a uint that no other active request of the process has.
	// A persistent request gets a new one at each start.
	KeyRequest = messages.KeyRequest
	// KeySequence counts from 1: a communicator's collectives, or the messages of one communicator,
	// sender, receiver and tag. A receiver counts them as it completes them, which need not be the
	// order in which they were sent. It is absent if there were too many counts to keep.
	// It is also absent for messages like an earlier receive that was freed with no wait, test or cancel, or like
	// a send that was cancelled after a later one. After such a receive with a wildcard, that is all that the rank
	// receives on the communicator. Counting goes on during a pause.
	KeySequence = messages.KeySequence
	// KeyOperation names a collective after its blocking function, as in "allreduce" or "comm_split".
	// MPI_Finalize is a collective on the world, and a call that makes a communicator is one on the parent.
	KeyOperation = messages.KeyOperation
	// KeyRoot holds an int, if a collective has a root.
	KeyRoot = messages.KeyRoot
	// KeyReceived holds the bytes that a collective gives this rank, as a uint.
	// Its [stream.KeyBytes] are those that the rank contributes. Both include the rank's own block, even with
	// MPI_IN_PLACE, and a block that goes to all ranks counts once. For 4 bytes from each of 3 ranks,
	// MPI_Allgather contributes 4 and receives 12, and MPI_Alltoall contributes 12 and receives 12.
	KeyReceived = messages.KeyReceived
	// KeyCalls, on an end, says that the span stands for so many polls in a row.
	// A poll is a test, MPI_Iprobe, MPI_Improbe, MPI_Win_test or MPI_Win_sync. After one that fails, further polls
	// with no other event between them become one span, which ends with the poll that succeeds or with the last.
	//
	// A loop that works or sleeps between polls gets a span for each 10 ms, or after each 0.3 ms of work, which is
	// only as long as its polls took together. A span that a successful poll ends may hold up to 3% of work. A
	// loop that polls from up to 16 sites gets a span for each, and the one that succeeds has all the time.
	//
	// If the thread is killed, its last span is truncated and lacks up to 10 ms of polls. A thread that is killed
	// within 2 s of giving up, with no other event, seems to have been polling.
	KeyCalls = traits.KeyCalls
	// KeyError, on an end, holds the code of a call that failed, as an int.
	KeyError = messages.KeyError
)

// The keys of a CommunicatorDefined, beside KeyComm. A list of ranks reads like "0-3,8,10-20/2".
var (
	// KeyMembers lists its ranks in their order, and KeyRemote those of an intercommunicator's other group.
	// Lists that would take over 250 KiB are left out.
	KeyMembers = messages.KeyMembers
	KeyRemote  = messages.KeyRemote
	// KeySources lists the neighbours that this rank receives from, if it has a topology.
	KeySources = messages.KeySources
	// KeyWorldRank and KeyWorldSize hold ints.
	KeyWorldRank = messages.KeyWorldRank
	KeyWorldSize = messages.KeyWorldSize
	// KeyJob holds a uint that the ranks of one launch share, if the launcher named the job.
	// Open MPI's launcher and srun do, and MPICH's does not.
	KeyJob = messages.KeyJob
)
