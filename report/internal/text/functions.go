package text

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/report/model"
)

const (
	// With fewer samples of work, a share may be off by over 10 points.
	fewSamples = 100
	// With fewer still, the formula for that does not hold.
	tooFewSamples = 10
	// What samples miss gets a note from one part in so many. Every thread's last period has no sample, after all.
	noteRatio = 10
	// Beside spans, the summary has so many functions.
	summaryFunctions = 5
)

// Sampling returns the lines that split the CPU time, and say how far samples can be trusted. They are not escaped.
func Sampling(s *model.Sampling) []string {
	var parts []string
	add := func(d time.Duration, what string) {
		if d > 0 {
			parts = append(parts, fmt.Sprintf("%s %s", units.Share(d, s.CPU()), what))
		}
	}
	add(s.Work, "in functions")
	add(s.Spinning, "spinning")
	add(s.InMPI, "in MPI")
	add(s.Kernel, "in the kernel, which is not sampled")
	add(s.Unsampled, "with no sample")

	split := "no CPU time was seen"
	if len(parts) > 0 {
		split = units.Duration(s.CPU()) + " of CPU time: " + strings.Join(parts, "; ")
	}
	return append([]string{split, trust(s)}, doubts(s)...)
}

func trust(s *model.Sampling) string {
	text := units.Count(s.Samples, "sample")
	if s.Working != s.Samples {
		text += fmt.Sprintf(" (%d in functions)", s.Working)
	}
	if s.Samples+s.Missed == 0 {
		return text + ": no thread ran for long enough outside the kernel; run for longer, or raise --sample"
	}
	return fmt.Sprintf("%s; %s missed, and %s lack their outer frames", text,
		units.Percent(float64(s.Missed)/float64(s.Samples+s.Missed)), units.Percent(float64(s.Partial)/float64(max(s.Samples, 1))))
}

func doubts(s *model.Sampling) (notes []string) {
	switch {
	case s.Working == 0:
	case s.Working < tooFewSamples:
		notes = append(notes, "note: so few samples show only that a function ran, and not for how long; run for longer, or raise --sample")
	case s.Working < fewSamples:
		points := 100 / math.Sqrt(float64(s.Working)) // twice the standard error of a share of one half
		notes = append(notes, fmt.Sprintf("note: with so few samples a share may be off by %.0f points; run for longer, or raise --sample", points))
	}
	if s.Working >= fewSamples && s.Missed == 0 && s.Unsampled > s.CPU()/noteRatio {
		notes = append(notes, "note: threads that run for less than the period between samples get none; raise --sample")
	}
	if s.Partial > s.Samples/noteRatio {
		notes = append(notes, "note: callers get no total time from a stack that lacks them; see (unknown callers) in --view top-down")
	}
	return notes
}

// refusalNote starts what the recorder says when the kernel will not sample.
const refusalNote = "call stacks are not sampled: "

func whyNoSamples(r *model.Result) string {
	switch {
	case slices.ContainsFunc(r.Notes, func(note string) bool { return strings.Contains(note, refusalNote) }):
		return "the note above says why, and how to allow them"
	case len(r.Only)+len(r.Exclude) > 0:
		return "weft record takes them unless it is given --sample off, or --only or --exclude leaves out the stream sample"
	default:
		return "weft record takes them unless it is given --sample off"
	}
}

type functionRow struct {
	model.Function
	isStandIn bool
}

// functionRows returns the functions, and among them the kernel.
func functionRows(r *model.Result) []functionRow {
	s := r.Sampling
	var rows []functionRow
	for _, f := range r.Functions {
		rows = append(rows, functionRow{Function: f})
	}
	if s.Kernel > 0 {
		rows = append(rows, functionRow{model.Function{Name: "(the kernel)", Self: s.Kernel}, true})
		lists.SortBy(rows, func(f functionRow) time.Duration { return f.Self })
	}
	return rows
}

// functionTable has at most so many rows, or all for 0.
func (p *printer) functionTable(r *model.Result, rows []functionRow, most int) {
	shown := lists.First(rows, most)
	shortenedTable(p, "SELF SHARE TOTAL SHARE | WHERE FUNCTION", shown, len(rows)-len(shown), func(f functionRow) []string {
		cells := []string{"", "", "", "", f.Location(), p.name(f.Name)}
		if f.Self > 0 {
			cells[0], cells[1] = units.Duration(f.Self), units.Share(f.Self, r.Sampling.CPU())
		}
		if !f.isStandIn {
			cells[2], cells[3] = units.Duration(f.Total), units.Share(f.Total, r.Sampling.CPU())
		}
		return cells
	})
}

