package mpi

import (
	"strings"

	"github.com/weft/weft/stream"
)

// class is a sort of span or instant.
type class uint8

// The classes of call, as records number them. Numbers are only ever added.
// Those that start with "local" return without waiting for another rank.
const (
	initCall class = iota
	finalizeCall
	sendCall
	localSendCall
	receiveCall
	localReceiveCall
	sendrecvCall
	localSendrecvCall
	probeCall // that blocks, or polls
	waitCall
	testCall
	localRequestCall
	collectiveCall
	localCollectiveCall
	communicatorCall
	localCommunicatorCall
	oneSidedCall
	ioCall
	callClasses
)

// The classes that records do not number.
const (
	pausedSpan = callClasses + iota
	definedInstant
	sentInstant
	postedInstant
	foundInstant
	receivedInstant
	enteredInstant
	completedInstant
	cancelledInstant
	awaitedInstant
	classes
)

var origins = [classes]stream.Origin{
	initCall:              local(Init),
	finalizeCall:          blocking(Finalize),
	sendCall:              blocking(Send),
	localSendCall:         local(Send),
	receiveCall:           blocking(Receive),
	localReceiveCall:      local(Receive),
	sendrecvCall:          blocking(Sendrecv),
	localSendrecvCall:     local(Sendrecv),
	probeCall:             blocking(Probe),
	waitCall:              blocking(Wait),
	testCall:              blocking(Test),
	localRequestCall:      local(Request),
	collectiveCall:        blocking(Collective),
	localCollectiveCall:   local(Collective),
	communicatorCall:      blocking(Communicator),
	localCommunicatorCall: local(Communicator),
	oneSidedCall:          blocking(OneSided),
	ioCall:                blocking(IO),

	pausedSpan:       {Type: stream.Region, Kind: Paused, Activity: stream.Background},
	definedInstant:   {Type: stream.Metadata, Kind: CommunicatorDefined, Activity: stream.Background},
	sentInstant:      signal(MessageSent),
	postedInstant:    signal(ReceivePosted),
	foundInstant:     signal(MessageFound),
	receivedInstant:  signal(MessageReceived),
	enteredInstant:   signal(CollectiveEntered),
	completedInstant: signal(RequestCompleted),
	cancelledInstant: signal(RequestCancelled),
	awaitedInstant:   signal(RequestAwaited),
}

func blocking(k stream.Kind) stream.Origin {
	return stream.Origin{Type: stream.Function, Kind: k, Activity: stream.Sleep}
}

func local(k stream.Kind) stream.Origin {
	return stream.Origin{Type: stream.Function, Kind: k, Activity: stream.Overhead}
}

func signal(k stream.Kind) stream.Origin {
	return stream.Origin{Type: stream.Signal, Kind: k, Activity: stream.Background}
}

// operationOf returns the name of the collective that a function starts: "bcast" for MPI_Ibcast_c.
func operationOf(function string) string {
	name := strings.ToLower(strings.TrimPrefix(function, "MPI_"))
	name = strings.TrimSuffix(name, "_c")
	name = strings.TrimSuffix(name, "_init")
	name = strings.Replace(name, "comm_idup", "comm_dup", 1)
	if strings.HasPrefix(name, "intercomm") {
		return name
	}
	return strings.TrimPrefix(name, "i")
}
