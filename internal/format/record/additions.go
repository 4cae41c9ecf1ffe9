package record

import (
	"fmt"
	"iter"
)

// A reader skips the kinds that it does not know, and what is left may then mislead it: a span whose end it
// skipped seems to last until the program exits. So each generation has a note for each addition
// that it uses. The note's argument is the addition's revision, and a reader that is that new leaves it out.

// Revision is the newest revision of the format's kinds. The first release has 0, and shows every note.
const Revision = 1

// Addition is a range of kinds that came after the first release.
type Addition struct {
	first, last Kind
	Revision    uint32
	what        string
}

var additions = [...]Addition{
	{0x132, 0x13e, 1, "events from gcc's libgomp, so its counts and times for OpenMP are wrong"},
	{0x202, 0x202, 1, "spans that were already open when the flight recorder's window began"},
	{0x203, 0x203, 1, "metrics of Go's runtime"},
	{0x401, 0x402, 1, "spans, marks and metrics from weft.h"},
	{0x500, 0x506, 1, "NVTX ranges and marks"},
	{0x600, 0x611, 1, "MPI calls"},
	{0x700, 0x712, 1, "samples and scheduling"},
}

// releases has the first release that reads each revision.
var releases = [Revision + 1]string{"1.0", "1.1"}

// Note returns what a reader that is too old should say.
func (a Addition) Note() string {
	return fmt.Sprintf("this weft cannot read the trace's %s; use weft %s or later", a.what, releases[a.Revision])
}

// Additions is a set of them.
type Additions uint32

// Additions returns the set of the addition that k belongs to, or the empty set.
func (k Kind) Additions() Additions {
	for i := range additions {
		if additions[i].first <= k && k <= additions[i].last {
			return 1 << i
		}
	}
	return 0
}

// All yields the members.
func (set Additions) All() iter.Seq[Addition] {
	return func(yield func(Addition) bool) {
		for i, addition := range additions {
			if set&(1<<i) != 0 && !yield(addition) {
				return
			}
		}
	}
}

// IsForOlderReaders reports whether r, which is a Note, is that of an addition that this weft reads.
func (r *Record) IsForOlderReaders() bool { return r.Arg(0) >= 1 && r.Arg(0) <= Revision }
