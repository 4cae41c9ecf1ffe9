package adapter

import "fmt"

// Limit is the most of something that a trace may have. Without these, a small file could
// take a reader hours, or all its memory.
type Limit struct {
	Most int
	Of   string
}

// The limits.
var (
	Processes        = Limit{1 << 14, "processes alive at once"}
	SampledProcesses = Limit{1 << 17, "processes alive at once, with those that have only samples"}
	Tracks           = Limit{1 << 16, "threads alive at once"}
	TracksOfProcess  = Limit{1 << 14, "threads alive at once in a process"}
	Streams          = Limit{1 << 12, "streams"}
	Filters          = Limit{1 << 12, "names in a filter"}
	OpenSpans        = Limit{1 << 22, "spans open at once in a process"}
	Depth            = Limit{1 << 20, "OpenMP spans inside each other"}
	Holds            = Limit{1 << 16, "holds of one lock"}
	Lanes            = Limit{1 << 14, "operations at once on a device"}
)

// Admit takes how many there are before one is added. If that would be too many, it ends
// the replay, by a panic that [CatchLimit] recovers: decoders return no errors.
func (l *Limit) Admit(count int) {
	if count >= l.Most {
		panic(l)
	}
}

func (l *Limit) Error() string {
	return fmt.Sprintf("the trace is over the limit of %d %s", l.Most, l.Of)
}

// CatchLimit is to be deferred.
func CatchLimit(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *Limit:
		*err = cause
	default:
		panic(cause)
	}
}

// MaxAttrs is the most attributes that a notification is replayed with.
const MaxAttrs = 1 << 12

// NoteAttrs tells the reader that one had more.
func (r *Replay) NoteAttrs() {
	r.Note("some events have more than 4096 attributes, and those after that are left out")
}
