package engine

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

// want is a step that has a matcher, ready for use.
type want struct {
	Step
	matcher  *matcher
	position int  // among the steps that have one, from 1
	binds    bool // it is the first of its group
}

func (w *want) String() string {
	text := fmt.Sprint("step ", w.position)
	if w.Label != "" {
		text += " (" + word(w.Label) + ")"
	}
	return text + " " + w.matcher.String()
}

// shortfall says that only so many of the events that w expects came.
func (w *want) shortfall(got int, before *want) string {
	text := "no event matches " + w.String()
	if got > 0 {
		text = fmt.Sprintf("only %d of %d events match %v", got, w.Times, w)
	}
	if before != nil {
		text += fmt.Sprintf(" before the mark of %v", before)
	}
	return text
}

// stage is a stretch of steps: in a sequence, up to one that an event must meet,
// and in a set, up to a mark.
type stage struct {
	expected, forbidden []*want
	sync                *want // the mark that ends it
	nextSync            *want // of this stage or a later one
	suspended           bool
	keep                bool  // its event is for a Verify step
	verify              *Step // follows it
}

// plan is a sequence or a set, ready for use.
type plan struct {
	stages []stage // the last has no mark and, in a sequence, expects nothing
	exact  bool
	// isOnlyExpectations says that no further event can break it once its steps are met.
	isOnlyExpectations bool
	namesEnds          bool
	// namesInstants says that a step expects one of those inside a library's calls.
	namesInstants bool
	matchers      []*matcher // of the events that are expected
	all           []*matcher // of every step
}

func newPlan(f *feed, steps []Step, ordered, exact bool) *plan {
	p, position, bound := &plan{stages: make([]stage, 1), exact: exact}, 0, make(map[string]bool)
	for _, step := range steps {
		last := len(p.stages) - 1
		switch step.Kind {
		case Suspend:
			p.stages[last].suspended = true
			continue
		case Verify:
			p.stages[last-1].verify = &step
			for i := range step.Times {
				p.stages[last-1-i].keep = true
			}
			continue
		}
		position++
		w := &want{Step: step, matcher: f.compile(step.Matcher), position: position, binds: step.Group != "" && !bound[step.Group]}
		bound[step.Group] = true
		p.all = append(p.all, w.matcher)
		switch s := &p.stages[last]; step.Kind {
		case Forbid:
			s.forbidden = append(s.forbidden, w)
		case Sync:
			s.sync = w
		default:
			s.expected, p.matchers = append(s.expected, w), append(p.matchers, w.matcher)
			p.namesEnds = p.namesEnds || namesEnd(step.Matcher)
			p.namesInstants = p.namesInstants || step.Matcher.namesInstants()
		}
		if step.Kind == Sync || step.Kind == Expect && ordered {
			p.stages = append(p.stages, stage{})
		}
	}
	p.isOnlyExpectations = !exact && !slices.ContainsFunc(steps, func(s Step) bool { return s.Kind == Forbid || s.Kind == Sync })
	var next *want
	for i := len(p.stages) - 1; i >= 0; i-- {
		if p.stages[i].sync != nil {
			next = p.stages[i].sync
		}
		p.stages[i].nextSync = next
	}
	return p
}

func namesEnd(m *Matcher) bool {
	return m.Duration == nil && m.has(Type) &&
		slices.ContainsFunc(AllTypes(), func(t stream.Type) bool { return t.IsEnd() && m.allowsType(t) })
}

// mustPlace reports whether the current event breaks the plan unless a step takes
// it. A span is one event, unless the steps speak of ends, or of the instants inside a call.
func (p *plan) mustPlace(f *feed) bool {
	isEvent := true
	switch role := f.class.Role; {
	case f.isEnd:
		isEvent = p.namesEnds
	case role.IsMessaging():
		isEvent = p.namesInstants && role != traits.Communicator
	}
	return p.exact && (isEvent || slices.ContainsFunc(p.matchers, func(m *matcher) bool { return m.Duration == nil && f.matches(m) }))
}

// groups holds the span that each group has been tied to.
type groups map[string]*group

// group is a span with all that is in it, or descends from it.
type group struct {
	process *stream.Process
	track   stream.Track
	begin   uint64 // the number of that event, while the span is open
	ids     map[uint64]struct{}
	holds   bool // the current event is in it
}

func (g *groups) bind(name string, f *feed) {
	bound := &group{process: f.track.Process, track: f.track, ids: make(map[uint64]struct{}), holds: true}
	if f.isBegin {
		bound.begin = f.number
	}
	if f.id != 0 {
		bound.ids[f.id] = struct{}{}
	}
	if *g == nil {
		*g = make(groups)
	}
	(*g)[name] = bound
}

// follow must see every event.
func (g groups) follow(f *feed) {
	if len(g) == 0 {
		return
	}
	for _, bound := range g {
		_, isMember := bound.ids[f.id]
		_, isChild := bound.ids[f.parent]
		bound.holds = f.track.Process == bound.process && (isMember || isChild) || bound.begin != 0 && f.track == bound.track
		if bound.holds && f.id != 0 && !f.isEnd {
			bound.ids[f.id] = struct{}{}
		}
		if f.endsSpan() && f.span.number == bound.begin {
			bound.begin = 0
		}
	}
}

// admits reports whether the current event is in the group that w names, if it names one.
func (g groups) admits(w *want) bool {
	return w.Group == "" || w.binds || g[w.Group] != nil && g[w.Group].holds
}

func (g groups) whyNot(w *want) string {
	if g.admits(w) {
		return ""
	}
	return "it is not in the span of group " + word(w.Group)
}

// violation returns the problem if the current event is one that a stage forbids.
// If that stage is the only one, no missing event could have ended it.
func (g groups) violation(f *feed, s *stage, everywhere bool) *problem {
	for _, w := range s.forbidden {
		if f.matches(w.matcher) && g.admits(w) {
			p := &problem{text: fmt.Sprintf("an event matches what %v forbids", w), at: f.excerpt(nil)}
			if everywhere && w.Group == "" {
				p.sort = excess
			}
			return p
		}
	}
	return nil
}
