package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// Matcher selects events. Without a condition on the type it takes a span once:
// at its begin if that fits, or else at its end. An end has its begin's attributes too.
type Matcher struct {
	Conditions []Condition
	Duration   *Bounds // of a span, which then matches when it ends
	IsMark     bool    // only what a program marked: no other signal of a runtime
	Where      []func(n stream.Notification) error
	Source     string

	isDeafToLibraries bool // as its rule is
}

// Condition is met if a field passes any of the tests.
type Condition struct {
	Field  Field
	Attr   string // its name, if the field is Attr
	Tests  []Test
	Source string
}

// Field is one of those that `weft dump --json` prints.
type Field int

// The fields. Those up to Offset are the same for all events of a point.
const (
	Stream Field = iota
	Type
	Kind
	Name
	File
	Line
	Module
	Offset
	Time
	PID
	Rank
	Host
	Track
	ID
	Parent
	Inferred
	Truncated
	Attr
)

// FieldNames are those of the fields before Attr.
var FieldNames = []string{
	"stream", "type", "kind", "name", "file", "line", "module", "offset",
	"time_ns", "pid", "rank", "host", "track", "id", "parent", "inferred", "truncated",
}

// Is returns the condition that a field matches one of the patterns.
func Is(field Field, patterns ...string) Condition {
	c := Condition{Field: field}
	for _, pattern := range patterns {
		c.Tests = append(c.Tests, Pattern(pattern))
	}
	return c
}

// Mark returns the matcher of the marks that have a name.
func Mark(name string) *Matcher {
	return &Matcher{IsMark: true, Conditions: []Condition{Is(Type, stream.Signal.String()), Is(Name, name)}}
}

// Control returns the matcher of the marks that have a number. Package recording registers the
// runtime that has those.
func Control(command int64) *Matcher {
	streamName, marks := traits.OfNumberedMarks()
	return &Matcher{Conditions: []Condition{
		Is(Stream, streamName), Is(Kind, marks.Kind.String()),
		{Field: Attr, Attr: marks.Key.Name(), Tests: []Test{Equal(metadata.IntValue(command))}},
	}}
}

// Region returns the matcher of the regions that have a name.
func Region(name string) *Matcher {
	return &Matcher{Conditions: []Condition{Is(Type, stream.RegionBegin.String()), Is(Name, name)}}
}

func (c *Condition) name() string {
	if c.Field == Attr {
		return "attrs." + word(c.Attr)
	}
	return FieldNames[c.Field]
}

func (c *Condition) wanted() string {
	texts := make([]string, len(c.Tests))
	for i, test := range c.Tests {
		texts[i] = test.String()
	}
	return strings.Join(texts, " or ")
}

func (c *Condition) passes(v metadata.Value) bool {
	for i := range c.Tests {
		if c.Tests[i].passes(v) {
			return true
		}
	}
	return false
}

func (m *Matcher) has(field Field) bool {
	return slices.ContainsFunc(m.Conditions, func(c Condition) bool { return c.Field == field })
}

// allows reports whether a field that holds text may have the given value.
func (m *Matcher) allows(field Field, text string) bool {
	if field == Stream && m.isDeafToLibraries && isLibrary(text) {
		return false
	}
	return !slices.ContainsFunc(m.Conditions, func(c Condition) bool { return c.Field == field && !c.passes(metadata.StringValue(text)) })
}

// allowsType lets a duration be asked of a span by either of its types.
func (m *Matcher) allowsType(t stream.Type) bool {
	if m.Duration == nil {
		return m.allows(Type, t.String())
	}
	return (t.IsBegin() || t.IsEnd()) && (m.allows(Type, (t&^1).String()) || m.allows(Type, (t|1).String()))
}

func (m *Matcher) allowsClass(streamName string, t stream.Type, kind stream.Kind) bool {
	if m.IsMark && !traits.OfStream(streamName).CanMark(kind) {
		return false
	}
	return m.allows(Stream, streamName) && m.allowsType(t) && m.allows(Kind, kind.String())
}

// meets reports whether an event meets one condition.
func (m *Matcher) meets(c *Condition, e *event) bool {
	switch c.Field {
	case Type:
		return m.allowsType(e.typ)
	case File: // the end of a path is enough
		for file, more := e.place.File, true; more; _, file, more = strings.Cut(file, "/") {
			if c.passes(metadata.StringValue(file)) {
				return true
			}
		}
		return false
	default:
		return c.passes(e.field(c))
	}
}

// fitsPoint reports whether events of e's point can match.
func (m *Matcher) fitsPoint(e *event) bool {
	return m.allowsClass(e.stream, e.typ, e.kind) &&
		!slices.ContainsFunc(m.Conditions, func(c Condition) bool { return c.Field <= Offset && !m.meets(&c, e) })
}

// fitsOccurrence and fitsAttrs test the conditions that fitsPoint does not.
func (m *Matcher) fitsOccurrence(e *event) bool { return m.fitsFields(e, Offset+1, Attr-1) }
func (m *Matcher) fitsAttrs(e *event) bool      { return m.fitsFields(e, Attr, Attr) }

func (m *Matcher) fitsFields(e *event, first, last Field) bool {
	for i := range m.Conditions {
		if c := &m.Conditions[i]; first <= c.Field && c.Field <= last && !c.passes(e.field(c)) {
			return false
		}
	}
	return true
}

// ask returns the reason of the first function that declines n.
func (m *Matcher) ask(n stream.Notification) error {
	for _, where := range m.Where {
		if err := where(n); err != nil {
			return err
		}
	}
	return nil
}

// isMadeUp keeps an end that never came from passing for one that did, unless m asks for such.
func (m *Matcher) isMadeUp(e *event) bool { return e.isEnd && e.truncated && !m.has(Truncated) }

// fitsDuration does not hold a truncated span to be short, since it went on.
func (m *Matcher) fitsDuration(e *event) bool {
	return m.Duration.holds(uint64(e.length)) && (!e.cutShort || m.Duration.Max == Unbounded)
}

func showDuration(ns uint64) string { return time.Duration(ns).String() }

// String returns m much as a file of rules has it.
func (m *Matcher) String() string {
	var parts []string
	for _, c := range m.Conditions {
		parts = append(parts, fmt.Sprintf("%s: %s", c.name(), c.wanted()))
	}
	if m.Duration != nil {
		parts = append(parts, "duration: "+m.Duration.describe(showDuration))
	}
	if len(m.Where) > 0 {
		parts = append(parts, "where: a function")
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
