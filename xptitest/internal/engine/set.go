package engine

import (
	"fmt"
	"maps"
	"slices"
)

// set is the judge of steps that may be met in any order, from mark to mark.
type set struct {
	*plan
	at       int
	groups   groups
	assigned *assignment
	waiting  map[uint64]choices // by their begins, the spans that are judged by their length
	nearest  []nearest          // by step
	choices  choices
	problem  *problem
}

func newSet(p *plan) *set {
	s := &set{plan: p, at: -1, waiting: make(map[uint64]choices)}
	s.advance()
	return s
}

func (s *set) advance() {
	s.at++
	expected := s.stages[s.at].expected
	room := make([]int, len(expected))
	for i, w := range expected {
		room[i] = w.Times
	}
	s.assigned, s.nearest, s.choices = newAssignment(room), make([]nearest, len(expected)), make(choices, len(expected))
}

func (s *set) hear(f *feed, listened bool) {
	if s.problem != nil {
		return
	}
	s.groups.follow(f)
	stage := &s.stages[s.at]
	if stage.sync != nil && f.matches(stage.sync.matcher) {
		if s.problem = s.shortfall(stage.sync); s.problem == nil {
			s.advance()
		}
		return
	}
	if !listened {
		return
	}
	if s.problem = s.groups.violation(f, stage, len(s.stages) == 1); s.problem == nil {
		s.place(f, stage.expected)
	}
}

func (s *set) place(f *feed, expected []*want) {
	var atBegin choices
	if f.endsSpan() && len(s.waiting) > 0 {
		atBegin = s.waiting[f.span.number]
		delete(s.waiting, f.span.number)
	}
	later := false
	for i, w := range expected {
		matches := f.matches(w.matcher) && (w.Matcher.Duration == nil || atBegin != nil)
		if w.binds && matches && s.assigned.room[i] > 0 { // which span it is cannot be taken back
			s.groups.bind(w.Group, f)
			s.assigned.room[i]--
			return
		}
		s.choices[i] = 0
		if matches && !w.binds && s.groups.admits(w) || atBegin != nil && atBegin[i] != 0 {
			s.choices[i] = 1
		}
		later = later || f.mayMatchLater(w.matcher) && s.groups.admits(w)
	}
	if later {
		s.waiting[f.number] = slices.Clone(s.choices)
		return
	}
	if s.assigned.add(s.choices) {
		return
	}
	if s.mustPlace(f) || atBegin != nil && s.exact {
		s.problem = s.leftOver(f, expected)
		return
	}
	for i, w := range expected {
		if s.assigned.room[i] > 0 {
			s.nearest[i].consider(f, w.matcher, s.groups.whyNot(w))
		}
	}
}

func (s *set) leftOver(f *feed, expected []*want) *problem {
	if i := slices.Index(s.choices, 1); i >= 0 {
		return &problem{text: fmt.Sprintf("there is one event too many for %v", expected[i]), at: f.excerpt(nil)}
	}
	if len(expected) == 0 {
		return &problem{text: "an event came where no step is left", at: f.excerpt(nil)}
	}
	w := slices.MinFunc(expected, func(a, b *want) int {
		return int(1000 * (f.distance(a.matcher, farthest) - f.distance(b.matcher, farthest)))
	})
	p := &problem{text: fmt.Sprintf("no step takes an event; it is nearest to %v", w), at: f.excerpt(w.matcher)}
	p.at.whyNotUsed = s.groups.whyNot(w)
	return p
}

// shortfall ends the stage, at a mark unless that is nil.
func (s *set) shortfall(mark *want) *problem {
	for _, begin := range slices.Sorted(maps.Keys(s.waiting)) {
		if !s.assigned.add(s.waiting[begin]) && s.exact {
			return &problem{text: "a span began that had not ended in time to meet a step"}
		}
	}
	clear(s.waiting)
	for i, w := range s.stages[s.at].expected {
		if room := s.assigned.room[i]; room > 0 {
			text := w.shortfall(w.Times-room, mark)
			if s.assigned.contested(i) {
				text += ", once the other steps have theirs"
			}
			return &problem{text: text, at: s.nearest[i].excerpt}
		}
	}
	return nil
}

func (s *set) verdict() *problem {
	if s.problem == nil {
		s.problem = s.shortfall(nil)
	}
	if sync := s.stages[s.at].sync; s.problem == nil && sync != nil {
		return &problem{text: fmt.Sprintf("the mark of %v did not come", sync)}
	}
	return s.problem
}
