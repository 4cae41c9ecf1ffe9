package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/weft/weft/internal/trace/dumpline"
	"github.com/weft/weft/metadata"
)

const (
	neighbours = 2  // that are shown on each side of an event, from its track
	reach      = 64 // how many events away they are looked for
)

// excerpt is an event that a failure points to, among its neighbours.
type excerpt struct {
	event
	before, after []event

	against       *Matcher // if set, what it should have matched
	standsForCall bool
	declined      error
	whyNotUsed    string // if it did match
}

// history holds the latest events.
type history struct {
	recent  [reach]event
	waiting []*excerpt // for the events that follow
}

func (h *history) add(e *event) {
	slot := &h.recent[e.number%reach]
	room := slot.attrs[:0]
	*slot = *e
	room = append(room, e.attrs...)
	slot.attrs = room
	if len(h.waiting) == 0 {
		return
	}
	h.waiting = slices.DeleteFunc(h.waiting, func(x *excerpt) bool {
		if x.track == e.track {
			x.after = append(x.after, e.clone())
		}
		return len(x.after) == neighbours || e.number-x.number >= reach
	})
}

// excerpt returns the current event, to be shown against m unless that is nil.
func (f *feed) excerpt(m *matcher) *excerpt {
	x := &excerpt{event: f.clone()}
	for back := uint64(1); back < min(reach, f.number) && len(x.before) < neighbours; back++ {
		if e := &f.history.recent[(f.number-back)%reach]; e.track == f.track {
			x.before = slices.Insert(x.before, 0, e.clone())
		}
	}
	if m != nil {
		x.against = m.Matcher
		x.standsForCall = f.standsForCall(m)
		if m.declinedAt == f.number {
			x.declined = m.declined
		}
	}
	f.history.waiting = append(f.history.waiting, x)
	return x
}

// differences lists how the event falls short of the matcher.
func (x *excerpt) differences() (all []string) {
	m := x.against
	for _, c := range m.Conditions {
		if m.meets(&c, &x.event) || x.standsForCall && c.Field <= Offset {
			continue
		}
		got := "absent"
		if v := x.field(&c); v.Kind() != metadata.KindNone {
			got = word(v.String())
		}
		all = append(all, fmt.Sprintf("%s is %s, not %s", c.name(), got, c.wanted()))
	}
	if m.Duration == nil && m.has(Type) && m.isMadeUp(&x.event) {
		all = append(all, "it is truncated: the program gave no such end")
	}
	if x.declined != nil {
		all = append(all, x.declined.Error())
	}
	if m.Duration != nil && x.isEnd && !m.fitsDuration(&x.event) {
		lasted := x.length.String()
		if x.cutShort {
			lasted += " or more"
		}
		all = append(all, fmt.Sprintf("duration is %s, not %s", lasted, m.Duration.describe(showDuration)))
	}
	if x.whyNotUsed != "" {
		all = append(all, x.whyNotUsed)
	}
	return all
}

func (x *excerpt) lines(format *dumpline.Format) (lines []string) {
	if x.against != nil {
		if differences := x.differences(); len(differences) > 0 {
			lines = append(lines, "the nearest event differs: "+strings.Join(differences, "; "))
		}
	}
	for _, e := range x.before {
		lines = append(lines, "    "+e.line(format))
	}
	lines = append(lines, "  > "+x.line(format))
	for _, e := range x.after {
		lines = append(lines, "    "+e.line(format))
	}
	return lines
}

// nearest looks for the event that comes closest to one that is wanted.
type nearest struct {
	*excerpt
	distance float32
}

// consider takes an event that was not used for m. If that is though it matched, why says why.
func (n *nearest) consider(f *feed, m *matcher, why string) {
	saysMore := f.isCall && !f.beginFitted(m) // than its begin did
	if f.isEnd && !m.typed && m.Duration == nil && !saysMore {
		return
	}
	if f.class.Role.IsMessaging() && !m.seesInstants && !f.standsForCall(m) {
		return
	}
	limit := n.distance
	if n.excerpt == nil {
		limit = farthest
	}
	if f.standsForCall(m) && m.fitsAttrs(&f.event) { // its call will match
		return
	}
	if distance := f.distance(m, limit); distance < limit && (why != "" || !f.matches(m)) {
		n.excerpt, n.distance = f.excerpt(m), distance
		if f.matches(m) {
			n.whyNotUsed = why
		}
	}
}

const farthest = 1 << 20

// weights say how far off an event is that differs in a field. Any other counts 1.
var weights = map[Field]float32{Stream: 6, Kind: 3, Type: 2.5, Name: 1.5}

// distance says how far the current event is from matching. It may stop at limit.
func (f *feed) distance(m *matcher, limit float32) float32 {
	if f.distances == nil {
		f.distances = make([]float32, len(f.matchers))
	}
	if f.distances[m.number] == 0 {
		f.distances[m.number] = 1 + f.pointDistance(m)
	}
	distance := f.distances[m.number] - 1
	if f.standsForCall(m) {
		distance = 0
	}
	switch {
	case distance >= limit || f.matches(m):
		return distance
	case m.fitAt == f.number && f.isEnd && m.Duration != nil:
		return distance + 0.1
	}
	for i := range m.Conditions {
		if c := &m.Conditions[i]; c.Field > Offset && !m.meets(c, &f.event) {
			distance++
		}
	}
	return distance + 0.5
}

func (f *feed) pointDistance(m *matcher) (distance float32) {
	for _, c := range m.Conditions {
		if c.Field > Offset || m.meets(&c, &f.event) {
			continue
		}
		distance += max(1, weights[c.Field])
		if c.Field == Name { // of names, the one that looks most alike
			const enough = 100
			want, got := c.wanted(), f.place.Name
			want, got = want[:min(len(want), enough)], got[:min(len(got), enough)]
			distance += float32(levenshtein.ComputeDistance(want, got)) / float32(max(len(want), len(got)))
		}
	}
	return distance
}
