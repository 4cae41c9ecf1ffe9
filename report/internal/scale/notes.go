package scale

// How far a comparison can be trusted.

import (
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// leastInCommon is the share of a run's time that must be in code which the smallest run has too.
const leastInCommon = 0.1

// mismatch gives the signs that the runs are not of one problem.
func (s series) mismatch(results []model.ScaledRun) (notes []string) {
	for _, size := range s {
		for _, r := range size.repeats {
			if isAnotherProgram(s[0], r) && isAnotherProgram(r, s[0]) {
				notes = append(notes, fmt.Sprintf("%s and %s have next to no code in common: are they runs of one program?", s[0].name, r.name))
			}
		}
	}
	last := results[len(results)-1]
	growth := float64(s.largest().workers()) / float64(s[0].workers())
	if growth > 1 && last.WorkGrowth >= max(1/nearlyAll, nearlyAll*growth) && !s.largest().lackedCPUs() {
		notes = append(notes, fmt.Sprintf("the work grew as fast as the threads did; if the problem grew too, the weak-scaling efficiency on %s is %s",
			s.largest().size(), units.Percent(last.Speedup)))
	}
	if s[0].Selection.To > 0 {
		notes = append(notes, "--to stops each run at a different point of its work; --within takes the same part of each")
	}
	return notes
}

// isAnotherProgram reports whether r spent its time in constructs and functions that other lacks. It is false if that cannot be seen.
func isAnotherProgram(r, other *run) bool {
	type source struct{ name, file string }
	known := make(map[source]bool)
	for _, s := range other.Spans {
		known[source{s.Name, path.Base(s.File)}] = true
	}
	for _, f := range other.Functions {
		known[source{f.Name, path.Base(f.File)}] = true
	}
	var all, common time.Duration
	add := func(name, file string, self time.Duration) {
		all += self
		if known[source{name, path.Base(file)}] {
			common += self
		}
	}
	if slices.ContainsFunc(other.Spans, isOwnWork) {
		for _, s := range r.Spans {
			if isOwnWork(s) {
				add(s.Name, s.File, s.Self)
			}
		}
	}
	if other.isSampled() && other.Sampling.Working >= leastSamples {
		for _, f := range r.Functions {
			add(f.Name, f.File, f.Self)
		}
	}
	return all > times(r.Window, leastInCommon) && common < times(all, leastInCommon)
}

// isOwnWork leaves out the spans that any program of a runtime has.
func isOwnWork(s model.Span) bool {
	kind := kindOf(s.Construct)
	return s.Activity == stream.Active.String() && !kind.Lifelong && !kind.Role.IsLibraryCall()
}

func (s series) notes() (notes []string) {
	note := func(format string, about series) {
		if len(about) > 0 {
			notes = append(notes, fmt.Sprintf(format, about.sizes()))
		}
	}
	if selection := s[0].Selection; selection.From > 0 {
		notes = append(notes, "the first "+units.Duration(selection.From)+" of each run is left out")
	}
	if within := s[0].Within; within != nil {
		notes = append(notes, "narrowed to the time within "+within.Name)
	}
	if s[0].isNarrowed() {
		notes = append(notes, "--stream and --name narrow the constructs, but not the runs' wall times; --within does")
	}
	if status := statusOf(s[0].Result); status != 0 {
		notes = append(notes, fmt.Sprint("every run ended with status ", status))
	}
	for _, r := range s {
		notes = append(notes, r.notes()...)
	}
	note("no runtime reported its threads, so the busy ones were counted: %s; --threads sets them", s.where(func(r *run) bool { return r.isEstimated }))
	if s[0].isSampled() != s.largest().isSampled() {
		note("functions are not compared, since there are no samples on %s", s.where(func(r *run) bool { return !r.isSampled() }))
	}
	note("the filters of the recording on %s are not those of the smallest run", s.where(func(r *run) bool { return !haveSameFilters(r, s[0]) }))
	return append(notes, s.noteOfCounts()...)
}

func (r *run) notes() (notes []string) {
	if len(r.repeats) > 1 {
		notes = append(notes, fmt.Sprintf("%s stands for %s: it is the median of %d runs, which took from %s to %s",
			r.name, r.size(), len(r.repeats), units.Duration(r.repeats[0].Window), units.Duration(r.repeats[len(r.repeats)-1].Window)))
	}
	if r.Job != nil && r.Job.Missing != "" {
		notes = append(notes, fmt.Sprintf("%s has only %d of %d ranks; a run is the folder that has them all", r.name, r.ranksRead, r.ranks))
	}
	if r.Lost > 0 {
		notes = append(notes, fmt.Sprintf("%s lost %d records, so its constructs may have taken longer than is shown", r.name, r.Lost))
	}
	if r.lackedCPUs() {
		why := "other programs probably had them"
		if r.causeOfWaitForCPUs() == model.LossCrowding {
			why = "it was oversubscribed"
		}
		notes = append(notes, fmt.Sprintf("%s lost %s of its time to waits for CPUs: %s", r.name, units.Share(r.waitForCPUs(), r.Window), why))
	}
	return notes
}

func haveSameFilters(a, b *run) bool {
	onlyOfA, excludeOfA := traits.FiltersOfEvents(a.Only, a.Exclude)
	onlyOfB, excludeOfB := traits.FiltersOfEvents(b.Only, b.Exclude)
	return slices.Equal(onlyOfA, onlyOfB) && slices.Equal(excludeOfA, excludeOfB)
}

// noteOfTinyWork explains why the work seems to shrink.
func (s series) noteOfTinyWork(budgets []budget) []string {
	last := s.largest()
	growth := s.growth(budgets[0], budgets[len(s)-1], last)
	hasShrunk := -growth[words.WorkGrowth] > times(last.Window, leastShareOfRun)
	if s[0].threads > 1 || !hasShrunk || growth[model.LossTinyWork] < -growth[words.WorkGrowth] {
		return nil
	}
	return []string{"on one thread, launching tiny work counts as work, so the others may seem to do less"}
}

// noteOfCounts says if the longest parallel region ran more often or less, as when a solver takes other steps.
func (s series) noteOfCounts() []string {
	var longest model.Span
	for _, span := range s[0].Spans {
		if isTeam(span) && span.Total > longest.Total {
			longest = span
		}
	}
	var count uint64
	for _, span := range s.largest().Spans {
		if keyOf(span.Construct) == keyOf(longest.Construct) {
			count = max(count, span.Count)
		}
	}
	before, now := longest.Count/uint64(s[0].ranksRead), count/uint64(s.largest().ranksRead)
	isAlike := float64(min(before, now)) >= nearlyAll*float64(max(before, now))
	if count == 0 || isAlike {
		return nil
	}
	return []string{fmt.Sprintf("%s ran %s on %s, but %s on %s: is the problem the same?",
		longest.Label(), units.Count(before, "time"), s[0].size(), units.Count(now, "time"), s.largest().size())}
}
