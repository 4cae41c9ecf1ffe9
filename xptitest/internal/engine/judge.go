package engine

import (
	"fmt"
	"math/bits"
	"strconv"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// problem is a way in which events break a rule.
type problem struct {
	text string
	at   *excerpt // may be nil
	sort problemSort
}

type problemSort int

const (
	mismatch  problemSort = iota // events that are missing from the trace could explain it
	excess                       // they could not
	undecided                    // the events do not say whether the rule holds
)

// judge holds one run of events against one assertion.
type judge interface {
	// hear takes the current event, which the rule listens to if listened is set.
	hear(f *feed, listened bool)
	// verdict returns nil if the assertion holds. No event follows it.
	verdict() *problem
}

// tally is the judge of a budget.
type tally struct {
	*Budget
	matcher  *matcher
	sum      uint64
	matched  bool
	culprit  *excerpt // the event that broke the budget
	sizeless *excerpt
	unsized  map[uint64]bool // the begins of the open calls whose bytes may come with their ends
	nearest  nearest
}

func (t *tally) hear(f *feed, listened bool) {
	if f.isCall && f.endsSpan() {
		t.endCall(f, listened)
	}
	if !listened {
		return
	}
	if !f.matches(t.matcher) {
		if t.sum < t.Min {
			t.nearest.consider(f, t.matcher, "")
		}
		return
	}
	if t.Each != nil {
		t.Each(f.live)
	}
	switch {
	case !t.OfBytes:
		t.add(f, 1)
	case f.isCall && f.isBegin && f.attrs.Get(stream.KeyBytes).Kind() == metadata.KindNone:
		if t.unsized == nil {
			t.unsized = make(map[uint64]bool)
		}
		t.unsized[f.number] = true
	default:
		t.addBytes(f)
	}
}

// endCall adds what only the end of a library call says, for one that matched at its begin.
func (t *tally) endCall(f *feed, listened bool) {
	if t.unsized[f.span.number] {
		delete(t.unsized, f.span.number)
		t.addBytes(f)
	}
	if polls := f.morePolls(t.matcher); polls > 0 && listened && !t.OfBytes {
		t.add(f, polls)
	}
}

func (t *tally) addBytes(f *feed) {
	amount, given := f.bytes()
	if !given && t.sizeless == nil {
		t.sizeless = f.excerpt(nil)
	}
	t.add(f, amount)
}

func (t *tally) add(f *feed, amount uint64) {
	sum, overflow := bits.Add64(t.sum, amount, 0)
	if overflow != 0 {
		sum = Unbounded
	}
	t.sum = sum
	t.matched = true
	if t.sum > t.Max && t.culprit == nil {
		t.culprit = f.excerpt(nil)
	}
}

func (t *tally) verdict() *problem {
	isSized := t.sizeless == nil && len(t.unsized) == 0
	if t.holds(t.sum) && isSized {
		return nil
	}
	wanted := t.describe(func(n uint64) string { return strconv.FormatUint(n, 10) })
	text := fmt.Sprintf("%s %v, not %s", eventsMatch(t.sum), t.Matcher, wanted)
	if t.OfBytes {
		text = fmt.Sprintf("the events that match %v have %d bytes, not %s", t.Matcher, t.sum, wanted)
	}
	switch {
	case t.culprit != nil && t.Max == 0 && !t.OfBytes:
		return &problem{fmt.Sprintf("%s %v, and none may", eventsMatch(t.sum), t.Matcher), t.culprit, excess}
	case t.culprit != nil:
		return &problem{text + "; this one went over", t.culprit, excess}
	case !isSized:
		return &problem{fmt.Sprintf("an event that matches %v does not say how many bytes it has", t.Matcher), t.sizeless, undecided}
	case !t.matched:
		return &problem{fmt.Sprintf("no event matches %v", t.Matcher), t.nearest.excerpt, mismatch}
	default:
		return &problem{text, t.nearest.excerpt, mismatch}
	}
}

func eventsMatch(n uint64) string {
	if n == 1 {
		return "1 event matches"
	}
	return fmt.Sprint(n, " events match")
}
