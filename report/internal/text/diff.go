package text

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/model"
)

// WriteDifference writes at most top of the constructs that changed, or every construct if top is 0.
func WriteDifference(w io.Writer, d *model.Difference, top int) error {
	p := &printer{out: bufio.NewWriter(w), top: top, brief: top > 0}
	p.names = words.NamesIn(d.Spans, briefName, func(c model.SpanChange) string { return c.Name })
	p.line("wall time ", units.Duration(d.Wall.Old), " -> ", units.Duration(d.Wall.New), " (", growth(d.Wall), "): ", d.Wall.Verdict)
	p.method(d)
	changed := slices.DeleteFunc(slices.Clone(d.Spans), func(c model.SpanChange) bool { return top > 0 && c.Verdict == model.Same })
	if len(changed) > 0 {
		p.line()
		if d.Test == nil {
			table(p, "OLD NEW CHANGE SPREAD COUNT | VERDICT KIND WHERE NAME", changed, p.change)
		} else {
			table(p, "OLD NEW CHANGE SPREAD P COUNT | VERDICT KIND WHERE NAME", changed, p.testedChange)
		}
	}
	if same := len(d.Spans) - len(changed); same > 0 {
		p.line()
		p.line(units.Count(same, "construct"), " changed by less than the spread, or too little to matter; --top 0 shows all")
	}
	return p.out.Flush()
}

// A test whose level is above this has too few runs.
const mostLevel = 0.05

// method says what the verdicts rest on.
func (p *printer) method(d *model.Difference) {
	runs := number(d.OldRuns) + " old and " + units.Count(d.NewRuns, "new run")
	switch {
	case d.OldRuns == 0 || d.NewRuns == 0:
		p.line(runs)
	case d.Test == nil:
		p.line("one run a side cannot show the spread between runs, so a change may be the machine's; give five a side, as OLD... -- NEW...")
	default:
		p.line(runs, ": spread ", units.Share(d.Wall.Spread, d.Wall.Old), ", p = ", chance(d.Wall),
			" by a ", d.Test.Name, " test of ", units.Count(d.Test.Splits, "split"), ", for all constructs at once")
		if d.Test.Level > mostLevel {
			p.line("with so few runs, a false alarm has a chance of up to 1 in ", number(d.Test.Splits), "; give five a side")
		}
	}
	isDisplaced := func(c model.Change) bool { return c.OldDisplaced+c.NewDisplaced > 0 }
	if isDisplaced(d.Wall) {
		p.line("times leave out waits for CPUs that other programs had; with those, the wall time is ",
			units.Duration(d.Wall.Old+d.Wall.OldDisplaced), " -> ", units.Duration(d.Wall.New+d.Wall.NewDisplaced))
	} else if slices.ContainsFunc(d.Spans, func(c model.SpanChange) bool { return isDisplaced(c.Change) }) {
		p.line("the times of some constructs leave out waits for CPUs that other programs had")
	}
}

func chance(c model.Change) string {
	if c.Chance == 0 {
		return ""
	}
	return fmt.Sprintf("%.3f", c.Chance)
}

func (p *printer) testedChange(c model.SpanChange) []string {
	const afterSpread = 4
	return slices.Insert(p.change(c), afterSpread, chance(c.Change))
}

func growth(c model.Change) string {
	if c.Old == 0 {
		return ""
	}
	return fmt.Sprintf("%+.1f%%", 100*c.Growth())
}

func (p *printer) change(c model.SpanChange) []string {
	spread, count, where := "?", number(c.NewCount), c.Location()
	if c.Spread > 0 {
		spread = units.Share(c.Spread, cmp.Or(c.Old, c.New)) // what was added has no old time
	}
	if c.OldCount != c.NewCount {
		count = number(c.OldCount) + " -> " + count
	}
	if c.OldLine != c.Line && c.OldLine != 0 {
		where += " (was " + number(c.OldLine) + ")"
	}
	return []string{units.Duration(c.Old), units.Duration(c.New), growth(c.Change), spread, count, c.Verdict, words.Sort(c.Construct), where, p.name(c.Name)}
}
