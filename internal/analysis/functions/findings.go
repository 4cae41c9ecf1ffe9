package functions

// What samples add to a finding: the functions that ran there, and their callers. Its kind, stream and cost stay.

import (
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/analysis/functions/code"
	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/payload"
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
	mostLetters = 80 // of a name in a message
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
		d := p.inSpans(b.Construct).digest(mostLeaders)
		addFunctions(f, leadFor(d, b.Ran), d)
		p.NameCallers(f)
		return
	}
	t := p.inStretches(func(s stretch) bool { return s.Cause == b.Cause && is(s.Row, &b.Construct) && is(s.Next, b.Other) })
	d := t.digest(mostLeaders)
	isWellSampled := d.samples >= leastSamples && d.time >= b.Ran/sampledRatio
	if l, isFound := t.standingFor(d); isFound && isWellSampled && b.Line == 0 {
		moveToFunction(f, b, l, d.time)
	}
	addFunctions(f, leadFor(d, b.Ran), d)
	addCallers(f, "; called from ")
	if len(sampledOf(f).Functions) > 0 && isWellSampled && b.Cause != model.CauseStartup {
		adviseOnSerialCalls(f, d)
	}
}

// NameGaps takes a finding of the serial code between many pairs of regions.
func (p *Profile) NameGaps(f *model.Finding, isIn func(after, before *rows.Row) bool) {
	if p == nil {
		return
	}
	t := p.inStretches(func(s stretch) bool { return s.Cause == model.CauseBetween && isIn(s.Row, s.Next) })
	addFunctions(f, "; between regions it ran ", t.digest(mostLeaders))
}

// leadFor introduces the functions of code that ran for so long. Their shares are of the samples, which may show little of that.
func leadFor(d digest, ran time.Duration) string {
	if isCommon(d.time, ran) {
		return "; it ran "
	}
	return "; samples show only " + units.Duration(d.time) + " of work in it: "
}

// standingFor returns the function to call a tally after, given its digest.
func (t *tally) standingFor(d digest) (_ leader, isFound bool) {
	named := d.named()
	if len(named) > 0 && named[0].Total >= d.time/2 {
		return named[0], true
	}
	if l, isFound := t.around(); isFound || len(named) == 0 {
		return l, isFound
	}
	return named[0], true
}

// moveToFunction makes a function the place of serial code. It is for regions that have no line, and so mean little to a user.
func moveToFunction(f *model.Finding, b model.Blame, l leader, whole time.Duration) {
	subject := "serial code"
	switch b.Cause {
	case model.CauseBetween:
		f.After = new(b.Place)
		if b.Other != nil {
			f.Before = new(b.Other.Place)
		}
	case model.CauseBefore:
		f.Before = new(b.Place)
	default:
		subject = "the code before the runtime started"
	}
	f.Place = model.Place{Stream: f.Stream, Name: l.Name, File: l.File, Line: l.Line, Module: l.Module, Offset: l.offset}
	f.Side = ""
	setCallers(f, l.callers)
	cause := subject + ", with " + units.Share(l.Total, whole) + " of its samples in this function, " + words.Ran(b)
	f.Message = strings.Replace(f.Message, words.Cause(b), cause, 1)
}

// adviseOnSerialCalls is for serial code that is mostly a library's, which a user cannot make parallel.
func adviseOnSerialCalls(f *model.Finding, d digest) {
	var libraries table[string, weight]
	for _, l := range d.leaders {
		if l.library != "" && !code.IsSystem(l.library) {
			libraries.at(l.library).add(weight{l.Total, l.samples})
		}
	}
	if library, w := heaviest(&libraries); isCommon(w.time, d.time) {
		f.Remedy = "make several calls of " + brief(library) + " at once, or let it use threads; or else use more ranks and fewer threads"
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
	p.NameRegion(f)
}

// NameRegion takes a finding whose remedy is to change a region. If that is a library's, only its caller can be changed.
func (p *Profile) NameRegion(f *model.Finding) {
	p.NameCallers(f)
	isLibrarys := code.Classify(payload.Payload{Module: f.Module}).Owner == code.Library
	if isLibrarys && len(sampledOf(f).Callers) > 0 {
		f.Remedy = "this region is " + brief(f.Module) + "'s: have " + brief(sampledOf(f).Callers[0]) +
			" give it larger pieces of work or only one thread; or else use more ranks and fewer threads"
	}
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
		setFunctions(f, functionsOf(named))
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
	setCallers(f, slices.DeleteFunc(commonCallers(&paths), func(name string) bool { return name == f.Name || name == f.Caller }))
	addCallers(f, "; "+brief(f.Name)+" is called from ")
}
