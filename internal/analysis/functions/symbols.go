package functions

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/functions/code"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/subscriber"
)

// These limits are for a process, and again for what has been merged. Past them, a function counts as
// otherFunctions, a line as none, and a path as the part of it that is known.
const (
	mostFunctions = 1 << 16
	mostLines     = 1 << 17
	mostPaths     = 1 << 17
	mostDepth     = 128
)

// identity leaves out the file, since one function may have lines in several, or in none.
type identity struct {
	name, module string
	offset       uint64 // of one that has no name of its own
}

// These stand in paths, and are no real functions.
var (
	otherFunctions = identity{name: "(other functions)"}
	unknownCallers = identity{name: "(unknown callers)"}
	otherPaths     = identity{name: "(other paths)"}
	waiting        = identity{name: "(waiting)"}
)

// times are those of a function or a line.
type times struct {
	self, total time.Duration
	// counted is the number of the last sample to have been added to total.
	counted uint64
}

func (t *times) addOnce(sample uint64, period time.Duration) {
	if t.counted != sample {
		t.counted = sample
		t.total += period
	}
}

func (t *times) merge(other times) {
	t.self += other.self
	t.total += other.total
}

type function struct {
	identity
	class      code.Class
	isSelected bool
	isStandIn  bool
	lines      []*line
	times
	waited time.Duration
	// busiest is the most self time of any one thread.
	busiest time.Duration
	// depth is where it last stood in a path that was being folded.
	depth int
}

// isNamed reports whether it is an owner's, and has more than an offset for a name.
func (f *function) isNamed(of code.Owner) bool { return f.class.Owner == of && f.offset == 0 }

// lineKey has no file and no number for code that has no lines.
type lineKey struct {
	function *function
	file     string
	number   int
}

type line struct {
	lineKey
	times
}

// path is a function and its callers, with recursion folded. The empty path has no function.
type path struct {
	caller   *path
	function *function
}

// symbols gives each function, line and path one pointer.
type symbols struct {
	selection subscriber.Selection
	// stream is the name of that of the samples.
	stream    string
	functions table[identity, function]
	lines     map[lineKey]*line
	paths     map[path]*path
	empty     *path
	folded    []*function
}

func newSymbols(selection subscriber.Selection) symbols {
	return symbols{selection: selection, lines: make(map[lineKey]*line), paths: make(map[path]*path), empty: new(path)}
}

func (s *symbols) function(id identity, class code.Class) *function {
	if known := s.functions.values[id]; known != nil {
		return known
	}
	if len(s.functions.keys) >= mostFunctions {
		return s.standIn(otherFunctions)
	}
	f := s.functions.at(id)
	*f = function{identity: id, class: class, isSelected: s.selection.Includes(s.stream, id.name)}
	return f
}

func (s *symbols) standIn(id identity) *function {
	f := s.functions.at(id)
	f.identity = id
	f.class.Owner = code.System
	f.isStandIn = true
	return f
}

func (s *symbols) line(key lineKey) *line {
	if known := s.lines[key]; known != nil {
		return known
	}
	withoutLine := lineKey{function: key.function}
	if isFull := len(s.lines) >= mostLines; key != withoutLine && (isFull || key.function.isStandIn) {
		return s.line(withoutLine)
	}
	l := &line{lineKey: key}
	s.lines[key] = l
	key.function.lines = append(key.function.lines, l)
	return l
}

func (s *symbols) lineAt(at payload.Payload) *line {
	f := s.function(identity{at.Name, at.Module, at.Address}, code.Classify(at))
	return s.line(lineKey{f, at.File, at.Line})
}

func (s *symbols) extend(caller *path, f *function) *path {
	key := path{caller, f}
	if known := s.paths[key]; known != nil {
		return known
	}
	if len(s.paths) >= mostPaths && caller != s.empty {
		return caller
	}
	s.paths[key] = new(key)
	return s.paths[key]
}

// pathOf takes functions from the outermost in. Each is on the path once: recursion goes back to its first call.
func (s *symbols) pathOf(functions []*function) *path {
	folded := s.folded[:0]
	for _, f := range functions {
		if f.depth < len(folded) && folded[f.depth] == f {
			folded = folded[:f.depth]
		}
		f.depth = min(len(folded), mostDepth-1)
		folded = append(folded[:f.depth], f)
	}
	s.folded = folded
	p := s.empty
	for _, f := range folded {
		p = s.extend(p, f)
	}
	return p
}

// byHeat returns a function's known lines, by self time and then by total.
func (f *function) byHeat() []*line {
	lines := slices.DeleteFunc(slices.Clone(f.lines), func(l *line) bool { return l.number == 0 })
	slices.SortFunc(lines, func(a, b *line) int {
		return cmp.Or(cmp.Compare(b.self, a.self), cmp.Compare(b.total, a.total), cmp.Compare(a.file, b.file), cmp.Compare(a.number, b.number))
	})
	return lines
}

// place returns where it is, at its hottest line.
func (s *symbols) place(f *function) model.Place {
	place := model.Place{Stream: s.stream, Name: f.name, Module: f.module, Offset: f.offset}
	if lines := f.byHeat(); len(lines) > 0 {
		place.File, place.Line = lines[0].file, lines[0].number
	}
	return place
}

// translation leads from the symbols of one profile to those of the profile that it is merged into. It takes nil for nil.
type translation struct {
	into  *symbols
	paths map[*path]*path
}

func (t translation) function(theirs *function) *function {
	if theirs.isStandIn {
		return t.into.standIn(theirs.identity)
	}
	return t.into.function(theirs.identity, theirs.class)
}

func (t translation) line(theirs *line) *line {
	if theirs == nil {
		return nil
	}
	return t.into.line(lineKey{t.function(theirs.function), theirs.file, theirs.number})
}

func (t translation) path(theirs *path) *path {
	switch {
	case theirs == nil:
		return nil
	case theirs.function == nil:
		return t.into.empty
	case t.paths[theirs] == nil:
		t.paths[theirs] = t.into.extend(t.path(theirs.caller), t.function(theirs.function))
	}
	return t.paths[theirs]
}

func (t translation) spot(theirs spot) spot { return spot{t.path(theirs.path), t.line(theirs.own)} }
