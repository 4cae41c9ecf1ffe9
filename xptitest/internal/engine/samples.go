package engine

// Samples and scheduling come with any recording, in numbers that differ from run to run. A rule hears them only if
// it names them. The other rules have a panel that is never notified of them, and so knows of no process or
// thread that has nothing else.
//
// A program may have a stream of its own called sample or sched. The name is then the program's. That is known
// only at the end, so a rule that gives no more than the name sits on both panels.

import (
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/internal/trace/samples"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
)

// Checker is a subscriber that holds a replay against rules.
type Checker struct {
	// OneRank says that the trace is one rank's, and that the other ranks are checked elsewhere.
	OneRank bool
	// Unheard, after Finish, counts the notifications of samples and scheduling, if no rule is about those.
	Unheard uint64

	plain, sampling *panel
	seats           []seat // of each rule
}

// seat has a rule's run on each panel, or nil.
type seat struct{ plain, sampling *run }

// NewChecker returns a checker of rules that Validate has accepted.
func NewChecker(rules []*Rule) *Checker {
	c := &Checker{plain: newPanel(), sampling: newPanel()}
	for i, rule := range rules {
		var s seat
		switch {
		case !rule.namesSamples():
			s.plain = c.plain.add(rule, i)
		case rule.namesKindOfSamples():
			s.sampling = c.sampling.add(rule, i)
		default:
			s.plain = c.plain.addTentatively(rule, i)
			s.sampling = c.sampling.addTentatively(rule, i)
		}
		c.seats = append(c.seats, s)
	}
	return c
}

// addTentatively is for a run that may not count, and so holds back its calls of [Budget.Each].
func (c *panel) addTentatively(rule *Rule, place int) (r *run) {
	held := *rule
	held.Budgets = slices.Clone(rule.Budgets)
	for i, budget := range rule.Budgets {
		if budget.Each == nil {
			continue
		}
		held.Budgets[i].Each = func(n stream.Notification) {
			kept := n.Clone()
			r.heldCalls = append(r.heldCalls, func() { budget.Each(kept) })
		}
	}
	return c.add(&held, place)
}

// Listening says that a stream was heard, though the trace may show nothing of it.
func (c *Checker) Listening(streamName string) {
	c.plain.listening(streamName)
	c.sampling.listening(streamName)
}

// SwitchedOff says that the program had a stream, or a part of it, switched off.
func (c *Checker) SwitchedOff(streamName string) {
	c.plain.switchedOff(streamName)
	c.sampling.switchedOff(streamName)
}

// Notify takes the next event.
func (c *Checker) Notify(n stream.Notification) {
	isFromOutside := n.Track().Kind == stream.SystemTrack
	if !isFromOutside && len(c.plain.runs) > 0 {
		c.plain.notify(n)
	}
	if len(c.sampling.runs) > 0 {
		c.sampling.notify(n)
	}
	if isFromOutside {
		c.Unheard++
	}
}

// Finish returns the outcome of each rule, or the first mistake in them that the trace shows.
func (c *Checker) Finish(summary recording.Summary) ([]Outcome, error) {
	var kept []*run
	for _, s := range c.seats {
		kept = append(kept, c.choose(s))
	}
	ofEvents := summary
	if len(c.plain.namesakes()) == 0 {
		ofEvents.Only, ofEvents.Exclude = traits.FiltersOfEvents(summary.Only, summary.Exclude)
	}
	summaries := map[*panel]recording.Summary{c.plain: ofEvents, c.sampling: summary}
	inOrder := make([]Outcome, len(kept))
	for _, p := range []*panel{c.plain, c.sampling} {
		p.oneRank = c.OneRank
		p.runs = slices.DeleteFunc(p.runs, func(r *run) bool { return kept[r.place] != r })
		outcomes, err := p.finish(summaries[p])
		if err != nil {
			return nil, err
		}
		for i, r := range p.runs {
			inOrder[r.place] = outcomes[i]
			for _, call := range r.heldCalls {
				call()
			}
		}
	}
	if len(c.sampling.runs) > 0 {
		c.Unheard = 0
	}
	return inOrder, nil
}

// choose returns the run whose outcome counts.
func (c *Checker) choose(s seat) *run {
	isOfProgram := s.plain != nil && slices.ContainsFunc(c.plain.namesakes(), s.plain.mentions)
	if s.sampling == nil || isOfProgram {
		return s.plain
	}
	return s.sampling
}

// namesakes returns the streams that the panel has heard whose names are those of samples or scheduling.
func (c *panel) namesakes() []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(c.streams)), func(name string) bool { return !isOutside(name) })
}

// mentions reports whether a matcher or a toggle has the name of a stream.
func (r *Rule) mentions(streamName string) bool {
	return slices.ContainsFunc(r.matchers(), func(m *Matcher) bool { return m.spells(Stream, streamName) }) ||
		slices.ContainsFunc(r.Listen, func(t Toggle) bool { return t.stream() == streamName })
}

func (r *Rule) namesKindOfSamples() bool {
	for streamName, kinds := range traits.FromOutside() {
		for _, kind := range kinds {
			isSpelt := func(m *Matcher) bool { return m.spells(Kind, kind.String()) && m.namesSamples() }
			isToggled := func(t Toggle) bool { return t.Name == streamName+"/"+kind.String() }
			if slices.ContainsFunc(r.matchers(), isSpelt) || slices.ContainsFunc(r.Listen, isToggled) {
				return true
			}
		}
	}
	return false
}

func isOutside(streamName string) bool { return traits.FromOutside()[streamName] != nil }

