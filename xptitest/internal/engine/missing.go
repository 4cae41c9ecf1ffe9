package engine

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
)

// These say why a trace may lack events that a rule depends on, or return "".

func damageOf(summary *recording.Summary) string {
	switch {
	case !summary.Complete:
		return "the trace is truncated or damaged"
	case summary.Unfinished:
		return "the recording ended before the program did"
	case summary.Skipped > 0:
		return "the trace holds only the end of the run"
	case summary.Exit != nil && summary.Exit.Status > 128: // a signal, perhaps by way of a shell
		return "the command ended early, with " + strconv.Quote(summary.Exit.String())
	case summary.Lost > 0:
		return fmt.Sprintf("the trace lost %d events", summary.Lost)
	default:
		return ""
	}
}

// dependsOn reports whether events of a class could change what comes of the rule.
func (r *Rule) dependsOn(c recording.Class) bool {
	return r.listensTo(c.Stream, c.Kind) && r.exact() ||
		slices.ContainsFunc(r.matchers(), func(m *Matcher) bool { return m.allowsClass(c.Stream, c.Type, c.Kind) })
}

// omission says why events that the rule depends on were left out, if they were.
func (c *panel) omission(r *Rule, summary *recording.Summary) string {
	for _, class := range classes() {
		if summary.Omits(class) && r.dependsOn(class) {
			return fmt.Sprintf("the recording left out %s/%v", class.Stream, class.Kind)
		}
	}
	mayBeOn := func(name string) bool {
		if isOutside(name) {
			return r.namesStream(name) || r.exact() && r.listensToSamples(name, stream.KindUnknown)
		}
		return slices.ContainsFunc(r.subjects(), func(m *Matcher) bool { return name == "*" || m.allows(Stream, name) && !m.meansFixedKind() }) ||
			r.exact() && r.listensTo(name, stream.KindUnknown)
	}
	for _, name := range summary.Exclude {
		if prefix, _, _ := strings.Cut(name, "."); !isFixed(prefix) && mayBeOn(name) {
			return "the recording left out " + word(name)
		}
	}
	if len(summary.Only) > 0 && slices.ContainsFunc(r.subjects(), func(m *Matcher) bool { return !m.meansFixedKind() && !namesOnly(m, summary.Only) }) {
		return "the recording has only " + word(strings.Join(summary.Only, "+"))
	}
	if why := c.omissionOfSamples(r); why != "" {
		return why
	}
	for _, h := range c.holes {
		if mayBeOn(h.stream) || slices.ContainsFunc(classes(), func(c recording.Class) bool { return c.Stream == h.stream && r.dependsOn(c) }) {
			return h.why
		}
	}
	return ""
}

// namesOnly reports whether each stream that m can match is fixed, or among the given.
func namesOnly(m *Matcher, streams []string) bool {
	return slices.ContainsFunc(m.Conditions, func(c Condition) bool {
		return c.Field == Stream && !slices.ContainsFunc(c.Tests, func(t Test) bool {
			name, literal := t.literal()
			return !literal || !isFixed(name) && !slices.Contains(streams, name)
		})
	})
}

// absence says which stream that the rule is about the trace lacks altogether, if any.
// Only weft's own is silent when all is well.
func (c *panel) absence(r *Rule) string {
	for _, m := range r.subjects() {
		for _, condition := range m.Conditions {
			for _, test := range condition.Tests {
				name, literal := test.literal()
				if _, present := c.streams[name]; condition.Field == Stream && literal && !present && name != recording.Stream {
					return "the trace has nothing of the stream " + word(name)
				}
			}
		}
		if why := c.absenceOfSamples(m); why != "" {
			return why
		}
		couldOccur := func(name string) bool {
			return m.allows(Stream, name) && !isFixed(name) && name != recording.Stream ||
				slices.ContainsFunc(classes(), func(c recording.Class) bool { return c.Stream == name && m.allowsClass(name, c.Type, c.Kind) })
		}
		isOwn := (m.has(Stream) || m.has(Kind)) && couldOccur(recording.Stream) && len(c.streams) > 0
		if !isOwn && !slices.ContainsFunc(slices.Collect(maps.Keys(c.streams)), couldOccur) {
			return fmt.Sprintf("the trace has no stream that could give %v", m)
		}
	}
	return ""
}
