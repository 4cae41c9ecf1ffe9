package within

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/trace"
	"github.com/weft/weft/internal/trace/glob"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// Past so many, a finder forgets what it knows of points, and keeps no more names to suggest.
const mostPoints, mostNames = 1 << 16, 1 << 12

// Finder is a subscriber that finds the stretches of one file. It is not safe for concurrent use.
type Finder struct {
	pattern string
	tracker *trace.Tracker[struct{}]
	classes traits.Classes
	// matching has the class of each point that has been seen, or nil if it is not that of a span that matches.
	matching map[*stream.Point]*traits.Class
	names    map[string]bool

	// processes has their places in stretches, which is in order of first appearance.
	processes map[*stream.Process]int
	stretches [][]trace.Stretch
	recent    *stream.Process
	// hasMatch is true even if the span was outside the selection's window.
	hasMatch bool
	// hasParts says that some spans have the name or the place, but do not stand for it.
	hasParts bool
}

// NewFinder returns one that keeps to the window of a selection.
func NewFinder(pattern string, selection subscriber.Selection) *Finder {
	return &Finder{
		pattern: pattern, tracker: trace.NewTracker[struct{}](selection), names: make(map[string]bool),
		matching: make(map[*stream.Point]*traits.Class), processes: make(map[*stream.Process]int),
	}
}

// Notify takes in one notification.
func (f *Finder) Notify(n stream.Notification) {
	of := n.Track().Process
	if of != f.recent {
		f.meet(of)
	}
	if !n.Type().IsBegin() && !n.Type().IsEnd() {
		return
	}
	class := f.classOf(n.Point())
	if class == nil {
		return
	}
	f.tracker.SetTime(n.Time())
	if class.Opens {
		f.tracker.Begin(n, class)
	} else if s := f.tracker.End(n); s != nil {
		f.add(f.processes[of], trace.Stretch{From: s.Begin, To: f.tracker.Now})
		f.tracker.Remove(s)
	}
}

func (f *Finder) meet(p *stream.Process) {
	f.recent = p
	if _, isKnown := f.processes[p]; !isKnown {
		f.processes[p] = len(f.stretches)
		f.stretches = append(f.stretches, nil)
	}
}

func (f *Finder) classOf(p *stream.Point) *traits.Class {
	class, isKnown := f.matching[p]
	if isKnown {
		return class
	}
	if len(f.matching) == mostPoints {
		clear(f.matching)
	}
	class = f.classes.Of(p)
	if !f.matches(p, class) {
		class = nil
	}
	f.matching[p] = class
	return class
}

// matches leaves out a thread's life and its idling, which are named after code that is not running.
func (f *Finder) matches(p *stream.Point, class *traits.Class) bool {
	if class.Declared.Lifelong || class.Declared.Idle {
		return false
	}
	at := p.Origin().Payload.Payload()
	isNamed, isThere := glob.Match(f.pattern, at.Name), at.Line != 0 && at.Location() == f.pattern
	switch {
	case isNamed && standsForName(class), isThere && standsForPlace(class):
		f.hasMatch = true
		return true
	case isNamed, isThere:
		f.hasParts = true
	case standsForName(class) && len(f.names) < mostNames:
		f.names[at.Name] = true
	}
	return false
}

// standsForName is false of a loop or a barrier that has the name of its function. Together those are only scraps of its time.
func standsForName(c *traits.Class) bool {
	return !c.Runtime.NamedByFunction || c.Declared.CoversTeam || c.Role == traits.Region || c.Role == traits.Task
}

// standsForPlace is false of the waiting that follows a construct, which may be all that is seen of it.
func standsForPlace(c *traits.Class) bool {
	return !c.Runtime.NamedByFunction || c.Role != traits.Barrier && c.Role != traits.Wait
}

// add joins a stretch to the last ones, as far as it touches them. Spans mostly end in order, so little is left to do.
func (f *Finder) add(process int, s trace.Stretch) {
	if s.To <= s.From {
		return
	}
	all := f.stretches[process]
	for len(all) > 0 {
		last := all[len(all)-1]
		if last.To < s.From || s.To < last.From {
			break
		}
		s = trace.Stretch{From: min(s.From, last.From), To: max(s.To, last.To)}
		all = all[:len(all)-1]
	}
	f.stretches[process] = append(all, s)
}

// joined sorts stretches in place, and makes one of those that touch.
func joined(all []trace.Stretch) []trace.Stretch {
	slices.SortFunc(all, func(a, b trace.Stretch) int { return cmp.Compare(a.From, b.From) })
	kept := all[:0]
	for _, s := range all {
		if last := len(kept) - 1; last >= 0 && s.From <= kept[last].To {
			kept[last].To = max(kept[last].To, s.To)
		} else {
			kept = append(kept, s)
		}
	}
	return kept
}