func (r *Rule) namesSamples() bool {
	return slices.ContainsFunc(r.matchers(), (*Matcher).namesSamples) || slices.ContainsFunc(r.Listen, Toggle.namesSamples)
}

func (t Toggle) namesSamples() bool { return isOutside(t.stream()) }

func (t Toggle) stream() string {
	name, _, _ := strings.Cut(t.Name, "/")
	return name
}

func (m *Matcher) namesSamples() bool { return len(m.outsideStreams()) > 0 }

// outsideStreams returns those of samples and scheduling that m names, outright or by a kind. A pattern names none.
func (m *Matcher) outsideStreams() (named []string) {
	for streamName, kinds := range traits.FromOutside() {
		namesKind := slices.ContainsFunc(kinds, func(kind stream.Kind) bool { return m.spells(Kind, kind.String()) })
		if m.spells(Stream, streamName) || namesKind && !m.has(Stream) {
			named = append(named, streamName)
		}
	}
	slices.Sort(named)
	return named
}

func (m *Matcher) spells(field Field, name string) bool {
	isName := func(t Test) bool {
		text, isLiteral := t.literal()
		return isLiteral && text == name
	}
	return slices.ContainsFunc(m.Conditions, func(c Condition) bool { return c.Field == field && slices.ContainsFunc(c.Tests, isName) })
}

// listensToSamples is [Rule.listensTo] for an event from outside. Neither "all" nor a matcher of any stream includes that.
func (r *Rule) listensToSamples(streamName string, kind stream.Kind) bool {
	toggles := slices.DeleteFunc(slices.Clone(r.Listen), func(t Toggle) bool { return t.Name == everything && t.On })
	return applyToggles(toggles, streamName, kind, r.namesStream(streamName))
}

// withSamples adds their vocabulary to that of the streams which are not fixed, if a rule names them.
func withSamples(others map[string][]stream.Kind, rules []*Rule) map[string][]stream.Kind {
	if slices.ContainsFunc(rules, (*Rule).namesSamples) {
		for streamName, kinds := range traits.FromOutside() {
			others[streamName] = slices.Concat(others[streamName], kinds)
		}
	}
	return others
}

// namesOfSamples returns those that a misspelt stream or kind in m may have been meant for.
func namesOfSamples(m *Matcher, field Field) (names []string) {
	for streamName, kinds := range traits.FromOutside() {
		switch {
		case field == Stream:
			names = append(names, streamName)
		case field == Kind && !m.has(Stream):
			for _, kind := range kinds {
				names = append(names, kind.String())
			}
		}
	}
	return names
}

// keysMeantBy leaves out those of samples unless m names them. So a program's own "cpu" is no misspelling of "cpus".
func keysMeantBy(m *Matcher, keys []string) []string {
	if m.namesSamples() {
		return keys
	}
	return slices.DeleteFunc(slices.Clone(keys), samples.IsOwnKey)
}

// unseen is what the system did not tell of some thread.
type unseen struct{ lostSamples, samples, switches bool }

// note takes each event from outside.
func (u *unseen) note(e *event) {
	switch e.class.Role {
	case traits.MissedSamples:
		u.lostSamples = true
	case traits.ThreadUsage:
		usage := samples.ReadUsage(e.attrs)
		u.samples = u.samples || !usage.HasSamples
		u.switches = u.switches || !usage.HasSwitches
	}
}

// omissionOfSamples is [panel.omission] for the events from outside.
func (c *panel) omissionOfSamples(r *Rule) string {
	u := c.unseen
	hasAny := slices.ContainsFunc(slices.Collect(maps.Keys(c.streams)), isOutside)
	needsSamples := r.dependsOnRole(traits.Sample) || r.dependsOnRole(traits.FaultSample)
	switch {
	case !hasAny && slices.ContainsFunc(r.matchers(), (*Matcher).namesSamples):
		return "the recording has neither samples nor scheduling"
	case needsSamples && u.lostSamples:
		return "the recording missed some samples"
	case needsSamples && u.samples:
		return "some threads were not sampled"
	case u.switches && r.dependsOnRole(traits.OffCPU):
		return "for some threads, the recording has only totals of the time off the CPU"
	default:
		return ""
	}
}

// dependsOnRole is [Rule.dependsOn] for the events from outside.
func (r *Rule) dependsOnRole(role traits.Role) bool {
	for streamName, kinds := range traits.FromOutside() {
		for _, kind := range kinds {
			mayMatch := func(m *Matcher) bool {
				return slices.Contains(m.outsideStreams(), streamName) && m.allows(Kind, kind.String())
			}
			matters := slices.ContainsFunc(r.matchers(), mayMatch) || r.exact() && r.listensToSamples(streamName, kind)
			if matters && traits.OfStream(streamName).Kinds[kind].InstantRole == role {
				return true
			}
		}
	}
	return false
}

// namesStream reports whether the rule is about one of samples or scheduling.
func (r *Rule) namesStream(streamName string) bool {
	return slices.ContainsFunc(r.subjects(), func(m *Matcher) bool { return slices.Contains(m.outsideStreams(), streamName) })
}

// absenceOfSamples is [panel.absence] for a matcher that names only their kinds.
func (c *panel) absenceOfSamples(m *Matcher) string {
	named := m.outsideStreams()
	isPresent := func(streamName string) bool { return c.streams[streamName] != nil }
	if len(named) == 0 || slices.ContainsFunc(named, isPresent) {
		return ""
	}
	return "the trace has nothing of the stream " + word(named[0])
}
