// Package text writes reports for a terminal.
package text

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
)

type view struct {
	name  string
	write func(*printer, *model.Result)
}

var commonViews = []view{
	{"findings", (*printer).findings}, {"flat", (*printer).flat}, {"top-down", (*printer).topDown},
	{"bottom-up", (*printer).bottomUp}, {"threads", (*printer).threads}, {"blame", (*printer).blame},
	{"graph", (*printer).graphs}, {"memory", (*printer).memory}, {"transfers", (*printer).transfers},
	{"ranks", (*printer).ranks}, {"losses", (*printer).losses},
}

// mpiViews need a result that has Communication.
var mpiViews = []view{{"calls", (*printer).calls}, {"messages", (*printer).messages}, {"waits", (*printer).waits}, {"path", (*printer).path}}

// sampleViews need one that has Sampling.
var sampleViews = []view{{"functions", (*printer).functions}}

// metricViews need one that has Metrics.
var metricViews = []view{{"metrics", (*printer).metrics}}

var views = slices.Concat(commonViews, mpiViews, sampleViews, metricViews)

// Views returns the names of the views.
func Views() []string { return namesOf(views) }

// viewsOf leaves out those that cannot have anything to show.
func viewsOf(r *model.Result) []string {
	names := namesOf(commonViews)
	if r.Communication != nil {
		names = append(names, namesOf(mpiViews)...)
	}
	if r.Sampling != nil {
		names = append(names, namesOf(sampleViews)...)
	}
	if len(r.Metrics) > 0 {
		names = append(names, namesOf(metricViews)...)
	}
	return names
}

func namesOf(views []view) (names []string) {
	for _, v := range views {
		names = append(names, v.name)
	}
	return names
}

// Write writes the named views, or else a summary, with at most top rows in a list.
func Write(w io.Writer, r *model.Result, top int, names []string) error {
	p := &printer{out: bufio.NewWriter(w), top: top, brief: len(names) == 0 && top > 0, names: words.NamesOf(r, briefName)}
	for _, name := range names {
		if !slices.Contains(Views(), name) {
			return fmt.Errorf("there is no view %q; there are %s", name, strings.Join(Views(), ", "))
		}
	}
	for _, line := range Heading(r) {
		p.line(line)
	}
	if len(names) == 0 {
		p.summary(r)
	}
	if slices.Equal(names, Views()) {
		names = viewsOf(r)
	}
	for _, name := range names {
		p.line()
		switch {
		case slices.Contains(viewsOf(r), name):
			views[slices.Index(Views(), name)].write(p, r)
		case slices.Contains(namesOf(sampleViews), name):
			p.line("--view ", name, ": these traces have no samples of call stacks; ", whyNoSamples(r))
		case slices.Contains(namesOf(metricViews), name):
			p.line("--view ", name, ": these traces have no counters or gauges")
		default:
			p.line("--view ", name, ": these traces have no MPI calls")
		}
	}
	return p.out.Flush()
}

