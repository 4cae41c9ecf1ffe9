// Package words has the phrases that the text, the page and the findings share.
package words

import (
	"fmt"

	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// Rank returns the rank of a process, or nil if it has none.
func Rank(p *stream.Process) *int {
	if !p.Ranked {
		return nil
	}
	return new(p.Rank)
}

// Process says which process is meant, as in "rank 3 on node7, pid 412". rank may be nil.
func Process(pid int, rank *int, host string) string {
	switch {
	case rank == nil:
		return fmt.Sprint("pid ", pid)
	case host == "":
		return fmt.Sprintf("rank %d, pid %d", *rank, pid)
	default:
		return fmt.Sprintf("rank %d on %s, pid %d", *rank, host, pid)
	}
}

// Sort returns "stream/kind", with a warning if times are not those of execution.
func Sort(c model.Construct) string {
	if c.LaunchOnly {
		return c.Stream + "/" + c.Kind + " (launch only)"
	}
	return c.Stream + "/" + c.Kind
}

// Cause says what the code did, as the start of a sentence.
func Cause(b model.Blame) string {
	ran := Ran(b)
	switch {
	case b.Cause == model.CauseLock:
		return "held a lock"
	case b.Cause == model.CausePath:
		return "ran on the critical path"
	case b.Cause == model.CauseStartup:
		return "the code before the runtime started " + ran
	case b.Cause == model.CauseBefore:
		return "the code before it " + ran
	case b.Cause == model.CauseBetween && b.Other != nil:
		return "the code from there to " + b.Other.Label() + " " + ran
	case b.Cause == model.CauseBetween:
		return "the code after it " + ran
	default:
		return ran
	}
}

// Ran says how serial code ran, as far as that was seen.
func Ran(b model.Blame) string {
	if b.Unseen {
		return "ran outside any team"
	}
	return "ran alone"
}

// StillLive says what to make of the blocks that are still live, or returns "".
func StillLive(l model.Label) string {
	switch {
	case l.Scratch:
		return "the runtime's scratch"
	case l.Leaked:
		return "leaked"
	case l.Live > 0:
		return "still live, but not known to have leaked"
	default:
		return ""
	}
}

// Source returns the label and the space that it copies from.
func Source(t model.Transfer) string {
	if t.Fill {
		return "(fill)"
	}
	return labelled(t.Src, t.From)
}

// Destination returns those that it copies to.
func Destination(t model.Transfer) string { return labelled(t.Dst, t.To) }

func labelled(label, space string) string {
	if label == "" {
		return space
	}
	return label + " (" + space + ")"
}
