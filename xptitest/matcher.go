package xptitest

import (
	"math"
	"slices"
	"time"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xptitest/internal/engine"
)

// Matcher selects events. What it does not mention may be anything, so the zero
// Matcher selects all. Its methods return a narrower copy. In their text, * stands
// for any.
//
// Without [Matcher.Type], a span is selected once: at its begin if that fits, or
// else at its end. An end has the attributes of its begin too. Each part of a suspended task is a span. An end
// that weft made up for a truncated span is not selected by its type, since it never came.
// The kinds off_cpu and cpu_usage come at the end of their interval.
//
// A call of MPI is also selected by the attributes of any one of the marks inside it, though a wait has
// none of the sends that it completes. Those marks are selected themselves only by a kind or a type.
type Matcher struct{ spec engine.Matcher }

// On selects the events of a stream.
func On(streamName string) Matcher { return Matcher{}.and(engine.Is(engine.Stream, streamName)) }

// Mark selects the marks that have a name: those of Kokkos::Tools::markEvent, and
// the signals of any stream but OpenMP's.
func Mark(name string) Matcher { return Matcher{*engine.Mark(name)} }

// Control selects the marks of an OpenMP program: its calls of omp_control_tool
// with a command. Those from 64 have no other effect.
func Control(command int) Matcher { return Matcher{*engine.Control(int64(command))} }

// Region selects the begins of the regions that have a name.
func Region(name string) Matcher { return Matcher{*engine.Region(name)} }

func (m Matcher) and(conditions ...engine.Condition) Matcher {
	m.spec.Conditions = slices.Concat(m.spec.Conditions, conditions)
	return m
}

func names[T interface{ String() string }](values []T) (all []string) {
	for _, value := range values {
		all = append(all, value.String())
	}
	return all
}

// Type keeps the events of any of the types. A begin and its end are two.
func (m Matcher) Type(types ...stream.Type) Matcher {
	return m.and(engine.Is(engine.Type, names(types)...))
}

// Kind keeps the events of any of the kinds.
func (m Matcher) Kind(kinds ...stream.Kind) Matcher {
	return m.and(engine.Is(engine.Kind, names(kinds)...))
}

// Name keeps the events that have any of the names.
func (m Matcher) Name(patterns ...string) Matcher { return m.and(engine.Is(engine.Name, patterns...)) }

// At keeps the events of a line. The end of the file's path is enough.
func (m Matcher) At(file string, line int) Matcher {
	onLine := engine.Condition{Field: engine.Line, Tests: []engine.Test{engine.Equal(metadata.IntValue(int64(line)))}}
	return m.and(engine.Is(engine.File, file), onLine)
}

func (m Matcher) attr(key metadata.Key, test engine.Test) Matcher {
	return m.and(engine.Condition{Field: engine.Attr, Attr: key.Name(), Tests: []engine.Test{test}})
}

// With keeps the events that have all the attributes. Numbers are compared by
// value, whatever their kind, and zero is a value like any other.
func (m Matcher) With(attrs ...metadata.Attr) Matcher {
	for _, attr := range attrs {
		m = m.attr(attr.Key, engine.Equal(attr.Value))
	}
	return m
}

// Without keeps the events that lack an attribute.
func (m Matcher) Without(key metadata.Key) Matcher { return m.attr(key, engine.Test{}) }

// Within keeps the events with a number within bounds.
func (m Matcher) Within(key metadata.Key, bounds Bounds) Matcher {
	return m.attr(key, engine.Range(metadata.UintValue(bounds.min), metadata.UintValue(bounds.max)))
}

// Lasting keeps the spans that last from least to most; [Forever] sets no limit.
// Such a span is selected when it ends, with the attributes of its begin or its end.
func (m Matcher) Lasting(least, most time.Duration) Matcher {
	m.spec.Duration = &engine.Bounds{Min: uint64(max(least, 0)), Max: uint64(max(most, 0))}
	if most == Forever {
		m.spec.Duration.Max = engine.Unbounded
	}
	return m
}

// Forever is the longest duration.
const Forever time.Duration = math.MaxInt64

// Where keeps the events for which check returns nil. Its error says how an event
// differs, should that be the nearest. It sees only those that the rest of m selects
// and, of a span, only the begin, unless [Matcher.Type] names the end.
func (m Matcher) Where(check func(n stream.Notification) error) Matcher {
	m.spec.Where = append(slices.Clip(m.spec.Where), check)
	return m
}

// String describes m.
func (m Matcher) String() string { return m.spec.String() }

// Bounds are the numbers that a budget allows.
type Bounds struct{ min, max uint64 }

// Exactly allows only n.
func Exactly(n uint64) Bounds { return Bounds{n, n} }

// AtLeast allows n or more.
func AtLeast(n uint64) Bounds { return Bounds{n, engine.Unbounded} }

// AtMost allows n or fewer.
func AtMost(n uint64) Bounds { return Bounds{0, n} }

// Range allows from least to most.
func Range(least, most uint64) Bounds { return Bounds{least, most} }
