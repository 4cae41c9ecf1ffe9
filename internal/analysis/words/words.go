// Package words has the phrases that the text, the page and the findings share.
package words

import "github.com/weft/weft/report/model"

// Sort returns "stream/kind", with a warning if times are not those of execution.
func Sort(c model.Construct) string {
	if c.LaunchOnly {
		return c.Stream + "/" + c.Kind + " (launch only)"
	}
	return c.Stream + "/" + c.Kind
}

// Deed says what the code did, as the start of a sentence.
func Deed(b model.Blame) string {
	switch {
	case b.Cause == model.CauseLock:
		return "held a lock"
	case b.Cause == model.CausePath:
		return "ran on the critical path"
	case b.Cause == model.CauseStartup:
		return "the code before the runtime started ran alone"
	case b.Cause == model.CauseBefore:
		return "the code before it ran alone"
	case b.Cause == model.CauseBetween && b.Other != nil:
		return "the code from there to " + b.Other.Label() + " ran alone"
	case b.Cause == model.CauseBetween:
		return "the code after it ran alone"
	default:
		return "ran alone"
	}
}

// Fate says what to make of the blocks that are still live, or returns "".
func Fate(l model.Label) string {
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
