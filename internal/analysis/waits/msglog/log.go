// Package msglog writes down what one process did with a library that passes messages, so that
// the processes of a job can be replayed together. A log has three parts: the steps that its
// rank's time is split into, its ends of messages, and its entries into collectives.
//
// Times in a log are not held within the window, since a cause may come before it and a counterpart after.
package msglog

import (
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/trace"
	"github.com/weft/weft/internal/trace/messages"
	"github.com/weft/weft/internal/trace/spill"
	"github.com/weft/weft/stream"
)

// Log is never changed once it has been returned.
type Log struct {
	Process *stream.Process
	// Job is 0 if the launcher did not name it.
	Job        uint64
	Rank, Size int32
	Host       string
	// First is the begin of its first call, and Last the time of its last step.
	First, Last time.Duration
	// Window is the time that counts.
	Window trace.Window

	// Sites are what steps refer to, by index: calls, and the spans of other streams.
	Sites []Site
	// Listeners says for each thread whether it only stands by for messages, while another does the rank's work.
	Listeners []bool
	// Neighbours are what entries refer to, by index.
	Neighbours []messages.Ranks

	Steps *spill.Stream
	// Ends and Entries are runs of package sorted, whose keys are times. EndCount is how many the first have.
	Ends, Entries []*spill.Stream
	EndCount      int
}

// Site is a row, and the sums over its calls that are in the selection.
type Site struct {
	Row *rows.Row
	Sums
}

// Sums are as in [model.CallSite].
type Sums struct{ Count, Messages, Tiny, Sent, Received uint64 }

// Start is the begin of the call that started an operation. A process numbers its calls from 1.
type Start struct {
	Call uint64
	Time time.Duration
}

// Episode is a stretch in which a thread may have waited: one call, or polls that found nothing and
// the one that ended them. It has the number of its first call. The zero value is none.
type Episode struct {
	Call       uint64
	Begin, End time.Duration
}

// Flags describe an [End] or an [Entry].
type Flags uint32

// The flags.
const (
	IsSend Flags = 1 << iota
	InWindow
	Selected
	// AfterGap says that earlier operations of the process may be missing, so their order proves nothing.
	AfterGap
	// Binds is as [messages.Event.Pattern] says.
	Binds
)

// Has reports whether all of some flags are set.
func (f Flags) Has(some Flags) bool { return f&some == some }

// Unnumbered is set in the Sequence of an end that has none. The other bits then give its order in the process.
const Unnumbered = 1 << 63

// End is a send or a receive.
type End struct {
	// Start is where it was sent or posted. That of a receive is zero if it is not in the trace.
	Start Start
	// In is where it was waited for. For a receive that is the first probe that found the message, if one did.
	In       Episode
	Sequence uint64
	Bytes    uint64
	Comm     uint64
	Peer     int32
	Flags    Flags
	Tag      int64
}

// Entry is one rank's part in a collective.
type Entry struct {
	Start    Start
	In       Episode
	Sequence uint64 // 0 if it is not known
	Comm     uint64
	// Size is that of the communicator, or 0 if it is not known. Index is the rank's place in it.
	Size, Index int32
	Root        int32
	// Neighbours is the index of the rank's sources in the log, if that is the pattern.
	Neighbours int32
	Flags      Flags
	Pattern    messages.Pattern
}
