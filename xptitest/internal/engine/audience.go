package engine

// A rule hears the calls of a library that passes messages only if it speaks of them. Nearly any program
// makes such calls, and they would otherwise break what was written for its other streams.

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/trace/messages"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/recording"
)

func isLibrary(streamName string) bool { return traits.OfStream(streamName).CallPrefix != "" }

// narrowed returns r if it speaks of a library, or else a copy that is deaf to those.
func (r *Rule) narrowed() *Rule {
	if r.isDeafToLibraries || slices.ContainsFunc(r.matchers(), (*Matcher).speaksOfLibrary) || slices.ContainsFunc(r.Listen, Toggle.isOfLibrary) {
		return r
	}
	n := *r
	n.isDeafToLibraries = true
	n.From = r.From.narrowed()
	n.To = r.To.narrowed()
	n.Inside = r.Inside.narrowed()
	n.Budgets = slices.Clone(r.Budgets)
	for i, b := range n.Budgets {
		n.Budgets[i].Matcher = b.Matcher.narrowed()
	}
	n.Sequence = narrowedSteps(r.Sequence)
	n.Set = narrowedSteps(r.Set)
	return &n
}

func narrowedSteps(steps []Step) []Step {
	steps = slices.Clone(steps)
	for i, s := range steps {
		steps[i].Matcher = s.Matcher.narrowed()
	}
	return steps
}

func (m *Matcher) narrowed() *Matcher {
	if m == nil {
		return nil
	}
	n := *m
	n.isDeafToLibraries = true
	return &n
}

func (t Toggle) isOfLibrary() bool {
	streamName, _, _ := strings.Cut(strings.ReplaceAll(t.Name, "/", "."), ".")
	return isLibrary(streamName)
}

// speaksOfLibrary reports whether m has a library's stream, a function of it, or a kind or an attribute that no other adapter has.
func (m *Matcher) speaksOfLibrary() bool {
	return slices.ContainsFunc(classes(), func(c recording.Class) bool {
		if !isLibrary(c.Stream) || !m.allows(Stream, c.Stream) {
			return false
		}
		return m.has(Stream) || m.allows(Kind, c.Kind.String()) && (m.hasOnlyLibraryKinds() || m.hasAttrOfMessages() || m.namesCallOf(c.Stream))
	})
}

func (m *Matcher) hasOnlyLibraryKinds() bool {
	return m.has(Kind) && !slices.ContainsFunc(classes(), func(c recording.Class) bool {
		return !isLibrary(c.Stream) && m.allowsClass(c.Stream, c.Type, c.Kind)
	})
}

// namesCallOf takes a misspelt name too, but no pattern that fits every name.
func (m *Matcher) namesCallOf(library string) bool {
	runtime := traits.OfStream(library)
	isOfCall := func(t Test) bool {
		fits := func(name string) bool { return t.passes(metadata.StringValue(name)) }
		return !fits("") && slices.ContainsFunc(runtime.Calls(), fits)
	}
	return m.namesStartWith(runtime.CallPrefix) ||
		slices.ContainsFunc(m.Conditions, func(c Condition) bool { return c.Field == Name && slices.ContainsFunc(c.Tests, isOfCall) })
}

func (m *Matcher) hasAttrOfMessages() bool {
	keys := []metadata.Key{
		messages.KeyPeer, messages.KeyTag, messages.KeyComm, messages.KeyRoot, messages.KeyOperation,
		messages.KeyRequest, messages.KeySequence, messages.KeyReceived, messages.KeyError, traits.KeyCalls,
	}
	return slices.ContainsFunc(m.Conditions, func(c Condition) bool {
		return c.Field == Attr && slices.ContainsFunc(keys, func(key metadata.Key) bool { return key.Name() == c.Attr })
	})
}

// adviceOnLibrary is for a rule that does not hold, and may have been meant for calls that it did not hear.
func (c *panel) adviceOnLibrary(r *Rule) string {
	if !r.isDeafToLibraries {
		return ""
	}
	for _, m := range r.subjects() {
		wide := *m
		wide.isDeafToLibraries = false
		for _, class := range classes() {
			isUnheard := isLibrary(class.Stream) && slices.Contains(c.streams[class.Stream], class.Kind)
			if isUnheard && !m.has(Name) && wide.allowsClass(class.Stream, class.Type, class.Kind) {
				return "if the rule is meant for the stream " + class.Stream + ", name that in a matcher"
			}
		}
	}
	return ""
}
