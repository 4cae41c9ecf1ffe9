package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
)

// Checker is a subscriber that holds a replay against rules.
type Checker struct {
	feed    *feed
	runs    []*run
	streams map[string][]stream.Kind // those that are in the trace
	holes   []hole
	// OneRank says that the trace is one rank's, and that the other ranks are checked elsewhere.
	OneRank bool
}

// hole says that events of a stream, or of all if that is "*", are missing by the program's choice.
type hole struct{ stream, why string }

// Validate refuses the mistakes in rules that show without a trace.
func Validate(rules []*Rule) error { return validate(rules, nil) }

func validate(rules []*Rule, others map[string][]stream.Kind) error {
	v := newVocabulary(others)
	for _, r := range rules {
		if err := cmp.Or(located(r.Source, r.checkShape()), v.checkRule(r.narrowed())); err != nil {
			return fmt.Errorf("%w (in the rule %q)", err, r.Name)
		}
	}
	return nil
}

// NewChecker returns a checker of rules that Validate has accepted.
func NewChecker(rules []*Rule) *Checker {
	c := &Checker{feed: newFeed(), streams: make(map[string][]stream.Kind)}
	for i, rule := range rules {
		c.runs = append(c.runs, newRun(c.feed, rule.narrowed(), i))
	}
	return c
}

// Listening says that a stream was heard, though the trace may show nothing of it.
func (c *Checker) Listening(streamName string) {
	c.streams[streamName] = slices.Clip(c.streams[streamName])
}

// SwitchedOff says that the program had a stream, or a part of it, switched off.
func (c *Checker) SwitchedOff(streamName string) {
	c.holes = append(c.holes, hole{streamName, "the program switched off " + word(streamName)})
}

// Notify takes the next event.
func (c *Checker) Notify(n stream.Notification) {
	f := c.feed
	f.take(n)
	if f.listened == nil {
		c.meet(f.point)
	}
	for _, r := range c.runs {
		r.hear(f)
	}
}

// meet takes the first event of a point.
func (c *Checker) meet(p *point) {
	p.listened = make([]bool, len(c.runs))
	for i, r := range c.runs {
		p.listened[i] = r.listensTo(p.stream, p.kind)
	}
	if !slices.Contains(c.streams[p.stream], p.kind) {
		c.streams[p.stream] = append(c.streams[p.stream], p.kind)
	}
	switch {
	case p.class.Role == traits.Paused:
		c.holes = append(c.holes, hole{p.stream, "the program paused the recording of " + p.stream})
	case p.kind == recording.SwitchOff:
		c.SwitchedOff(p.place.Name)
	}
}

// Verdict is what came of a rule.
type Verdict int

// The verdicts.
const (
	Holds Verdict = iota
	Fails
	Unknown
	// Elsewhere is for a rule that is limited to other ranks, when one is checked alone.
	Elsewhere
)

// Outcome is a verdict with its reasons, as lines of text.
type Outcome struct {
	Verdict Verdict
	Detail  string
}

// Finish returns the outcome of each rule, or the first mistake in them that the trace shows.
func (c *Checker) Finish(summary recording.Summary) ([]Outcome, error) {
	others := make(map[string][]stream.Kind)
	for _, name := range slices.Concat(summary.Only, summary.Exclude, slices.Collect(maps.Keys(c.streams))) {
		if prefix, _, _ := strings.Cut(name, "."); !isFixed(name) && (!isFixed(prefix) || c.streams[name] != nil) {
			others[name] = slices.Clip(c.streams[name])
		}
	}
	var rules []*Rule
	for _, r := range c.runs {
		rules = append(rules, r.Rule)
	}
	if err := validate(rules, others); err != nil {
		return nil, err
	}
	var outcomes []Outcome
	for _, r := range c.runs {
		if r.Ranks != nil && !r.heard {
			outcomes = append(outcomes, c.outcomeOfUnheard(r.Rule))
			continue
		}
		r.settleAll()
		for _, m := range r.limited() {
			compiled := c.feed.compile(m)
			if doubt := cmp.Or(compiled.witness.doubt(m), c.doubtOfName(compiled)); compiled.matchedAt == 0 && doubt != "" {
				r.record(&problem{text: doubt, sort: undecided}, "")
			}
		}
		outcome := c.outcome(r, &summary)
		if advice := c.adviceOnLibrary(r.Rule); advice != "" && outcome.Verdict != Holds {
			outcome.Detail += "\n" + advice
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes, nil
}

// outcomeOfUnheard is for a rule that is limited to ranks of which there are no events.
func (c *Checker) outcomeOfUnheard(r *Rule) Outcome {
	job := &c.feed.job
	mayBeElsewhere := job.lacks(r) != "" || job.size == 0 && len(job.firsts) > 0
	if c.OneRank && mayBeElsewhere {
		return Outcome{Verdict: Elsewhere}
	}
	return Outcome{Unknown, "the trace has no process whose rank is " + r.Ranks.wanted()}
}

// outcome allows for what is missing from the trace. That may hide an event, and
// so can excuse one that did not come, and casts doubt on any absence. In a scope
// it may also hide a mark, and then nothing is sure.
func (c *Checker) outcome(r *run, summary *recording.Summary) Outcome {
	damage := damageOf(summary)
	missing := cmp.Or(damage, c.omission(r.Rule, summary))
	var lacksRank string
	if !c.OneRank && r.needsEveryRank() {
		lacksRank = c.feed.job.lacks(r.Rule)
	}
	if !r.isLocal() {
		missing = cmp.Or(missing, lacksRank)
	}
	needsAll := r.exact() || len(r.limited()) > 0
	if needsAll {
		missing = cmp.Or(missing, c.absence(r.Rule))
	}
	hidesMarks := damage != "" && (r.from != nil || r.inside != nil)
	switch {
	case r.problems[excess] > 0 && !hidesMarks && missing != "":
		return Outcome{Fails, r.detail("", excess)}
	case r.problems[excess]+r.problems[mismatch] > 0 && missing == "":
		return Outcome{Fails, r.detail("", excess, mismatch)}
	case r.problems != [undecided + 1]int{} || hidesMarks || needsAll && missing != "":
		return Outcome{Unknown, r.detail(missing, undecided, excess, mismatch)}
	case r.isLocal() && lacksRank != "":
		return Outcome{Unknown, lacksRank}
	default:
		return Outcome{Verdict: Holds}
	}
}

func (r *run) detail(missing string, sorts ...problemSort) string {
	var lines []string
	if missing != "" {
		lines = append(lines, missing)
	}
	more := 0
	for _, sort := range sorts {
		lines, more = append(lines, r.findings[sort]...), more+r.problems[sort]-len(r.findings[sort])
	}
	if more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n")
}
