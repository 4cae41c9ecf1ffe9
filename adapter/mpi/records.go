package mpi

import "github.com/weft/weft/internal/format/record"

//go:generate go run ../../internal/format/record/genheader probe/records.h MPI_RECORD_

// The kinds of record, with their arguments. Those in quotes are IDs of strings, or 0 for none.
// Numbers and arguments are only ever added.
//
// A usual call makes two records. One that has a "function" begins a call, and is named by the call's
// site. Without one, it tells of the call that is open. One whose last is 1 ends that call.
//
// Ranks are those of the world. A peer, a tag or a root is -1 for a wildcard, or for none. A request is 0
// for what completes within its call. No record needs an earlier one, so a trace may start anywhere.
const (
	enter      record.Kind = 0x600 // "function", "comm", class; for an access to a window or a file: bytes, and perhaps the peer
	send       record.Kind = 0x601 // "function", "comm", class, request, peer, tag, bytes, sequence
	post       record.Kind = 0x602 // "function", "comm", class, request, peer, tag: what a receive or a probe asks for
	collective record.Kind = 0x603 // "function", "comm", "maker", class, request, sequence, root, bytes sent, bytes received
	await      record.Kind = 0x604 // "function", 0, class, and the requests that a wait or a test was given

	leave     record.Kind = 0x608 // perhaps the error, and then perhaps the bytes of an access
	received  record.Kind = 0x609 // "comm", last, request, peer, tag, bytes or -1 if the library does not say, sequence
	found     record.Kind = 0x60a // likewise. Only a probe that takes its message out of the queue has a request
	completed record.Kind = 0x60b // last, and requests: sends and collectives
	cancelled record.Kind = 0x60c // likewise, of any sort
	withdrawn record.Kind = 0x60d // like a received: a send that failed or was cancelled

	polled  record.Kind = 0x610 // "function", class, state, calls, nanoseconds: so many more polls of a run, from the record's site
	control record.Kind = 0x611 // "function", whether the recording is now paused. It is named by its site, and begins no call
)

// The arguments of the records that may begin a call.
const (
	argFunction = iota
	argComm
	argClass
	argRequest
	argPeer
	argTag
	argBytes
	argSequence
)

// Those of an enter, where they differ.
const (
	argAccessBytes = argClass + 1 + iota
	argAccessPeer
)

// Those of a collective, where they differ.
const (
	argMaker = argComm + 1 + iota // the function that made a persistent request, or 0 for the call's own
	argCollectiveClass
	argCollectiveRequest
	argCollectiveSequence
	argRoot
	argBytesSent
	argBytesReceived
)

// The arguments of a received, a found and a withdrawn.
const (
	argGotComm = iota
	argGotLast
	argGotRequest
	argGotPeer
	argGotTag
	argGotBytes
	argGotSequence
)

// The arguments of a leave.
const (
	argError = iota
	argLeaveBytes
)

// The arguments of a polled. probe/polls.h says how runs are recorded.
const (
	argPollClass = argFunction + 1 + iota
	argPollState
	argPollCalls
	argPollTime
)

// The states of a polled.
const (
	runGoesOn = iota
	runEnds   // when its polls' times add up to, which may be long before the record
	runIsWon  // by the record's one poll, which is still open. Unless the run has ended, that call stands for all of it
)

const argIsPaused = argFunction + 1

// none stands for a wildcard, or for no rank.
const none = -1

// A "comm" is these fields with a space between them. Numbers are decimal. A list of ranks is as
// in KeyMembers, or "-" if there is none. The job is 0 if the launcher did not name it.
const (
	fieldID = iota
	fieldWorldRank
	fieldWorldSize
	fieldJob
	fieldMembers
	fieldRemote
	fieldSources
	commFields
)
