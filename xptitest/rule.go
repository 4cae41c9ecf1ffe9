package xptitest

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/xptitest/internal/engine"
	"github.com/weft/weft/xptitest/internal/rulefile"
)

// Rule is something that must be true of a trace. Its methods return a changed copy.
type Rule struct{ spec engine.Rule }

// newRule must be called by the function that the user calls.
func newRule(spec engine.Rule) Rule {
	_, file, line, _ := runtime.Caller(2)
	spec.Source = fmt.Sprintf("%s:%d", filepath.Base(file), line)
	return Rule{spec}
}

func budgets(bounds Bounds, ofBytes bool, matchers ...Matcher) (all []engine.Budget) {
	for _, m := range matchers {
		all = append(all, engine.Budget{Matcher: &m.spec, Bounds: engine.Bounds{Min: bounds.min, Max: bounds.max}, OfBytes: ofBytes})
	}
	return all
}

// Exists requires an event for each of the matchers.
func Exists(matchers ...Matcher) Rule {
	return newRule(engine.Rule{Name: "exists", Budgets: budgets(AtLeast(1), false, matchers...)})
}

// Never requires that no event matches any of the matchers.
func Never(matchers ...Matcher) Rule {
	return newRule(engine.Rule{Name: "never", Budgets: budgets(Exactly(0), false, matchers...)})
}

// Count bounds the number of events that match. It counts each poll in a run of MPI's polls,
// though for a step or a duration the run is one span.
func Count(m Matcher, bounds Bounds) Rule {
	return newRule(engine.Rule{Name: "count", Budgets: budgets(bounds, false, m)})
}

// Bytes bounds the sum of their attribute "bytes". Those of a receive in MPI come from its end.
func Bytes(m Matcher, bounds Bounds) Rule {
	return newRule(engine.Rule{Name: "bytes", Budgets: budgets(bounds, true, m)})
}

// Sequence requires that events meet the steps in order, and that the rule listens
// to no others. The end of a span counts as an event only if a step names an end's type.
func Sequence(steps ...Step) Rule {
	return newRule(engine.Rule{Name: "sequence", Sequence: flatten(steps)})
}

// Set is like [Sequence], in any order. It holds if there is any way to give each step its own events.
func Set(steps ...Step) Rule { return newRule(engine.Rule{Name: "set", Set: flatten(steps)}) }

// Named gives r a name for messages.
func (r Rule) Named(name string) Rule {
	r.spec.Name = name
	return r
}

// Relaxed lets a sequence or a set pass over the events that no step takes.
func (r Rule) Relaxed() Rule {
	r.spec.Relaxed = true
	return r
}

// Between limits r to the stretches from one mark to the other, each of which must hold.
func (r Rule) Between(from, to Matcher) Rule {
	r.spec.From, r.spec.To = &from.spec, &to.spec
	return r
}

// Inside limits r to the times at which a span, such as a [Region], is open. Each must hold.
// Spans that overlap are one stretch, and the later ones are events in it. A device's span, and
// one whose length is asked for, belongs to the stretch in which it began.
func (r Rule) Inside(span Matcher) Rule {
	r.spec.Inside = &span.spec
	return r
}

// PerThread has r hold on each track that has an event which r listens to. Only the track's
// own regions and marks then count. A sample belongs to the track that has its thread's spans.
func (r Rule) PerThread() Rule {
	r.spec.PerThread = true
	return r
}

// PerRank has r hold on each rank of a job by itself.
func (r Rule) PerRank() Rule {
	r.spec.PerRank = true
	return r
}

// OnRanks limits r to the processes of some ranks, in place of any that it was limited to.
func (r Rule) OnRanks(ranks ...int) Rule {
	r.spec.Ranks = &engine.Condition{Field: engine.Rank}
	for _, rank := range ranks {
		r.spec.Ranks.Tests = append(r.spec.Ranks.Tests, engine.Equal(metadata.IntValue(int64(rank))))
	}
	return r
}

// Toggles switch the listening to events on or off. From the general to the specific,
// a key is "all", a stream, "kokkos.profiling" or "kokkos.infrastructure", a group such
// as "kokkos.fences", or a kind such as "ompt/wait". The most specific counts.
type Toggles map[string]bool

func (t Toggles) list(source string) (all []engine.Toggle) {
	for _, name := range slices.Sorted(maps.Keys(t)) {
		all = append(all, engine.Toggle{Name: name, On: t[name], Source: source})
	}
	return all
}

// Listen chooses the events that r takes notice of. Where no toggle says, those
// are the events of the streams that its matchers are about. Calls add up.
func (r Rule) Listen(toggles Toggles) Rule {
	kept := slices.DeleteFunc(slices.Clone(r.spec.Listen), func(t engine.Toggle) bool { _, again := toggles[t.Name]; return again })
	r.spec.Listen = slices.Concat(kept, toggles.list(r.spec.Source))
	return r
}

// Ignore has r take no notice of the events that match any of the matchers.
func (r Rule) Ignore(matchers ...Matcher) Rule {
	r.spec.Ignore = slices.Clip(r.spec.Ignore)
	for _, m := range matchers {
		r.spec.Ignore = append(r.spec.Ignore, &m.spec)
	}
	return r
}

// ReadRules reads a YAML file of the kind that `weft check` takes. A mistake is
// an error that gives its line.
func ReadRules(path string) ([]Rule, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	specs, err := rulefile.Read(path, file)
	if err != nil {
		return nil, err
	}
	rules := make([]Rule, len(specs))
	for i, spec := range specs {
		rules[i].spec = *spec
	}
	return rules, engine.Validate(specs)
}
