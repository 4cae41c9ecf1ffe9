// Package within finds when each process had a span of some name open. That takes a pass of its own, before
// the analysis, which then reads each process by a clock that runs only in those stretches.
// It keeps 24 bytes for each stretch.
package within

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/internal/trace"
	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/report/model"
)

// Found is what the finders of all files have found.
type Found struct {
	pattern  string
	byFile   map[string][]*trace.Clock
	names    map[string]bool
	hasMatch bool
	hasParts bool
}

// NewFound returns one that has no file yet.
func NewFound(pattern string) *Found {
	return &Found{pattern: pattern, byFile: make(map[string][]*trace.Clock), names: make(map[string]bool)}
}

// Add takes over what a finder has, once it has heard all of a file.
func (f *Found) Add(path string, from *Finder) {
	clocks := make([]*trace.Clock, len(from.stretches))
	for i, stretches := range from.stretches {
		clocks[i] = trace.NewClock(joined(stretches))
	}
	f.byFile[path] = clocks
	f.hasMatch = f.hasMatch || from.hasMatch
	f.hasParts = f.hasParts || from.hasParts
	if len(f.names) < mostNames {
		maps.Copy(f.names, from.names)
	}
}

// Clocks returns those of a file's processes, in order of their first notifications.
func (f *Found) Clocks(path string) []*trace.Clock { return f.byFile[path] }

// Window comes after all files, and before any clock is read. It returns an error if no process has a stretch.
func (f *Found) Window() (*Window, error) {
	var clocks []*trace.Clock
	for _, ofFile := range f.byFile {
		clocks = append(clocks, slices.DeleteFunc(slices.Clone(ofFile), func(c *trace.Clock) bool { return c.Length() == 0 })...)
	}
	name := safetext.Quote(f.pattern)
	switch {
	case len(clocks) > 0:
		return windowOf(f.pattern, clocks), nil
	case f.hasMatch:
		return nil, fmt.Errorf("no span named %s takes any time in the part of the trace that was asked for", name)
	case f.hasParts:
		return nil, fmt.Errorf("%s has spans for only some parts of a parallel region, such as barriers; name the region, or the FILE:LINE of a loop that has spans", name)
	case len(f.names) == 0:
		return nil, fmt.Errorf("no span is named %s, and there are no others", name)
	default:
		return nil, fmt.Errorf("no span is named %s; the nearest are %s, and * stands for any text", name, f.nearest())
	}
}

// nearest puts first the names that have the pattern's text in them.
func (f *Found) nearest() string {
	const suggested, mostLetters = 3, 100
	wanted := strings.ToLower(words.Shorten(strings.Trim(f.pattern, "*"), mostLetters))
	likeness := func(name string) float64 {
		name = strings.ToLower(name)
		short := words.Shorten(name, mostLetters)
		alike := 1 - float64(levenshtein.ComputeDistance(wanted, short))/float64(max(len(wanted), len(short), 1))
		if strings.Contains(name, wanted) {
			return 1 + alike
		}
		return alike
	}
	names := lists.Largest(slices.Sorted(maps.Keys(f.names)), suggested, likeness)
	short := words.NewNames(names, mostLetters)
	for i, name := range names {
		names[i] = safetext.Quote(short.Short(name))
	}
	return strings.Join(names, ", ")
}

// Window sums up the stretches of all processes.
type Window struct {
	model.Within
	// Length is their wall time. Of processes that had theirs side by side, as ranks do, the one with the most counts.
	Length time.Duration
}

// windowOf also sets the clocks that run side by side to one another. Their readings are compared when
// processes are merged, and a late start would otherwise put all of a process's time after that of the rest.
func windowOf(pattern string, clocks []*trace.Clock) *Window {
	slices.SortFunc(clocks, func(a, b *trace.Clock) int { return cmp.Compare(firstOf(a), firstOf(b)) })
	w := &Window{Within: model.Within{Name: pattern, From: firstOf(clocks[0]), Processes: len(clocks)}}
	for _, group := range sideBySide(clocks) {
		longest := slices.MaxFunc(group, func(a, b *trace.Clock) int { return cmp.Compare(a.Length(), b.Length()) })
		w.Length += longest.Length()
		for _, c := range group {
			c.FitInto(longest)
			w.To = max(w.To, lastOf(c))
			w.Count = max(w.Count, len(c.Stretches()))
		}
	}
	return w
}

// sideBySide takes clocks in the order of their starts, and begins a new group with each that starts when all before it have stopped for good.
func sideBySide(clocks []*trace.Clock) (groups [][]*trace.Clock) {
	var reached time.Duration
	for _, c := range clocks {
		if len(groups) == 0 || firstOf(c) >= reached {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], c)
		reached = max(reached, lastOf(c))
	}
	return groups
}

func firstOf(c *trace.Clock) time.Duration { return c.Stretches()[0].From }

func lastOf(c *trace.Clock) time.Duration { return c.Stretches()[len(c.Stretches())-1].To }
