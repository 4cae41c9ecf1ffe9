package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/metadata"
)

// witness notes whether the events that a matcher is about could meet it at all. One
// that asks for a file where there is no debug information, or for an attribute of
// another kind, matches nothing, and so would pass for an absence.
type witness struct {
	placed, unplaced bool   // points that fit but for their place do, or do not, have the fields in question
	seen             bool   // an event of a fixed stream fitted its point
	ofLibrary        bool   // and was of a library that passes messages
	comparable       []bool // by condition: such an event had a value that the tests could take
}

// meet takes the first event of a point.
func (w *witness) meet(m *Matcher, e *event) {
	if !m.allowsClass(e.stream, e.typ, e.kind) || !m.allows(Name, e.place.Name) {
		return
	}
	isLacking := func(c Condition) bool {
		if c.Field < File || c.Field > Offset { // e has only what its point has, and no process
			return false
		}
		value := e.field(&c).String()
		return (value == "" || value == "0") && !m.meets(&c, e)
	}
	if slices.ContainsFunc(m.Conditions, isLacking) {
		w.unplaced = true
	} else {
		w.placed = true
	}
}

// see takes an event that fits the matcher's point.
func (w *witness) see(m *Matcher, e *event) {
	ofLibrary := e.class.Runtime.CallPrefix != ""
	if !e.fixed || e.class.Declared.AttrsVary && !ofLibrary {
		return
	}
	w.ofLibrary = w.ofLibrary || ofLibrary
	if !w.seen {
		w.seen, w.comparable = true, make([]bool, len(m.Conditions))
	}
	for i := range m.Conditions {
		if c := &m.Conditions[i]; c.Field == Attr && !w.comparable[i] {
			v := e.field(c)
			mayVary := ofLibrary && !c.isOfEnvelope()
			w.comparable[i] = mayVary || slices.ContainsFunc(c.Tests, func(t Test) bool { return t.couldPass(v) })
		}
	}
}

// couldPass reports whether t asks for the sort of value that v is. A flag may be absent when it is false.
func (t *Test) couldPass(v metadata.Value) bool {
	text, literal := t.literal()
	switch isFlag := text == "true" || text == "false"; {
	case t.passes(v) || !t.takesText && !t.isNumeric() || text == "true" && v.Kind() == metadata.KindNone:
		return true
	case v.Kind() == metadata.KindBool:
		return isFlag
	case isNumber(v):
		return t.isNumeric() || !literal || strings.Trim(text, "-.0123456789") == ""
	default:
		return v.Kind() != metadata.KindNone
	}
}

// doubt says why it means nothing that m matched no event, if it does not.
func (w *witness) doubt(m *Matcher) string {
	if w.unplaced && !w.placed {
		return fmt.Sprintf("no event of the sort of %v has such a location: a file needs -g, and a module is given only without one", m)
	}
	namesSort := m.has(Kind) || w.ofLibrary && m.has(Name)
	for i, c := range m.Conditions {
		if w.seen && c.Field == Attr && !w.comparable[i] && namesSort {
			return fmt.Sprintf("no event of the sort of %v has %s, with a value of that type", m, c.name())
		}
	}
	return ""
}
