package engine

import "slices"

// choices has, for each step, 1 if an event could meet it.
type choices []byte

// assignment is a largest matching of events to steps, kept up as events come. An
// event that took a step is moved when another has more need of it, so wildcards
// that overlap work in any order. Events with the same choices are only counted.
type assignment struct {
	room    []int // by step
	sorts   []*sort
	byKey   map[string]*sort
	visited []bool
}

// sort is the events that have the same choices.
type sort struct {
	steps  []int
	placed []int // how many each of those has
	full   bool  // no more can be placed, whatever else comes
}

func newAssignment(room []int) *assignment {
	return &assignment{room: room, byKey: make(map[string]*sort), visited: make([]bool, len(room))}
}

// add reports whether the event could be placed without losing another.
func (a *assignment) add(c choices) bool {
	if !slices.Contains(c, 1) {
		return false
	}
	s := a.byKey[string(c)]
	if s == nil {
		s = new(sort)
		for step, can := range c {
			if can != 0 {
				s.steps, s.placed = append(s.steps, step), append(s.placed, 0)
			}
		}
		a.byKey[string(c)], a.sorts = s, append(a.sorts, s)
	}
	clear(a.visited)
	s.full = s.full || !a.place(s)
	return !s.full
}

// place finds a step for one more event of a sort, by a chain of moves if need be.
func (a *assignment) place(s *sort) bool {
	for i, step := range s.steps {
		if a.room[step] > 0 {
			a.room[step]--
			s.placed[i]++
			return true
		}
	}
	for i, step := range s.steps {
		if a.visited[step] {
			continue
		}
		a.visited[step] = true
		for _, other := range a.sorts {
			if j := slices.Index(other.steps, step); j >= 0 && other.placed[j] > 0 && a.place(other) {
				other.placed[j]--
				s.placed[i]++
				return true
			}
		}
	}
	return false
}

// contested reports whether events that could meet a step went to others.
func (a *assignment) contested(step int) bool {
	return slices.ContainsFunc(a.sorts, func(s *sort) bool {
		for i, other := range s.steps {
			if other != step && s.placed[i] > 0 {
				return slices.Contains(s.steps, step)
			}
		}
		return false
	})
}
