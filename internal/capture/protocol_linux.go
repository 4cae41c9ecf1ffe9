package capture

// A detached session is two processes, which send each other gob values. The front is the one
// that the user started, and is the program's parent. The recorder is its other child.
//
//	front               recorder
//	Request      ──▶
//	             ◀──    replyReady, or replyDone with an error
//	orderBegin   ──▶    or orderAbandon, which ends the session
//	             ◀──    replyLog, from here to the end
//	orderCatchUp ──▶    if the program is sampled
//	             ◀──    replyCaughtUp
//	orderFinish  ──▶
//	orderHurry   ──▶    if the user asks
//	             ◀──    replyWantsReason, if there were no events
//	orderReason  ──▶
//	             ◀──    replyDone
//
// If the orders end early, the front was killed, and the recorder finishes by itself.

import "github.com/weft/weft/internal/capture/sampler"

// recorderName is the recorder's os.Args[0], and its name in ps.
const recorderName = "weft-recorder"

// The recorder's descriptors. A pipe that broke as its standard output would kill it.
const (
	ordersDescriptor = 3 + iota
	repliesDescriptor
	outputDescriptor
)

type orderKind int

const (
	orderAbandon orderKind = iota + 1
	orderBegin
	orderCatchUp
	orderFinish
	orderHurry
	orderReason
)

type order struct {
	Kind   orderKind
	Start  Start  // with orderBegin
	Exit   *Exit  // with orderFinish
	Reason string // with orderReason
}

type replyKind int

const (
	replyReady replyKind = iota + 1
	replyLog
	replyCaughtUp
	replyWantsReason
	replyDone
)

type reply struct {
	Kind   replyKind
	Loaded sampler.Loaded // with replyWantsReason
	Text   string         // the variable, a message, or with replyDone an error or ""
}
