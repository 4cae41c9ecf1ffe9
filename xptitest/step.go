package xptitest

import (
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xptitest/internal/engine"
)

// Step is an entry of a [Sequence] or a [Set]. A [Matcher] is the step that one event meets.
type Step interface{ steps() []engine.Step }

type stepList []engine.Step

func (l stepList) steps() []engine.Step { return l }

func (m Matcher) steps() []engine.Step { return []engine.Step{{Matcher: &m.spec, Times: 1}} }

func flatten(steps []Step) (all stepList) {
	for _, step := range steps {
		all = append(all, step.steps()...)
	}
	return all
}

// change returns the steps with a change to each that has a matcher.
func change(steps []Step, apply func(*engine.Step)) Step {
	all := flatten(steps)
	for i := range all {
		if all[i].Matcher != nil {
			apply(&all[i])
		}
	}
	return all
}

// Times is the step that n events meet.
func Times(n int, m Matcher) Step { return stepList{{Matcher: &m.spec, Times: n}} }

// Label names a step in messages.
func Label(label string, step Step) Step {
	return change([]Step{step}, func(s *engine.Step) { s.Label = label })
}

// Group ties steps together. The first step with that name takes the first span
// that fits. The others take only its end, what lies in it on its track, and what
// descends from it: of a target region, its data operations, launches and device records.
func Group(name string, steps ...Step) Step {
	return change(steps, func(s *engine.Step) { s.Group = name })
}

// Forbid is the step that no event may meet: in a sequence, from the step before
// it to the one after, that one's event included, and in a set, anywhere between its marks.
func Forbid(m Matcher) Step { return stepList{{Kind: engine.Forbid, Matcher: &m.spec}} }

// Sync is the step of a mark. When that comes, the steps before must have been met.
func Sync(mark Matcher) Step { return stepList{{Kind: engine.Sync, Matcher: &mark.spec}} }

// Suspend lets other events into an exact sequence, until the next step has been met.
func Suspend() Step { return stepList{{Kind: engine.Suspend}} }

// Only is a step with [Suspend] on both sides.
func Only(step Step) Step { return flatten([]Step{Suspend(), step, Suspend()}) }

// Together is the steps of a sequence whose events check must then accept, all at
// once. Its error is the failure's message.
func Together(check func(events []stream.Notification) error, first Matcher, rest ...Matcher) Step {
	all := stepList(first.steps())
	for _, m := range rest {
		all = append(all, m.steps()...)
	}
	return append(all, engine.Step{Kind: engine.Verify, Times: len(all), Check: check})
}
