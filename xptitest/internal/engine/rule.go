// Package engine holds traces against rules, in one pass. Its memory follows the
// rules and what is live in the program, not the length of the trace.
package engine

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/weft/weft/stream"
)

// Rule is what must be true of a trace. docs/asserting.md gives the meaning of its parts.
type Rule struct {
	Name   string
	Source string // where it was written, if that is known

	Budgets       []Budget
	Sequence, Set []Step
	Relaxed       bool

	From, To, Inside   *Matcher
	PerThread, PerRank bool
	Ranks              *Condition // if set, the rule hears only the processes whose rank meets it
	Listen             []Toggle
	Ignore             []*Matcher

	isDeafToLibraries bool // since it does not speak of them
}

// Budget bounds how many events match, or the sum of their bytes.
type Budget struct {
	Matcher *Matcher
	Bounds
	OfBytes bool
	Each    func(n stream.Notification) // if set, is given those events
}

// Bounds include both their ends.
type Bounds struct{ Min, Max uint64 }

// Unbounded is the Max of Bounds that have none.
const Unbounded = math.MaxUint64

func (b Bounds) holds(n uint64) bool { return b.Min <= n && n <= b.Max }

func (b Bounds) describe(show func(uint64) string) string {
	switch {
	case b.Min == b.Max:
		return "exactly " + show(b.Min)
	case b.Max == Unbounded:
		return "at least " + show(b.Min)
	case b.Min == 0:
		return "at most " + show(b.Max)
	default:
		return "from " + show(b.Min) + " to " + show(b.Max)
	}
}

// StepKind says what a step of a sequence or a set asks for.
type StepKind int

// The kinds of step.
const (
	Expect  StepKind = iota // Times events that match
	Forbid                  // none that matches, here
	Sync                    // a mark, before which the earlier steps are met
	Suspend                 // other events may come before the next step is met
	Verify                  // that Check accepts the events of the last Times steps
)

// Step is an entry of a sequence or a set.
type Step struct {
	Kind         StepKind
	Matcher      *Matcher
	Times        int
	Group, Label string
	Check        func(events []stream.Notification) error
}

// Toggle says whether a rule listens to some events.
type Toggle struct {
	Name   string
	On     bool
	Source string
}

// located puts the place of a mistake in front of it.
func located(source string, err error) error {
	if err == nil || source == "" {
		return err
	}
	return fmt.Errorf("%s: %w", source, err)
}

// subjects returns the matchers of what the rule is about: not those of its scope,
// its marks or what it ignores.
func (r *Rule) subjects() (all []*Matcher) {
	for _, b := range r.Budgets {
		all = append(all, b.Matcher)
	}
	for _, s := range slices.Concat(r.Sequence, r.Set) {
		if s.Kind == Expect || s.Kind == Forbid {
			all = append(all, s.Matcher)
		}
	}
	return all
}

// limited returns the matchers of which there may be too many events.
func (r *Rule) limited() (all []*Matcher) {
	for _, b := range r.Budgets {
		if b.Max != Unbounded {
			all = append(all, b.Matcher)
		}
	}
	for _, s := range slices.Concat(r.Sequence, r.Set) {
		if s.Kind == Forbid {
			all = append(all, s.Matcher)
		}
	}
	return all
}

// matchers returns every matcher of the rule.
func (r *Rule) matchers() []*Matcher {
	all := slices.Concat(r.subjects(), r.Ignore, []*Matcher{r.From, r.To, r.Inside})
	for _, s := range slices.Concat(r.Sequence, r.Set) {
		if s.Kind == Sync {
			all = append(all, s.Matcher)
		}
	}
	return slices.DeleteFunc(all, func(m *Matcher) bool { return m == nil })
}

func (r *Rule) exact() bool { return !r.Relaxed && len(r.Sequence)+len(r.Set) > 0 }

// checkShape refuses a rule that makes no sense, or could not fail, whatever the trace.
func (r *Rule) checkShape() error {
	switch {
	case len(r.subjects()) == 0:
		return errors.New("the rule asserts nothing")
	case r.Relaxed && len(r.Sequence)+len(r.Set) == 0:
		return errors.New("only a sequence or a set can be relaxed")
	case r.PerThread && r.PerRank:
		return errors.New("a rule cannot hold both per thread and per rank")
	case r.Ranks != nil && len(r.Ranks.Tests) == 0:
		return errors.New("the rule is limited to no rank")
	case r.From != nil && r.Inside != nil:
		return errors.New("a rule cannot be limited both by marks and by a region")
	case slices.ContainsFunc([]*Matcher{r.From, r.To, r.Inside}, func(m *Matcher) bool { return m != nil && m.Duration != nil }):
		return errors.New("a scope cannot be chosen by its duration")
	}
	for _, b := range r.Budgets {
		if b.Min > b.Max {
			return fmt.Errorf("nothing is at least %d and at most %d", b.Min, b.Max)
		} else if b.Bounds == (Bounds{0, Unbounded}) {
			return errors.New("the budget allows any number")
		}
	}
	if slices.ContainsFunc(r.Set, func(s Step) bool { return s.Kind == Suspend || s.Kind == Verify }) {
		return errors.New("a set has no order, so nothing in it can be suspended or checked together")
	}
	return errors.Join(checkSteps(r.Sequence), checkSteps(r.Set))
}

func checkSteps(steps []Step) error {
	members := make(map[string]int)
	for _, s := range steps {
		if s.Kind == Expect && s.Times < 1 {
			return fmt.Errorf("a step cannot occur %d times; forbid what must not occur", s.Times)
		}
		if s.Kind == Verify && s.Check == nil {
			return errors.New("steps that are checked together need a function")
		}
		if s.Group == "" {
			continue
		}
		if members[s.Group]++; members[s.Group] == 1 && (s.Kind != Expect || s.Times > 1 || s.Matcher.Duration != nil) {
			return fmt.Errorf("the first step of group %q names the span that the others are in, so it must expect one begin", s.Group)
		}
	}
	for _, s := range steps {
		if members[s.Group] == 1 {
			return fmt.Errorf("group %q has only one step, so it ties nothing together", s.Group)
		}
	}
	return nil
}
