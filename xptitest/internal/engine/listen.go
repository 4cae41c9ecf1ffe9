package engine

import (
	"slices"
	"sync"

	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
)

const everything = "all"

// classes are those of the fixed streams. Samples and scheduling are not among them.
var classes = sync.OnceValue(func() []recording.Class {
	return slices.DeleteFunc(recording.Classes(), func(c recording.Class) bool { return isOutside(c.Stream) })
})

// toggleLevels returns the names of the toggles that govern events, from the most
// general to the most specific.
func toggleLevels(streamName string, kind stream.Kind) [][]string {
	levels := [][]string{{everything}, {streamName}}
	if i := slices.IndexFunc(classes(), func(c recording.Class) bool { return c.Stream == streamName && c.Kind == kind }); i >= 0 {
		groups := classes()[i].Groups
		levels = append(levels, families(streamName, groups), groups)
	}
	return append(levels, []string{streamName + "/" + kind.String()})
}

// families returns the names of the toggles that stand for several groups, one of these among them.
func families(streamName string, groups []string) (names []string) {
	isAmong := func(member string) bool { return slices.Contains(groups, streamName+"."+member) }
	for family, members := range traits.OfStream(streamName).Families {
		if slices.ContainsFunc(members, isAmong) {
			names = append(names, streamName+"."+family)
		}
	}
	return names
}

// applyToggles applies toggles to a default. The most specific counts, whatever their
// order; of two that are equally so, one that is on.
func applyToggles(toggles []Toggle, streamName string, kind stream.Kind, byDefault bool) bool {
	if len(toggles) == 0 {
		return byDefault
	}
	for _, names := range slices.Backward(toggleLevels(streamName, kind)) {
		var on, off bool
		for _, t := range toggles {
			if slices.Contains(names, t.Name) {
				on, off = on || t.On, off || !t.On
			}
		}
		if on || off {
			return on
		}
	}
	return byDefault
}

// listensTo reports whether the rule takes notice of a kind of event. Unless told
// otherwise it does so on the streams that it is about, and on weft's own only by name.
func (r *Rule) listensTo(streamName string, kind stream.Kind) bool {
	if r.isDeafToLibraries && isLibrary(streamName) {
		return false
	}
	isAbout := slices.ContainsFunc(r.subjects(), func(m *Matcher) bool { return m.isAbout(streamName, kind) })
	toggles := r.Listen
	if streamName == recording.Stream { // a stall must not break an exact sequence
		toggles = slices.DeleteFunc(slices.Clone(toggles), func(t Toggle) bool { return t.Name == everything })
	}
	return applyToggles(toggles, streamName, kind, isAbout)
}

// isAbout takes a kind that an adapter defines to mean that adapter's stream.
func (m *Matcher) isAbout(streamName string, kind stream.Kind) bool {
	switch {
	case m.has(Stream):
		return m.allows(Stream, streamName)
	case m.meansFixedKind():
		return m.allows(Kind, kind.String()) || !isFixed(streamName) && m.mayMeanOwnKind() ||
			slices.ContainsFunc(classes(), func(c recording.Class) bool { return c.Stream == streamName && m.allows(Kind, c.Kind.String()) })
	default:
		return streamName != recording.Stream
	}
}

func (m *Matcher) meansFixedKind() bool {
	return !m.has(Stream) && m.has(Kind) && slices.ContainsFunc(classes(), func(c recording.Class) bool { return m.allows(Kind, c.Kind.String()) })
}

// ignoresAll reports whether the rule ignores every event of a class that m could match.
func (r *Rule) ignoresAll(m *Matcher, c recording.Class) bool {
	return slices.ContainsFunc(r.Ignore, func(ignored *Matcher) bool {
		return ignored.Duration == nil && ignored.Where == nil && ignored.allowsClass(c.Stream, c.Type, c.Kind) &&
			!slices.ContainsFunc(ignored.Conditions, func(extra Condition) bool {
				return extra.Field > Kind && !slices.ContainsFunc(m.Conditions, func(own Condition) bool {
					return own.name() == extra.name() && own.wanted() == extra.wanted()
				})
			})
	})
}
