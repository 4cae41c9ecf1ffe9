package text

import (
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/model"
)

func count(s model.Span) string {
	if s.Truncated > 0 {
		return "*" + number(s.Count)
	}
	return number(s.Count)
}

func imbalance(s model.Span) string {
	if s.Imbalance == nil {
		return ""
	}
	return units.Percent(*s.Imbalance)
}

func (p *printer) footnote(r *model.Result) {
	if !slices.ContainsFunc(r.Spans, func(s model.Span) bool { return s.Truncated > 0 }) {
		return
	}
	if r.Window < r.Wall {
		p.line("* includes truncated spans: they cross the edge of the window, or events are missing")
	} else {
		p.line("* includes truncated spans: the program ended inside them, or events are missing")
	}
}

func (p *printer) flat(r *model.Result) {
	p.line("Time by construct; AT is when the slowest began")
	p.spanTable(r, r.Spans, "SELF TOTAL COUNT MIN MEDIAN P99 MAX AT IMBAL", func(s model.Span) []string {
		return []string{
			units.Duration(s.Self), units.Duration(s.Total), count(s), units.Duration(s.Min), units.Duration(s.P50),
			units.Duration(s.P99), units.Duration(s.Max), units.Moment(s.Slowest.At), imbalance(s),
		}
	})
	p.footnote(r)
}

func (p *printer) topDown(r *model.Result) {
	p.line("Top down: the time of all threads, with what ran inside each")
	p.tree(r.TopDown, " > ")
}

func (p *printer) bottomUp(r *model.Result) {
	p.line("Bottom up: the self time of all threads, with what each ran inside")
	p.tree(r.BottomUp, " < ")
}

// tree puts a link between the functions that share a line.
func (p *printer) tree(forest []*model.Call, link string) {
	var whole time.Duration
	for _, c := range forest {
		whole += c.Total
	}
	if p.top > 0 {
		forest = p.withChainsJoined(forest, link)
	}
	shown := lists.Prune(forest, p.top)
	depths := make(map[*model.Call]int)
	table(p, "TOTAL SHARE SELF COUNT | NAME", lists.Flatten(shown), func(c *model.Call) []string {
		for _, child := range c.Children {
			depths[child] = depths[c] + 1
		}
		self := ""
		if c.Self > 0 {
			self = units.Duration(c.Self)
		}
		total, count, name := units.Duration(c.Total), number(c.Count), c.Label()+" ["+words.Sort(c.Construct)+"]"
		if c.Estimated {
			total = "~" + total
		}
		if c.Kind == model.KindFunction {
			name = c.Name
		}
		if c.Estimated && c.Count == 0 {
			count = ""
		}
		return []string{total, units.Share(c.Total, whole), self, count, strings.Repeat("  ", depths[c]) + name}
	})
	p.more(len(lists.Flatten(forest)) - len(lists.Flatten(shown)))
	if slices.ContainsFunc(lists.Flatten(shown), func(c *model.Call) bool { return c.Estimated }) {
		p.line("~ marks a row that is estimated from samples")
	}
	if slices.ContainsFunc(lists.Flatten(shown), func(c *model.Call) bool { return c.Sampled > 0 && c.Self > 0 }) {
		p.line("above functions, a span's SELF is the time that samples do not show, as in the kernel or off the CPU")
	}
}
