package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
)

// AllTypes returns those that are defined in this process. Replaying a trace defines its own.
func AllTypes() (all []stream.Type) {
	const predefined = 128
	for t := range stream.Type(math.MaxUint16) {
		if (t < predefined || t.Vendor() != nil) && t.String() != strconv.Itoa(int(t)) {
			all = append(all, t)
		}
	}
	return all
}

// Nearest returns the valid name that is most like a wrong one.
func Nearest(wrong string, valid []string) string {
	wrong = strings.ToLower(wrong[:min(len(wrong), 100)])
	distance := func(name string) int { return levenshtein.ComputeDistance(wrong, strings.ToLower(name)) }
	return slices.MinFunc(valid, func(a, b string) int { return cmp.Or(cmp.Compare(distance(a), distance(b)), cmp.Compare(a, b)) })
}

// Misspelt returns the error for a name that is none of the valid ones.
func Misspelt(what, wrong string, valid []string) error {
	return fmt.Errorf("there is no %s %s; did you mean %s?", what, word(wrong), word(Nearest(wrong, valid)))
}

// vocabulary is the names that a rule may use. The streams of weft's adapters have
// a fixed one. Of any other stream, a trace shows only what occurred.
type vocabulary struct {
	others map[string][]stream.Kind // those other streams; nil until a trace has been read
	types  []string
	keys   []string
}

func newVocabulary(others map[string][]stream.Kind) *vocabulary {
	v := &vocabulary{others: others}
	for _, t := range AllTypes() {
		v.types = append(v.types, t.String())
	}
	for _, key := range metadata.Keys() {
		v.keys = append(v.keys, key.Name())
	}
	return v
}

func isFixed(streamName string) bool {
	return slices.ContainsFunc(classes(), func(c recording.Class) bool { return c.Stream == streamName })
}

func (v *vocabulary) streams() []string {
	names := slices.Collect(maps.Keys(v.others))
	for _, c := range classes() {
		names = append(names, c.Stream)
	}
	return names
}

// mayBeOnOthers reports whether m may be meant for a stream whose vocabulary is not fixed.
func (v *vocabulary) mayBeOnOthers(m *Matcher) bool {
	if v.others != nil {
		return slices.ContainsFunc(slices.Collect(maps.Keys(v.others)), func(name string) bool { return m.allows(Stream, name) })
	}
	return !slices.ContainsFunc(m.Conditions, func(c Condition) bool {
		return c.Field == Stream && !slices.ContainsFunc(c.Tests, func(t Test) bool { text, _ := t.literal(); return !isFixed(text) })
	})
}

func (v *vocabulary) checkRule(r *Rule) error {
	for _, m := range r.matchers() {
		if err := v.checkMatcher(m); err != nil {
			return err
		}
	}
	if err := v.checkToggles(r.Listen); err != nil {
		return err
	}
	for _, m := range r.subjects() {
		if len(r.Listen)+len(r.Ignore) > 0 && !v.mayHear(r, m) {
			return located(m.Source, fmt.Errorf("the rule does not subscribe to anything that could match %v", m))
		}
	}
	return nil
}

// mayHear reports whether r listens to anything that m could match.
func (v *vocabulary) mayHear(r *Rule, m *Matcher) bool {
	for name, kinds := range v.others {
		kinds = slices.DeleteFunc(slices.Clone(kinds), func(kind stream.Kind) bool { return !m.allows(Kind, kind.String()) })
		if len(kinds) == 0 { // m is about one that did not occur
			kinds = []stream.Kind{stream.KindUnknown}
		}
		if m.allows(Stream, name) && slices.ContainsFunc(kinds, func(kind stream.Kind) bool { return r.listensTo(name, kind) }) {
			return true
		}
	}
	return v.others == nil && v.mayBeOnOthers(m) || slices.ContainsFunc(classes(), func(c recording.Class) bool {
		return m.allowsClass(c.Stream, c.Type, c.Kind) && r.listensTo(c.Stream, c.Kind) && !r.ignoresAll(m, c)
	})
}

