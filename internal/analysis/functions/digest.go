package functions

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/functions/code"
	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/report/model"
)

// mostCallers is how many of a function's are named.
const mostCallers = 3

// digest is the leading functions of a tally. It refers to no profile.
type digest struct {
	weight
	leaders []leader
}

// leader is one of the program's own functions. Its total takes in only the libraries that it called.
type leader struct {
	model.Function
	offset  uint64
	samples uint64
	// library is the module that has most of that time, if it is another.
	library string
	callers []string
}

func (l leader) identity() identity { return identity{l.Name, l.Module, l.offset} }

func (t *tally) digest(most int) (d digest) {
	var byFunction table[*function, weight]
	for at, w := range t.all {
		d.add(*w)
		if at.own != nil {
			byFunction.at(at.own.function).add(*w)
		}
	}
	for _, f := range lists.Largest(byFunction.keys, most, func(f *function) time.Duration { return byFunction.values[f].time }) {
		d.leaders = append(d.leaders, t.leader(f))
	}
	return d
}

func (t *tally) leader(f *function) leader {
	l := leader{Function: model.Function{Name: f.name, Module: f.module}, offset: f.offset}
	var lines table[*line, weight]
	var libraries table[string, weight]
	var callers table[*path, weight]
	for at, w := range t.all {
		if at.own == nil || at.own.function != f {
			continue
		}
		l.Total += w.time
		l.samples += w.samples
		lines.at(at.own).add(*w)
		callers.at(at.path.above(f)).add(*w)
		if innermost := at.path.function; innermost == f {
			l.Self += w.time
		} else if innermost.module != f.module {
			libraries.at(innermost.module).add(*w)
		}
	}
	hottest, _ := heaviest(&lines)
	l.File, l.Line = hottest.file, hottest.number
	if library, w := heaviest(&libraries); w.time > l.Total/2 {
		l.library = library
	}
	l.callers = commonCallers(&callers)
	return l
}

// heaviest returns zero values for an empty table.
func heaviest[K comparable](t *table[K, weight]) (key K, most weight) {
	for k, w := range t.all {
		if most == (weight{}) || w.time > most.time {
			key, most = k, *w
		}
	}
	return key, most
}

// above returns the path that called a function on p, or nil.
func (p *path) above(f *function) *path {
	for p != nil && p.function != f {
		p = p.caller
	}
	if p == nil {
		return nil
	}
	return p.caller
}

// own returns the innermost part of p that ends in a named function of the program's own, or nil.
func (p *path) own() *path {
	for p != nil && p.function != nil {
		if p.function.isNamed(code.Program) {
			return p
		}
		p = p.caller
	}
	return nil
}

// commonCallers names the program's own functions that most of the time of some paths came through, innermost first.
// Where paths part and join again, it goes on from where they have joined.
func commonCallers(paths *table[*path, weight]) (names []string) {
	var whole time.Duration
	var through table[*function, weight]
	for p, w := range paths.all {
		whole += w.time
		for p = p.own(); p != nil; p = p.caller.own() {
			through.at(p.function).add(*w)
		}
	}
	main, _ := heaviest(paths)
	for p := main.own(); p != nil && len(names) < mostCallers; p = p.caller.own() {
		if isCommon(through.values[p.function].time, whole) {
			names = append(names, p.function.name)
		}
	}
	return slices.Clip(names)
}

// isCommon reports whether a part is enough to speak for the whole.
func isCommon(part, whole time.Duration) bool { return part >= whole-whole/3 }
