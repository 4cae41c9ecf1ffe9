package text

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/model"
)

// Section is a part of a comparison of sizes, for the terminal or the page. Its text is not escaped.
type Section struct {
	Title string
	// Header is as for [table]. The lines come after the rows.
	Header  string
	Rows    [][]string
	LeftOut int
	Lines   []string
}

// ScalingSections are all that is said of a comparison.
type ScalingSections struct {
	Heading                                                  []string
	Runs, Factors, Causes, Constructs, Functions, Projection Section
}

// WriteScaling writes at most top constructs and functions, or all if top is 0.
func WriteScaling(w io.Writer, s *model.Scaling, top int) error {
	p := &printer{out: bufio.NewWriter(w)}
	all := Scaling(s, top)
	for _, line := range all.Heading {
		p.line(line)
	}
	for _, section := range []Section{all.Runs, all.Factors, all.Causes, all.Constructs, all.Functions, all.Projection} {
		if section.Title == "" {
			continue
		}
		p.line()
		p.line(section.Title)
		if len(section.Rows) > 0 {
			shortenedTable(p, section.Header, section.Rows, section.LeftOut, slices.Clone)
		}
		for _, line := range section.Lines {
			p.line(line)
		}
	}
	return p.out.Flush()
}

// Scaling leaves a section empty if it has nothing to say.
func Scaling(s *model.Scaling, top int) ScalingSections {
	first, last := s.Runs[0], s.Runs[len(s.Runs)-1]
	from := sizeOf(first.ScaledSize)
	if last.Threads == 1 && first.Threads == 1 {
		from = units.Count(first.Ranks, "rank")
	}
	all := ScalingSections{
		Heading: []string{fmt.Sprintf("from %s to %s: speed-up %.2f, efficiency %s, if the problem is the same",
			from, sizeOf(last.ScaledSize), last.Speedup, units.Percent(last.Efficiency))},
		Runs: scaledRuns(s), Factors: scaledFactors(s), Causes: scaledCauses(s), Projection: projection(s),
		Constructs: scaledCode(s, "Constructs that stop scaling: wall time at each size", s.Constructs, top),
		Functions:  scaledCode(s, "Functions that stop scaling: wall time at each size, estimated from samples", s.Functions, top),
	}
	for _, note := range s.Notes {
		all.Heading = append(all.Heading, "note: "+note)
	}
	return all
}

func sizeOf(s model.ScaledSize) string { return words.Size(s.Ranks, s.Threads) }

// ShortSize writes ranks and threads as in "4x2".
func ShortSize(s model.ScaledSize) string { return fmt.Sprint(s.Ranks, "x", s.Threads) }

const sizeHeader = "RANKS THREADS WALL SPEED-UP EFFICIENCY"

func sizeCells(s model.ScaledSize) []string {
	return []string{number(s.Ranks), number(s.Threads), units.Duration(s.Wall), fmt.Sprintf("%.2f", s.Speedup), units.Percent(s.Efficiency)}
}

// unseen fills a cell that has no figure.
const unseen = "-"

func scaledRuns(s *model.Scaling) Section {
	section := Section{Title: "Runs, against the smallest. WORK is that of all threads together", Header: sizeHeader + " WORK | RUN"}
	for _, r := range s.Runs {
		work := unseen
		if r.WorkGrowth > 0 {
			work = fmt.Sprintf("%.2fx", r.WorkGrowth)
		}
		section.Rows = append(section.Rows, append(sizeCells(r.ScaledSize), work, r.Name))
	}
	return section
}

func sizesHeader(s *model.Scaling) string {
	var sizes []string
	for _, r := range s.Runs {
		sizes = append(sizes, ShortSize(r.ScaledSize))
	}
	return strings.Join(sizes, " ")
}

// factor is a row of the table of efficiencies. of returns nil for a run that lacks it.
type factor struct {
	name string
	of   func(*model.Efficiency) *float64
}

func threadFactor(name string, of func(*model.Efficiency) float64) factor {
	return factor{name, func(e *model.Efficiency) *float64 {
		if e.Threads <= 1 {
			return nil
		}
		return new(of(e))
	}}
}

