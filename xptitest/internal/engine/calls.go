package engine

// Calls of a library that passes messages. The instants inside a call have its name, so a matcher
// takes them only if it names a kind or a type. Otherwise their attributes count as the call's.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/trace/messages"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/recording"
)

func (m *Matcher) takesInstants() bool { return m.has(Kind) || m.has(Type) }

// namesInstants reports whether m is about the instants inside calls.
func (m *Matcher) namesInstants() bool {
	return m.takesInstants() && slices.ContainsFunc(classes(), func(c recording.Class) bool {
		return traits.OfStream(c.Stream).Kinds[c.Kind].InstantRole.IsMessaging() && m.allowsClass(c.Stream, c.Type, c.Kind)
	})
}

// library returns the stream of such a library if m is written for it, or else "".
func (m *Matcher) library() string {
	for _, c := range classes() {
		prefix := traits.OfStream(c.Stream).CallPrefix
		if prefix != "" && m.allowsClass(c.Stream, c.Type, c.Kind) && (m.has(Stream) || m.has(Kind) || m.namesStartWith(prefix)) {
			return c.Stream
		}
	}
	return ""
}

// mayMeanOwnKind reports whether the only fixed kinds that m allows are a library's. Those are everyday
// words, such as "request", which a program's own stream may have too.
func (m *Matcher) mayMeanOwnKind() bool {
	return !slices.ContainsFunc(classes(), func(c recording.Class) bool {
		return m.allows(Kind, c.Kind.String()) && traits.OfStream(c.Stream).CallPrefix == ""
	})
}

func (m *Matcher) namesStartWith(prefix string) bool {
	return slices.ContainsFunc(m.Conditions, func(c Condition) bool {
		return c.Field == Name && slices.ContainsFunc(c.Tests, func(t Test) bool { return strings.HasPrefix(t.pattern, prefix) })
	})
}

func (r *Rule) isAboutLibrary() bool {
	return slices.ContainsFunc(r.subjects(), func(m *Matcher) bool { return m.library() != "" })
}

// isOfEnvelope reports whether c is about a peer or a tag, which many sorts of call never have.
func (c *Condition) isOfEnvelope() bool {
	return c.Field == Attr && (c.Attr == messages.KeyPeer.Name() || c.Attr == messages.KeyTag.Name())
}

// checkWildcards refuses what a program would write for one, which no event has.
func checkWildcards(m *Matcher) error {
	anyRank := metadata.IntValue(0)
	for _, c := range m.Conditions {
		isWrong := func(t Test) bool { return !t.couldPass(anyRank) || isNumber(t.high) && compare(t.high, anyRank) < 0 }
		if c.isOfEnvelope() && slices.ContainsFunc(c.Tests, isWrong) {
			return located(c.Source, fmt.Errorf("%s takes a number from 0, or null for a wildcard, not %s", c.name(), c.wanted()))
		}
	}
	return nil
}

// checkFunctions returns an error if m has a name which is written for a library, and which that never records.
func checkFunctions(m *Matcher, library string) error {
	runtime := traits.OfStream(library)
	for _, c := range m.Conditions {
		for _, t := range c.Tests {
			isMeant := c.Field == Name && (m.has(Stream) || strings.HasPrefix(t.pattern, runtime.CallPrefix))
			if isMeant && !slices.ContainsFunc(runtime.Calls(), func(name string) bool { return t.passes(metadata.StringValue(name)) }) {
				return fmt.Errorf("weft records no function %s; the nearest is %s", word(t.pattern), Nearest(t.pattern, runtime.Calls()))
			}
		}
	}
	return nil
}

// checkCalls is for a matcher of fixed streams. A name is sure to be wrong only if all of those are the library's.
func checkCalls(m *Matcher) error {
	library := m.library()
	if library == "" {
		return nil
	}
	if slices.ContainsFunc(classes(), func(c recording.Class) bool { return c.Stream != library && m.allowsClass(c.Stream, c.Type, c.Kind) }) {
		return checkWildcards(m)
	}
	return cmp.Or(checkWildcards(m), located(m.Source, checkFunctions(m, library)))
}

// doubtOfName says why it means nothing that m matched no event, if its name is neither a function's nor any in the trace.
func (c *panel) doubtOfName(m *matcher) string {
	if m.witness.placed {
		return ""
	}
	library := m.library()
	if library == "" {
		return c.doubtOfCase(m.Matcher)
	}
	switch err := checkFunctions(m.Matcher, library); {
	case err != nil && c.streams[library] != nil:
		return err.Error()
	case err == nil && c.streams[library] == nil && !m.has(Kind) && !m.has(Stream):
		return "the trace has nothing of the stream " + word(library)
	default:
		return ""
	}
}

// doubtOfCase is for a name that is a function's but for its case, as Fortran allows.
func (c *panel) doubtOfCase(m *Matcher) string {
	for streamName := range c.streams {
		if !isLibrary(streamName) || m.has(Stream) || m.has(Kind) {
			continue
		}
		for _, function := range traits.OfStream(streamName).Calls() {
			isMeant := func(t Test) bool { return strings.EqualFold(t.pattern, function) }
			if slices.ContainsFunc(m.Conditions, func(c Condition) bool { return c.Field == Name && slices.ContainsFunc(c.Tests, isMeant) }) {
				return "weft spells that function " + function
			}
		}
	}
	return ""
}

// callAround returns the call that the current instant is inside, and the matchers that its end may fit.
func (f *feed) callAround() (*span, []*matcher) {
	track := f.tracker.Find(f.track)
	if track == nil || track.Last == nil || track.Last.ID != f.parent {
		return nil, nil
	}
	call := &track.Last.Data
	return call, f.pointOf(call.begin.End()).fitting
}

// standsForCall reports whether the current event is an instant whose attributes m would take as its call's.
func (f *feed) standsForCall(m *matcher) bool {
	if role := f.class.Role; !role.IsMessaging() || role == traits.Communicator || !m.has(Attr) {
		return false
	}
	_, fitting := f.callAround()
	return slices.Contains(fitting, m)
}

// lendAttrs takes an instant inside a call, and notes the matchers of that call whose attributes it has.
func (f *feed) lendAttrs() {
	call, fitting := f.callAround()
	for _, m := range fitting {
		m.witness.see(m.Matcher, &f.event)
		if m.has(Attr) && m.fitsAttrs(&f.event) && !slices.Contains(call.lent, m) {
			call.lent = append(call.lent, m)
		}
	}
}

// hasLent reports whether the current event ends a call in which an instant had the attributes of m.
func (f *feed) hasLent(m *matcher) bool { return f.endsSpan() && slices.Contains(f.span.lent, m) }

// mayLearnAttrs reports whether the current event begins a call that may yet get the attributes of m.
func (f *feed) mayLearnAttrs(m *matcher) bool {
	isUndecided := f.isBegin && f.isCall && m.fitAt != f.number
	return isUndecided && !m.typed && len(m.Where) == 0 && slices.Contains(f.fitting, m) && m.fitsOccurrence(&f.event)
}

// morePolls returns how many calls there were after the first, if the current event ends a run of polls that m took at its begin.
func (f *feed) morePolls(m *matcher) uint64 {
	if m.Duration != nil || !f.beginFitted(m) {
		return 0
	}
	return max(f.attrs.Get(traits.KeyCalls).Unsigned(), 1) - 1
}
