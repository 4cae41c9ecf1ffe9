// Package functions makes a profile of the samples of call stacks: time by function and by line,
// call trees that join functions to spans, and the functions that ran where a finding is.
// docs/views.md shows them.
//
// A [Collector] hears one process, and gives a [Profile]. Profiles merge. Neither grows with the length of a run.
package functions

import (
	"time"

	"github.com/weft/weft/internal/analysis/functions/code"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/subscriber"
)

// These limits are for a process, and again for what has been merged.
const (
	mostPlacings = 1 << 17
	mostOpenings = 1 << 14
	// mostOnThreads is for pairs of a function and a thread.
	mostOnThreads = 1 << 16
	// mostStretchSpots is for all stretches together.
	mostStretchSpots = 1 << 16
)

// Profile is what the samples of one or more processes say.
type Profile struct {
	symbols
	totals
	placings  table[placing, weight]
	openings  table[opening, openingSums]
	stretches table[stretchSpot, weight]
	ranks     []rankStretch
}

type totals struct {
	wasSampled bool
	// These are of the whole window, and selected of the selection.
	all             weight
	partial, missed uint64
	running, kernel time.Duration
	selected        [code.States]weight
}

// placing is where samples go in the call tree. Its spot has only the functions inside the innermost region or task.
type placing struct {
	call *rows.Call
	// opener is the path that opened the innermost region, or nil if that is not known.
	opener *path
	spot
}

// opening is a path into the spans of a call.
type opening struct {
	call *rows.Call
	path *path
}

// openingSums estimate what all the spans that were opened so add up to, from those that were seen.
type openingSums struct {
	seen uint64
	// missed is how many more there were.
	missed float64
	time   time.Duration
}

// NewProfile returns one that has nothing.
func NewProfile(selection subscriber.Selection) *Profile {
	return &Profile{symbols: newSymbols(selection)}
}

func (p *Profile) addPlacing(at placing, w weight) {
	if !p.placings.hasRoomFor(at, mostPlacings) {
		at = placing{call: at.call, spot: spot{path: p.extend(p.empty, p.standIn(otherPaths))}}
	}
	p.placings.at(at).add(w)
}

func (p *Profile) addOpening(at opening, more openingSums) {
	if !p.openings.hasRoomFor(at, mostOpenings) {
		at.path = p.empty
	}
	sums := p.openings.at(at)
	sums.seen += more.seen
	sums.missed += more.missed
	sums.time += more.time
}

// Merge adds another profile, whose rows and calls have been merged into a set. It does not change that profile.
func (p *Profile) Merge(other *Profile, set *rows.Set, merged rows.Mapping) {
	if other.stream != "" {
		p.stream = other.stream
	}
	p.addTotals(&other.totals)
	if other.all.samples == 0 {
		return
	}
	ours := translation{&p.symbols, make(map[*path]*path)}
	for _, theirs := range other.functions.all {
		f := ours.function(theirs)
		f.merge(theirs.times)
		f.waited += theirs.waited
		f.busiest = max(f.busiest, theirs.busiest)
		for _, l := range theirs.lines {
			ours.line(l).merge(l.times)
		}
	}
	for at, w := range other.placings.all {
		p.addPlacing(placing{set.Counterpart(at.call, merged), ours.path(at.opener), ours.spot(at.spot)}, *w)
	}
	for at, sums := range other.openings.all {
		p.addOpening(opening{set.Counterpart(at.call, merged), ours.path(at.path)}, *sums)
	}
	for at, w := range other.stretches.all {
		p.addToStretch(at.mapped(merged), ours.spot(at.spot), *w)
	}
	for _, theirs := range other.ranks {
		theirs.stretch = theirs.mapped(merged)
		p.ranks = append(p.ranks, theirs)
	}
}

func (t *totals) addTotals(other *totals) {
	t.wasSampled = t.wasSampled || other.wasSampled
	t.all.add(other.all)
	t.partial += other.partial
	t.missed += other.missed
	t.running += other.running
	t.kernel += other.kernel
	for state, w := range other.selected {
		t.selected[state].add(w)
	}
}