func rankFactor(name string, of func(*model.RankEfficiency) float64) factor {
	return factor{name, func(e *model.Efficiency) *float64 {
		if e.MPI == nil {
			return nil
		}
		return new(of(e.MPI))
	}}
}

// schedulingFactor is a part of the threads' synchronisation, as in a report. It stands alone if no run has that.
func schedulingFactor(s *model.Scaling) factor {
	name := "  scheduling"
	if slices.ContainsFunc(s.Runs, func(r model.ScaledRun) bool { return r.Factors != nil && r.Factors.Threads > 1 }) {
		name = "    with scheduling"
	}
	return factor{name, func(e *model.Efficiency) *float64 { return e.Scheduling }}
}

func factorsOf(s *model.Scaling) []factor {
	communication := []factor{
		rankFactor("  MPI: serialisation", func(e *model.RankEfficiency) float64 { return e.Serialisation }),
		rankFactor("  MPI: transfer", func(e *model.RankEfficiency) float64 { return e.Transfer }),
	}
	if slices.ContainsFunc(s.Runs, func(r model.ScaledRun) bool { return r.Factors != nil && r.Factors.MPI != nil && r.Factors.MPI.Unsplit }) {
		communication = []factor{rankFactor("  MPI: communication", func(e *model.RankEfficiency) float64 { return e.Serialisation * e.Transfer })}
	}
	return slices.Concat([]factor{
		{"parallel efficiency", func(e *model.Efficiency) *float64 { return &e.Parallel }},
		rankFactor("  MPI: load balance", func(e *model.RankEfficiency) float64 { return e.LoadBalance }),
	}, communication, []factor{
		threadFactor("  threads: load balance", func(e *model.Efficiency) float64 { return e.LoadBalance }),
		threadFactor("  threads: serial", func(e *model.Efficiency) float64 { return e.Serial }),
		threadFactor("  threads: synchronisation", func(e *model.Efficiency) float64 { return e.Synchronisation }),
		schedulingFactor(s),
	})
}

func scaledFactors(s *model.Scaling) (section Section) {
	for _, f := range factorsOf(s) {
		row := slices.Repeat([]string{unseen}, len(s.Runs))
		for i, r := range s.Runs {
			if r.Factors != nil && f.of(r.Factors) != nil {
				row[i] = units.Percent(*f.of(r.Factors))
			}
		}
		if slices.ContainsFunc(row, func(cell string) bool { return cell != unseen }) {
			section.Title = "Efficiency within each run, by ranks x threads"
			section.Rows = append(section.Rows, append(row, f.name))
		}
	}
	section.Header = sizesHeader(s) + " | FACTOR"
	return section
}

// A cause has a row if it is this share of some run.
const leastCauseShare = 0.01

// MainCauses returns those that matter in some run, in the order of the largest run.
func MainCauses(s *model.Scaling) (causes []string) {
	for _, r := range slices.Backward(s.Runs) {
		for _, c := range r.Causes {
			if float64(c.Cost.Abs()) >= leastCauseShare*float64(r.Wall) && !slices.Contains(causes, c.Cause) {
				causes = append(causes, c.Cause)
			}
		}
	}
	return causes
}

// CostOf returns that of one cause in a run.
func CostOf(cause string, r model.ScaledRun) time.Duration {
	if i := slices.IndexFunc(r.Causes, func(c model.ScalingCause) bool { return c.Cause == cause }); i >= 0 {
		return r.Causes[i].Cost
	}
	return 0
}

func signed(d time.Duration) string {
	switch {
	case d == 0:
		return "0"
	case d < 0:
		return "-" + units.Duration(-d)
	default:
		return units.Duration(d)
	}
}

