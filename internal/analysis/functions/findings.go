package functions

// What samples add to a finding: the functions that ran there, and their callers. Its kind, stream and cost stay.

import (
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
)

const (
	// Nothing is said of code with fewer samples, and no function is named that has under half as many.
	leastSamples = 4
	// Nor is one that has less than one part in so many of that code's time.
	mentionRatio = 10
	// Serial code is called after a function only if samples show one part in so many of it. The rest may have been asleep.
	sampledRatio = 4

	mostNamed   = 3
	mostLeaders = 16
)

func is(row *rows.Row, c *model.Construct) bool {
	if row == nil || c == nil {
		return row == nil && c == nil
	}
	return row.Name() == c.Name && row.Construct() == *c
}

// inStretches adds up those that a test accepts.
func (p *Profile) inStretches(accepts func(stretch) bool) *tally {
	t := new(tally)
	for at, w := range p.stretches.all {
		if accepts(at.stretch) {
			t.add(at.spot, *w)
		}
	}
	return t
}

// inSpans adds up the work in the spans of a construct. That of a region or a kernel takes in the spans inside it.
func (p *Profile) inSpans(c model.Construct) *tally {
	t := new(tally)
	for at, w := range p.placings.all {
		for call := at.call; at.own != nil && call.Row() != nil; call = call.Parent() {
			role := call.Row().Class.Role
			if (call == at.call || role == traits.Region || role == traits.Unit) && is(call.Row(), &c) {
				t.add(at.spot, *w)
			}
		}
	}
	return t
}

// NameSerial takes a finding of serial code. Like the others here, it does nothing if p is nil.
func (p *Profile) NameSerial(f *model.Finding, b model.Blame) {
	if p == nil {
		return
	}
	if f.Side == "" {
		addFunctions(f, "; it ran ", p.inSpans(b.Construct).digest(mostLeaders))
		p.NameCallers(f)
		return
	}
	t := p.inStretches(func(s stretch) bool { return s.Cause == b.Cause && is(s.Row, &b.Construct) && is(s.Next, b.Other) })
	d := t.digest(mostLeaders)
	if d.samples >= leastSamples && d.time >= b.Ran/sampledRatio {
		p.moveToFunction(f, b, t, d)
	}
	addFunctions(f, "; it ran ", d)
	addCallers(f, "; called from ")
}

// moveToFunction makes a function the place of serial code that has no span, if one stands for it.
func (p *Profile) moveToFunction(f *model.Finding, b model.Blame, t *tally, d digest) {
	l, isFound := t.around()
	if len(d.leaders) > 0 && (d.leaders[0].Total >= d.time/2 || !isFound && d.leaders[0].Total >= d.time/3) {
		l, isFound = d.leaders[0], true
	}
	if !isFound {
		return
	}
	switch b.Cause {
	case model.CauseBetween:
		f.After = new(b.Place)
		if b.Other != nil {
			f.Before = new(b.Other.Place)
		}
	case model.CauseBefore:
		f.Before = new(b.Place)
	}
	f.Place = model.Place{Stream: f.Stream, Name: l.Name, File: l.File, Line: l.Line, Module: l.Module, Offset: l.offset}
	f.Side = ""
	f.Callers = l.callers

	subject := "ran alone"
	if !isCommon(l.Total, d.time) {
		subject = "it and the code near it ran alone"
	}
	f.Message = strings.Replace(f.Message, words.Cause(b), subject+when(f), 1)
	if l.library != "" && b.Cause != model.CauseStartup {
		f.Remedy = "its calls of " + l.library + " run on one thread: make them threaded, or several at once; or else use more ranks and fewer threads"
	}
}

// when leaves out regions that have no line, which tell a user nothing that the function does not.
func when(f *model.Finding) string {
	switch {
	case f.After == nil && f.Before == nil:
		return ", before the runtime started,"
	case f.After != nil && f.After.Line != 0:
		return " after " + f.After.Label()
	case f.After == nil && f.Before.Line != 0:
		return " before " + f.Before.Label()
	default:
		return " outside parallel regions"
	}
}

// around returns the innermost of the program's functions that most of a tally ran inside, unless that is the outermost.
func (t *tally) around() (_ leader, isFound bool) {
	var whole time.Duration
	var through table[*path, weight]
	for at, w := range t.all {
		whole += w.time
		for p := at.path.own(); p != nil; p = p.caller.own() {
			through.at(p).add(*w)
		}
	}
	var found *path
	for p, w := range through.all { // those that are common lie on one path
		if isCommon(w.time, whole) && (found == nil || p.above(found.function) != nil) {
			found = p
		}
	}
	if found == nil || found.caller.own() == nil {
		return leader{}, false
	}
	f := found.function
	l := leader{Function: model.Function{Name: f.name, Module: f.module, Total: through.values[found].time}, offset: f.offset}
	if lines := f.byHeat(); len(lines) > 0 && isCommon(l.Total, f.total) { // or else that line may be of other work
		l.File, l.Line = lines[0].file, lines[0].number
	}
	var callers table[*path, weight]
	callers.at(found.caller).add(*through.values[found])
	l.callers = commonCallers(&callers)
	return l, true
}

