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

// panel holds the same events against some rules.
type panel struct {
	feed    *feed
	runs    []*run
	streams map[string][]stream.Kind // those that are in the trace
	holes   []hole
	unseen  unseen
	oneRank bool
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

func newPanel() *panel { return &panel{feed: newFeed(), streams: make(map[string][]stream.Kind)} }

func (c *panel) add(rule *Rule, place int) *run {
	r := newRun(c.feed, rule.narrowed(), len(c.runs))
	r.place = place
	c.runs = append(c.runs, r)
	return r
}

func (c *panel) listening(streamName string) {
	c.streams[streamName] = slices.Clip(c.streams[streamName])
}

func (c *panel) switchedOff(streamName string) {
	c.holes = append(c.holes, hole{streamName, "the program switched off " + word(streamName)})
}

func (c *panel) notify(n stream.Notification) {
	f := c.feed
	f.take(n)
	if f.track.Kind == stream.SystemTrack {
		c.unseen.note(&f.event)
	}
	if f.listened == nil {
		c.meet(f.point)
	}
	for _, r := range c.runs {
		r.hear(f)
	}
}

// meet takes the first event of a point.
func (c *panel) meet(p *point) {
	p.listened = make([]bool, len(c.runs))
	for i, r := range c.runs {
		if p.class.Role.IsFromOutside() {
			p.listened[i] = r.listensToSamples(p.stream, p.kind)
		} else {
			p.listened[i] = r.listensTo(p.stream, p.kind)
		}
	}
	if !slices.Contains(c.streams[p.stream], p.kind) {
		c.streams[p.stream] = append(c.streams[p.stream], p.kind)
	}
	switch {
	case p.class.Role == traits.Paused:
		c.holes = append(c.holes, hole{p.stream, "the program paused the recording of " + p.stream})
	case p.kind == recording.SwitchOff:
		c.switchedOff(p.place.Name)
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

func (c *panel) finish(summary recording.Summary) ([]Outcome, error) {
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
	if err := validate(rules, withSamples(others, rules)); err != nil {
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
func (c *panel) outcomeOfUnheard(r *Rule) Outcome {
	job := &c.feed.job
	mayBeElsewhere := job.lacks(r) != "" || job.size == 0 && len(job.firsts) > 0
	if c.oneRank && mayBeElsewhere {
		return Outcome{Verdict: Elsewhere}
	}
	return Outcome{Unknown, "the trace has no process whose rank is " + r.Ranks.wanted()}
}

// outcome allows for what is missing from the trace. That may hide an event, and
// so can excuse one that did not come, and casts doubt on any absence. In a scope
// it may also hide a mark, and then nothing is sure.
func (c *panel) outcome(r *run, summary *recording.Summary) Outcome {
	damage := damageOf(summary)
	missing := cmp.Or(damage, c.omission(r.Rule, summary))
	var lacksRank string
	if !c.oneRank && r.needsEveryRank() {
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