func (v *vocabulary) checkMatcher(m *Matcher) error {
	open := v.mayBeOnOthers(m)
	if open && v.others == nil { // only the trace can tell
		return nil
	}
	for _, c := range slices.SortedStableFunc(slices.Values(m.Conditions), func(a, b Condition) int { return cmp.Compare(a.Field, b.Field) }) {
		if err := v.checkCondition(m, &c, open); err != nil {
			return located(cmp.Or(c.Source, m.Source), err)
		}
	}
	if err := checkCalls(m); err != nil && !open {
		return err
	}
	if m.Duration != nil && m.Duration.Min > m.Duration.Max {
		return located(m.Source, errors.New("the least duration is more than the most"))
	}
	if open || m.IsMark || slices.ContainsFunc(classes(), func(c recording.Class) bool { return m.allowsClass(c.Stream, c.Type, c.Kind) }) {
		return nil
	}
	var types []string
	for _, c := range classes() {
		if m.allows(Stream, c.Stream) && m.allows(Kind, c.Kind.String()) {
			types = append(types, c.Type.String())
		}
	}
	slices.Sort(types)
	return located(m.Source, fmt.Errorf("nothing can match %v; such events have the types %s", m, strings.Join(slices.Compact(types), ", ")))
}

// checkCondition is strict with the names of a fixed vocabulary. On another stream,
// a kind or a key that never occurred is wrong only if it is nearly one that did,
// and a pattern is never wrong.
func (v *vocabulary) checkCondition(m *Matcher, c *Condition, open bool) error {
	if len(c.Tests) == 0 {
		return fmt.Errorf("no value is allowed for %s", c.name())
	}
	var valid []string
	switch c.Field {
	case Stream:
		valid = v.streams()
	case Type:
		valid = v.types
	case Kind:
		valid = v.kinds(m)
	case Attr:
		meant := keysMeantBy(m, v.keys)
		if !slices.Contains(v.keys, c.Attr) && (!open || isNearly(c.Attr, meant)) {
			return Misspelt("attribute", c.Attr, meant)
		}
		return nil
	default:
		return nil
	}
	for _, test := range c.Tests {
		text, literal := test.literal()
		known := slices.ContainsFunc(valid, func(name string) bool { return test.passes(metadata.StringValue(name)) })
		if ofSamples := namesOfSamples(m, c.Field); !known && literal && len(ofSamples) > 0 && isNearly(text, ofSamples) {
			return Misspelt(c.name(), text, slices.Concat(valid, ofSamples))
		}
		if !known && (c.Field == Stream || !open || literal && (c.Field == Type || isNearly(text, valid))) {
			if c.Field == Stream && !isNearly(text, valid) {
				return fmt.Errorf("the trace has nothing of the stream %s, and weft has no adapter for it; the nearest is %s", word(text), word(Nearest(text, valid)))
			}
			return Misspelt(c.name(), text, valid)
		}
	}
	return nil
}

func (v *vocabulary) kinds(m *Matcher) (names []string) {
	for _, c := range classes() {
		if m.allows(Stream, c.Stream) {
			names = append(names, c.Kind.String())
		}
	}
	for name, kinds := range v.others {
		if m.allows(Stream, name) {
			for _, kind := range append(kinds, stream.KindAlgorithm) {
				names = append(names, kind.String())
			}
		}
	}
	return names
}

// isNearly reports whether a slip of the finger could have made a name of a valid one.
func isNearly(name string, valid []string) bool {
	slips := 1
	if len(name) > 4 {
		slips = 2
	}
	return len(name) < 100 && levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(Nearest(name, valid))) <= slips
}

func (v *vocabulary) checkToggles(toggles []Toggle) error {
	var valid []string
	for _, c := range classes() {
		valid = append(valid, slices.Concat(toggleLevels(c.Stream, c.Kind)...)...)
	}
	for name, kinds := range v.others {
		for _, kind := range append(kinds, stream.KindAlgorithm) {
			valid = append(valid, slices.Concat(toggleLevels(name, kind)...)...)
		}
	}
	for _, t := range toggles {
		streamName, kind, _ := strings.Cut(t.Name, "/")
		_, isOther := v.others[streamName]
		prefix, _, _ := strings.Cut(streamName, ".")
		if !slices.Contains(valid, t.Name) && (v.others != nil || isFixed(prefix)) && (!isOther || kind == "" || isNearly(t.Name, valid)) {
			return located(t.Source, Misspelt("stream, group or kind", t.Name, valid))
		}
	}
	return nil
}