// NameImbalance takes a finding of imbalance among threads.
func (p *Profile) NameImbalance(f *model.Finding, of model.Construct) {
	if p == nil {
		return
	}
	on := func(cause string) digest {
		return p.inStretches(func(s stretch) bool { return s.Cause == cause && is(s.Row, &of) }).digest(mostLeaders)
	}
	if busiest := on(onBusiest); busiest.samples > 0 {
		busiest.putExcessFirst([]digest{on(onOthers)}, 1)
		addFunctions(f, "; the busiest ran ", busiest)
	} else {
		addFunctions(f, "; they ran ", p.inSpans(of).digest(mostLeaders))
	}
	p.NameCallers(f)
}

// NameSlowRank takes a finding of imbalance among ranks.
func (p *Profile) NameSlowRank(f *model.Finding, slow *model.OverRanks) {
	if p == nil {
		return
	}
	isOutsideCalls := slow.Kind == ""
	d := p.onRank(slow.SlowestRank, func(s stretch) bool {
		return isOutsideCalls && s.Cause == wholeRank || s.Cause == inSpan && is(s.Row, &slow.Construct)
	})
	addFunctions(f, "; it ran ", d)
}

// NameWait takes a finding whose message says what a late rank was doing.
func (p *Profile) NameWait(f *model.Finding, late model.Doing) {
	if p == nil {
		return
	}
	d := p.onRank(late.Rank, func(s stretch) bool {
		if late.In != nil {
			return s.Cause == inSpan && is(s.Row, late.In)
		}
		return s.Cause == betweenCalls && is(s.Row, late.After) && is(s.Next, late.Before)
	})
	if named := d.named(); len(named) > 0 {
		doing := words.Doing(late)
		ran := list(named, d.time)
		if len(named[0].callers) > 0 {
			ran += ", called from " + chain(named[0].callers)
		}
		switch {
		case late.In != nil:
			ran = doing + ", running " + ran
		case late.After != nil && late.After.Line != 0:
			ran += ", in " + doing
		}
		f.Message = strings.Replace(f.Message, "was in "+doing, "was in "+ran, 1)
		f.Functions = functionsOf(named)
	}
	p.NameCallers(f)
}

// onRank returns what a rank ran in a stretch, with what it ran more of than the other ranks first.
func (p *Profile) onRank(rank int, accepts func(stretch) bool) (own digest) {
	var others []digest
	ranks := make(map[int]bool)
	for _, s := range p.ranks {
		ranks[s.rank] = true
		switch {
		case !accepts(s.stretch):
		case s.rank != rank:
			others = append(others, s.digest)
		case s.time > own.time: // of several processes
			own = s.digest
		}
	}
	own.putExcessFirst(others, max(len(ranks)-1, 1))
	return own
}

// putExcessFirst sets each function against its mean over so many others.
func (d *digest) putExcessFirst(others []digest, count int) {
	d.leaders = slices.Clone(d.leaders)
	excess := make(map[identity]time.Duration)
	for _, other := range others {
		for _, l := range other.leaders {
			excess[l.identity()] -= l.Total / time.Duration(count)
		}
	}
	lists.SortBy(d.leaders, func(l leader) time.Duration { return l.Total + excess[l.identity()] })
}

// NameCallers takes a finding at a region or a library call. One that has a line needs no more.
func (p *Profile) NameCallers(f *model.Finding) {
	if p == nil || f.Line != 0 {
		return
	}
	var paths table[*path, weight]
	var seen uint64
	for at, sums := range p.openings.all {
		if row := at.call.Row(); row.Name() == f.Name && row.Place() == f.Place {
			paths.at(at.path).add(weight{sums.time, sums.seen})
			seen += sums.seen
		}
	}
	if seen == 0 {
		return
	}
	f.Callers = slices.DeleteFunc(commonCallers(&paths), func(name string) bool { return name == f.Name || name == f.Caller })
	addCallers(f, "; "+f.Name+" is called from ")
}

// named returns the functions that have enough samples to be named.
func (d digest) named() []leader {
	if d.samples < leastSamples {
		return nil
	}
	isSlight := func(l leader) bool { return l.samples < leastSamples/2 || l.Total < d.time/mentionRatio }
	return lists.First(slices.DeleteFunc(slices.Clone(d.leaders), isSlight), mostNamed)
}

func addFunctions(f *model.Finding, lead string, d digest) {
	named := d.named()
	if len(named) == 0 {
		return
	}
	f.Functions = functionsOf(named)
	f.Message += lead + list(named, d.time)
	if first := named[0]; len(f.Callers) == 0 && len(first.callers) > 0 {
		f.Message += "; " + first.Name + " is called from " + chain(first.callers)
	}
}

func addCallers(f *model.Finding, lead string) {
	if len(f.Callers) > 0 {
		f.Message += lead + chain(f.Callers)
	}
}

func functionsOf(leaders []leader) (all []model.Function) {
	for _, l := range leaders {
		all = append(all, l.Function)
	}
	return all
}

func chain(callers []string) string { return strings.Join(callers, " < ") }

// list writes functions as in "solve at app.c:12 (70%, mostly in libm.so.6) and pack at app.c:40 (20%)".
func list(leaders []leader, whole time.Duration) string {
	var text strings.Builder
	for i, l := range leaders {
		switch {
		case i > 0 && i == len(leaders)-1:
			text.WriteString(" and ")
		case i > 0:
			text.WriteString(", ")
		}
		text.WriteString(l.Name)
		if l.Line != 0 {
			text.WriteString(" at " + l.Location())
		}
		text.WriteString(" (" + units.Share(l.Total, whole))
		if l.library != "" {
			text.WriteString(", mostly in " + l.library)
		}
		text.WriteString(")")
	}
	return text.String()
}