// Heading returns the lines that say what a report covers, and how far to trust it.
// They are not escaped.
func Heading(r *model.Result) []string {
	lines := []string{fmt.Sprintf("%s wall time, %d events, %s", units.Duration(r.Wall), r.Notifications, losses(r))}
	lines = append(lines, overhead(r)...)
	if lacksScheduling(r) && slices.ContainsFunc(r.Findings, costsTime) {
		lines[len(lines)-1] += "; waits for a CPU are unseen"
	}
	note := func(parts ...string) { lines = append(lines, "note: "+strings.Join(parts, "")) }
	if r.Exit != nil && r.Exit.Status != 0 {
		note("the command ended with ", r.Exit.String())
	}
	if r.Communication != nil {
		lines = append(lines, ending(r.Communication)...)
	}
	if w := r.Within; w != nil {
		note("narrowed to the ", units.Duration(r.Window), " within ", w.Name, ": ", units.Count(w.Count, "time"),
			" from ", units.Moment(w.From), " to ", units.Moment(w.To))
	} else if s := r.Selection; s.From > 0 || s.To > 0 {
		note("narrowed to the ", units.Duration(r.Window), " from ", units.Moment(s.From))
	}
	if names := slices.Concat(r.Selection.Streams, r.Selection.Names); len(names) > 0 {
		note("narrowed to ", strings.Join(names, ", "))
	}
	if len(r.Where) > 0 {
		note(noteOfConditions(r))
	}
	if r.Skipped > 0 && len(r.Threads) > 0 {
		note("the run's start is missing, so a thread's time before its first span counts as idle, even if it worked or waited")
	}
	if r.Stalled > 0 {
		note("threads waited ", units.Duration(r.Stalled), " for the recorder; a larger --buffer would shorten that")
	}
	if r.Displaced > 0 {
		note("other programs, or weft's recorder, probably had the CPUs: that cost about ", units.Duration(r.Displaced), ", which no finding counts")
	}
	if len(r.Only) > 0 {
		note("recorded only ", strings.Join(r.Only, ", "))
	}
	if len(r.Exclude) > 0 {
		note("recorded without ", strings.Join(r.Exclude, ", "))
	}
	if slices.ContainsFunc(r.Spans, func(s model.Span) bool { return s.LaunchOnly }) {
		note("spans marked (launch only) cover the launch of work on a device, and not its execution")
	}
	if c := r.Communication; c != nil {
		lines = append(lines, timeInMPI(c))
		if text := unmatched(c.Unmatched); text != "" {
			note(text)
		}
	}
	if slow := slowRank(r.Job); slow != "" {
		lines = append(lines, slow)
	}
	if lacksSpansUnexplained(r) {
		note("there are no spans, only what the kernel saw; if you expected some, check the build (as for -fopenmp) with `weft doctor PROGRAM`")
	}
	for _, text := range r.Notes {
		note(text)
	}
	return lines
}

// lacksSpansUnexplained is true of the profile of a plain program, which may have been meant to have a runtime.
func lacksSpansUnexplained(r *model.Result) bool {
	s := r.Selection
	isNarrowed := s.From > 0 || s.To > 0 || len(s.Streams)+len(s.Names) > 0
	isFiltered := len(r.Only)+len(r.Exclude) > 0
	isExplained := isNarrowed || isFiltered || len(r.Notes) > 0
	return r.Sampling != nil && len(r.Spans) == 0 && !isExplained
}

// overhead returns a line, or none if the system only watched and took no sample.
func overhead(r *model.Result) []string {
	took := fmt.Sprintf("tracing took an estimated %s from the threads (%s)", units.Duration(r.Overhead), overheadShare(r))
	hasNoSpans := len(r.Spans) == 0 && r.Inferred == 0
	switch {
	case hasNoSpans && r.Notifications > 0 && r.Overhead == 0:
		return nil
	case hasNoSpans && r.Sampling != nil:
		return []string{took}
	default:
		return []string{fmt.Sprintf("weft inferred %d of them; %s", r.Inferred, took)}
	}
}

func lacksScheduling(r *model.Result) bool {
	return !slices.ContainsFunc(r.Threads, func(t model.Thread) bool { return t.Scheduling != nil })
}

func costsTime(f model.Finding) bool { return f.Cost > 0 }

func overheadShare(r *model.Result) string {
	whole, name := r.ProcessTime, "each rank's own time, on average"
	switch {
	case r.ProcessTime == 0:
		whole, name = r.Wall, "the wall time"
	case r.Job == nil:
		name = "each process's own time, on average"
	}
	return fmt.Sprintf("%.2f%% of %s", 100*float64(r.Overhead)/float64(max(whole, 1)), name)
}

