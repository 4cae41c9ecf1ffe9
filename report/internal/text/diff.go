package text

import (
	"bufio"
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
	changed := slices.DeleteFunc(slices.Clone(d.Spans), func(c model.SpanChange) bool { return top > 0 && c.Verdict == model.Same })
	if len(changed) > 0 {
		p.line()
		table(p, "OLD NEW CHANGE SPREAD COUNT | VERDICT KIND WHERE NAME", changed, p.change)
	}
	if same := len(d.Spans) - len(changed); same > 0 {
		p.line()
		p.line(units.Count(same, "construct"), " changed by less than the spread, or too little to matter; --top 0 shows all")
	}
	return p.out.Flush()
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
		spread = units.Share(c.Spread, c.Old)
	}
	if c.OldCount != c.NewCount {
		count = number(c.OldCount) + " -> " + count
	}
	if c.OldLine != c.Line && c.OldLine != 0 {
		where += " (was " + number(c.OldLine) + ")"
	}
	return []string{units.Duration(c.Old), units.Duration(c.New), growth(c.Change), spread, count, c.Verdict, words.Sort(c.Construct), where, p.name(c.Name)}
}