func scaledCauses(s *model.Scaling) Section {
	causes := MainCauses(s)
	if len(causes) == 0 {
		return Section{}
	}
	section := Section{Title: "Wall time beyond the ideal, by ranks x threads", Header: sizesHeader(s) + " | CAUSE"}
	addRow := func(name string, cost func(model.ScaledRun) time.Duration) {
		var row []string
		for _, r := range s.Runs {
			row = append(row, signed(cost(r)))
		}
		section.Rows = append(section.Rows, append(row, name))
	}
	addRow("in all", func(r model.ScaledRun) time.Duration { return r.Wall - r.Ideal })
	for _, cause := range causes {
		addRow("  "+words.CauseOfScaling(cause), func(r model.ScaledRun) time.Duration { return CostOf(cause, r) })
	}
	return section
}

// CodeNames says what each entry is, without its location.
func CodeNames(all []model.ScaledCode, isBrief bool) (names []string) {
	for _, code := range all {
		names = append(names, code.Name, code.Caller)
	}
	p := &printer{brief: isBrief, names: words.NewNames(names, briefName)}
	names = nil
	for _, code := range all {
		name := model.Place{Name: p.name(code.Name), Caller: p.name(code.Caller)}.Title()
		switch {
		case code.Side != "":
			name = "the code " + code.Side + " " + name
		case code.Kind != model.KindFunction:
			name += " [" + words.Sort(code.Construct) + "]"
		}
		names = append(names, name)
	}
	return names
}

func scaledCode(s *model.Scaling, title string, all []model.ScaledCode, top int) Section {
	if len(all) == 0 {
		return Section{}
	}
	shown := lists.First(all, top)
	section := Section{Title: title, Header: sizesHeader(s) + " IDEAL LOST | WHY WHERE NAME", LeftOut: len(all) - len(shown)}
	names := CodeNames(shown, top > 0)
	for at, code := range shown {
		row := slices.Repeat([]string{unseen}, len(code.Walls))
		for i, wall := range code.Walls {
			if wall != nil {
				row[i] = signed(*wall)
			}
		}
		section.Rows = append(section.Rows, append(row, signed(code.Ideal), signed(code.Lost), why(code), code.Location(), names[at]))
	}
	return section
}

// The reason for a loss names so many causes, each with at least this share of it.
const mostReasons, leastReasonShare = 2, 0.15

func why(code model.ScaledCode) string {
	var named []model.ScalingCause
	for i, c := range lists.First(code.Causes, mostReasons) {
		if i == 0 || float64(c.Cost) >= leastReasonShare*float64(code.Lost) {
			named = append(named, c)
		}
	}
	var reasons []string
	for _, c := range named {
		reason := words.CauseOfScaling(c.Cause)
		if isOnly := float64(c.Cost) > (1-leastReasonShare)*float64(code.Lost); !isOnly {
			reason += " " + units.Share(c.Cost, code.Lost)
		}
		reasons = append(reasons, reason)
	}
	return strings.Join(reasons, ", ")
}

func projection(s *model.Scaling) Section {
	p := s.Projection
	if p.Refused != "" {
		return Section{Title: "No projection: " + p.Refused}
	}
	section := Section{Title: "Projection, not measured", Header: sizeHeader + " |", Lines: []string{"model: " + formula(p)}}
	for _, size := range p.Sizes {
		section.Rows = append(section.Rows, sizeCells(size))
	}
	if p.HeldOutError != nil {
		largest := s.Runs[p.Fitted[len(p.Fitted)-1]]
		section.Lines = append(section.Lines, fmt.Sprintf("it is within %.1f%% of %d sizes; a fit to the smaller ones misses %s by %.1f%%",
			100*p.Misfit, len(p.Fitted), sizeOf(largest.ScaledSize), 100*math.Abs(*p.HeldOutError)))
	}
	for _, caveat := range p.Caveats {
		section.Lines = append(section.Lines, "note: "+caveat)
	}
	return section
}

func formula(p model.Projection) string {
	name, overhead := "Amdahl's law", ""
	switch p.Model {
	case words.AmdahlLog:
		overhead = " + " + units.Duration(p.Overhead) + " x log2(n)"
	case words.AmdahlLinear:
		overhead = " + " + units.Duration(p.Overhead) + " x n"
	}
	if overhead != "" {
		name += " with overhead"
	}
	return fmt.Sprintf("%s, %s + %s / n%s, for n threads in all", name, signed(p.Serial), signed(p.Parallel), overhead)
}