// briefFunctions is the summary's part.
func (p *printer) briefFunctions(r *model.Result) {
	for _, line := range Sampling(r.Sampling) {
		p.line(line)
	}
	most := p.top
	if p.brief && len(r.Spans) > 0 {
		most = min(most, summaryFunctions)
	}
	if len(r.Functions) > 0 {
		p.functionTable(r, functionRows(r), most)
	}
}

func (p *printer) functions(r *model.Result) {
	p.line("Time by function, estimated from samples; WHERE is its hottest line")
	for _, line := range Sampling(r.Sampling) {
		p.line(line)
	}
	if len(r.Functions) > 0 {
		p.functionTable(r, functionRows(r), p.top)
		p.callers(r)
	}
	if lines := HotLines(r); len(lines) > 0 {
		p.line()
		p.line("Hot lines")
		table(p, "SELF SHARE | WHERE FUNCTION", lines, func(l HotLine) []string {
			return []string{units.Duration(l.Self), units.Share(l.Self, r.Sampling.CPU()), l.Location(), l.Name}
		})
	}
	if without := timeWithoutLines(r); without > r.Sampling.Work/noteRatio {
		p.line("note: ", units.Share(without, r.Sampling.Work), " of the time in functions has no lines, as in code that was built without -g")
	}
	if len(r.Sampling.Waits) > 0 {
		p.spinning(r.Sampling)
	}
}

func (p *printer) spinning(s *model.Sampling) {
	p.line()
	p.line("Spinning and MPI, which count as no function's work")
	table(p, "TIME SHARE | MODULE FUNCTION", s.Waits, func(f model.Function) []string {
		return []string{units.Duration(f.Self), units.Share(f.Self, s.CPU()), f.Module, p.name(f.Name)}
	})
}

func timeWithoutLines(r *model.Result) (sum time.Duration) {
	for _, f := range r.Functions {
		if f.Line == 0 {
			sum += f.Self
		}
	}
	return sum
}

// callers lists the functions with the most total time, if the table by self time has left some out.
func (p *printer) callers(r *model.Result) {
	if p.top == 0 || len(r.Functions) <= p.top {
		return
	}
	p.line()
	p.line("By total time")
	rows := slices.DeleteFunc(functionRows(r), func(f functionRow) bool { return f.isStandIn })
	lists.SortBy(rows, func(f functionRow) time.Duration { return f.Total })
	p.functionTable(r, rows, p.top)
}

// HotLine is a function, with the place and the self time of one of its lines.
type HotLine = model.Function

// HotLines returns the lines of all functions, by self time.
func HotLines(r *model.Result) (all []HotLine) {
	for _, f := range r.Functions {
		for _, l := range f.Lines {
			all = append(all, HotLine{Name: f.Name, Module: f.Module, File: l.File, Line: l.Line, Self: l.Self})
		}
	}
	lists.SortBy(all, func(l HotLine) time.Duration { return l.Self })
	return all
}

// A chain of functions takes one line of a tree while each passes on all but one part in so many of the first one's time.
const chainRatio = 50

// chainEnds is how many functions are named at each end of a long chain.
const chainEnds = 2

// withChainsJoined returns a copy of a forest. Otherwise the first rows of a tree would all be of main and the like.
func (p *printer) withChainsJoined(forest []*model.Call, link string) (joined []*model.Call) {
	for _, first := range forest {
		last, self := first, first.Self
		names := []string{p.names.Short(first.Name)}
		for last.Kind == model.KindFunction && len(last.Children) > 0 {
			next := last.Children[0]
			if next.Kind != model.KindFunction || next.Total < first.Total-first.Total/chainRatio {
				break
			}
			last = next
			names = append(names, p.names.Short(next.Name))
			self += next.Self
		}
		if len(names) > 2*chainEnds+1 {
			names = slices.Concat(names[:chainEnds], []string{"..."}, names[len(names)-chainEnds:])
		}
		c := *last
		if last != first {
			c.Name = strings.Join(names, link)
		}
		c.Total = first.Total
		c.Self = self
		c.Children = p.withChainsJoined(last.Children, link)
		joined = append(joined, &c)
	}
	return joined
}