// losses gives a number only where it is known. What a limit left out is counted, in a note.
func losses(r *model.Result) string {
	isCounted := r.Complete && (!r.Unfinished || r.Discarded > 0)
	switch {
	case isCounted:
		return fmt.Sprint(r.Lost, " lost")
	case r.Lost > 0:
		return fmt.Sprint("at least ", r.Lost, " lost")
	default:
		return "an unknown number lost"
	}
}

// The summary gives so many findings in full. Of more, it gives one fewer, and a line to each of the rest.
const fullFindings = 4

func (p *printer) summary(r *model.Result) {
	if len(r.Spans) == 0 {
		p.summaryWithoutSpans(r)
		return
	}
	p.line()
	p.findings(r)
	if r.Efficiency != nil {
		p.line()
		p.efficiency(r)
	}
	p.line()
	rows := r.Spans
	if p.brief {
		rows = foldKernels(rows)
	}
	p.spanTable(r, rows, "SELF TOTAL COUNT MEDIAN MAX IMBAL", func(s model.Span) []string {
		return []string{
			units.Duration(s.Self), units.Duration(s.Total), count(s), units.Duration(s.P50), units.Duration(s.Max), imbalance(s),
		}
	})
	if len(rows) < len(r.Spans) {
		p.line("kernels are ranked by their total, and the OpenMP beneath them is in --view flat")
	}
	p.footnote(r)
	if len(r.Functions) > 0 {
		p.line()
		p.briefFunctions(r)
	}
	p.line()
	p.line("more: --view ", strings.Join(viewsOf(r), "|"), ", or --html FILE")
}

// summaryWithoutSpans is a profile, if there is one.
func (p *printer) summaryWithoutSpans(r *model.Result) {
	if len(r.Findings) > 0 {
		p.line()
		p.findings(r)
	}
	if r.Sampling == nil {
		return
	}
	p.line()
	p.briefFunctions(r)
	if s := r.Sampling; s.Spinning+s.InMPI > s.CPU()/noteRatio {
		p.spinning(s)
	}
	if r.Sampling.Samples > 0 {
		p.line()
		p.line("more: --view functions|top-down|bottom-up|threads, or --html FILE")
	}
}

// foldKernels leaves out the teams that only implement kernels, whose names mean
// nothing to the user, and ranks those kernels by their total time instead.
func foldKernels(spans []model.Span) []model.Span {
	isKernel := func(s model.Span) bool { return s.Imbalance != nil && !traits.OfStream(s.Stream).HasTeams }
	inner := make(map[model.Place]bool)
	for _, s := range spans {
		inner[s.Place] = inner[s.Place] || s.Inner
	}
	rows := slices.DeleteFunc(slices.Clone(spans), func(s model.Span) bool { return inner[s.Place] })
	if len(rows) == len(spans) || !slices.ContainsFunc(rows, isKernel) {
		return spans
	}
	lists.SortBy(rows, func(s model.Span) time.Duration {
		if isKernel(s) {
			return s.Total
		}
		return s.Self
	})
	return rows
}

// Price says what a finding costs.
func Price(f model.Finding, r *model.Result) string {
	if f.Cost == 0 {
		return units.Bytes(f.Bytes)
	}
	return units.Duration(f.Cost) + " (" + units.Share(f.Cost, r.Window) + ")"
}

func (p *printer) findings(r *model.Result) {
	if len(r.Findings) == 0 {
		p.line(NoFindings(r))
	}
	shown := lists.First(r.Findings, p.top)
	inFull := len(shown)
	if p.brief && inFull > fullFindings {
		inFull = fullFindings - 1
	}
	for i, f := range shown {
		p.line(number(i+1), ". ", withPeriod(f.Kind, f.Period), ", ", Price(f, r), ": ", f.Label())
		if i < inFull {
			p.line("   ", f.Message)
			p.line("   fix: ", f.Remedy)
		}
	}
	p.more(len(r.Findings) - len(shown))
	if r.Shortfall != "" {
		p.line("note: ", r.Shortfall)
	}
}
