// Package scale compares the reports of one problem on different numbers of threads or ranks.
//
// The smallest run sets the ideal: on k times as many threads, everything should take a kth of the time.
// What a run, a construct or a function takes beyond that is split into causes. A worker is a thread of any rank.
package scale

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/model"
)

// Input is the report of one run. Threads, unless it is 0, is how many each rank had.
type Input struct {
	Name    string
	Result  *model.Result
	Threads int
}

// run is an input with its size.
type run struct {
	*model.Result
	name           string
	ranks, threads int
	// ranksRead is how many ranks the result adds up.
	ranksRead int
	// isEstimated says that no runtime reported its threads.
	isEstimated bool
	// repeats has all the runs of its size, the fastest first.
	repeats []*run
}

func (r *run) workers() int { return r.ranks * r.threads }

func (r *run) size() string { return words.Size(r.ranks, r.threads) }

// perRank and perWorker turn a sum over the result into wall time.
func (r *run) perRank(sum time.Duration) time.Duration { return sum / time.Duration(r.ranksRead) }

func (r *run) perWorker(sum time.Duration) time.Duration {
	return r.perRank(sum) / time.Duration(r.threads)
}

// series has the median run of each size, the smallest first.
type series []*run

func (s series) largest() *run { return s[len(s)-1] }

// ideal returns what a wall time of the smallest run should be on so many workers.
func (s series) ideal(wall time.Duration, workers int) time.Duration {
	return times(wall, float64(s[0].workers())/float64(workers))
}

func (s series) scaled(ranks, threads int, wall time.Duration) model.ScaledSize {
	speedup := ratio(s[0].Window, wall)
	growth := float64(ranks*threads) / float64(s[0].workers())
	return model.ScaledSize{Ranks: ranks, Threads: threads, Wall: wall, Speedup: speedup, Efficiency: speedup / growth}
}

func times(d time.Duration, factor float64) time.Duration { return time.Duration(float64(d) * factor) }

func ratio(part, whole time.Duration) float64 { return float64(part) / float64(max(whole, 1)) }

// Compare needs whole runs of two sizes.
func Compare(inputs []Input) (*model.Scaling, error) {
	whole, leftOut := wholeRuns(inputs)
	s := bySize(whole)
	if len(s) < 2 {
		return nil, tooFewSizes(s, leftOut)
	}
	budgets := s.budgets()
	scaling := &model.Scaling{Constructs: s.constructs(budgets), Functions: s.functions(budgets)}
	for i := range s {
		scaling.Runs = append(scaling.Runs, s.result(i, budgets))
	}
	mismatch := s.mismatch(scaling.Runs)
	scaling.Notes = append([]string{}, slices.Concat(mismatch, leftOut, s.notes(), s.noteOfTinyWork(budgets))...)
	if len(mismatch) > 0 {
		scaling.Projection.Refused = "the runs may not have done the same work"
	} else {
		scaling.Projection = s.project()
	}
	return scaling, nil
}

func tooFewSizes(s series, leftOut []string) error {
	problem := "there is no run to compare"
	if len(s) == 1 {
		problem = "runs of two sizes are needed, but there are only runs on " + s[0].size()
	}
	if len(s) == 1 && len(s[0].repeats) > 1 {
		problem += " (if that is wrong, give --threads; `weft diff` compares runs of one size)"
	}
	return errors.New(strings.Join(append([]string{problem}, leftOut...), "; "))
}

// wholeRuns returns those whose wall time is that of the whole problem, and says why the others are left out.
func wholeRuns(inputs []Input) (whole []*run, leftOut []string) {
	// Some programs never return 0.
	allEndAlike := !slices.ContainsFunc(inputs, func(in Input) bool { return statusOf(in.Result) != statusOf(inputs[0].Result) })
	for _, in := range inputs {
		if flaw := flawOf(in.Result, allEndAlike); flaw != "" {
			leftOut = append(leftOut, fmt.Sprintf("%s is left out: %s", in.Name, flaw))
		} else {
			whole = append(whole, newRun(in))
		}
	}
	slices.Sort(leftOut)
	return whole, leftOut
}

func statusOf(r *model.Result) int {
	if r.Exit == nil {
		return 0
	}
	return r.Exit.Status
}

func flawOf(r *model.Result, isStatusUsual bool) string {
	switch {
	case len(r.Covered) < len(r.Spans):
		return "a result that was read from JSON lacks the wall times of its spans"
	case statusOf(r) != 0 && (r.Exit.Signal != "" || !isStatusUsual):
		return "its command ended with " + r.Exit.String()
	case r.Communication != nil && r.Communication.Ending != nil:
		return "some of its MPI calls never returned"
	case r.Skipped > 0:
		return "it holds only the end of a run"
	case !r.Complete || r.Unfinished:
		return "its trace is incomplete"
	case r.Window <= 0:
		return "it has no time in what was selected"
	default:
		return ""
	}
}

// bySize takes the faster of two in the middle, so that all the figures of a size are those of one real run.
func bySize(runs []*run) (s series) {
	compareSizes := func(a, b *run) int {
		return cmp.Or(cmp.Compare(a.workers(), b.workers()), cmp.Compare(a.ranks, b.ranks))
	}
	slices.SortFunc(runs, func(a, b *run) int {
		return cmp.Or(compareSizes(a, b), cmp.Compare(a.Window, b.Window), cmp.Compare(a.name, b.name))
	})
	for len(runs) > 0 {
		count := 1
		for count < len(runs) && compareSizes(runs[0], runs[count]) == 0 {
			count++
		}
		median := runs[(count-1)/2]
		median.repeats = runs[:count]
		s = append(s, median)
		runs = runs[count:]
	}
	return s
}

func (s series) result(i int, budgets []budget) model.ScaledRun {
	r := s[i]
	scaled := model.ScaledRun{
		ScaledSize: s.scaled(r.ranks, r.threads, r.Window), Name: r.name,
		Repeats: len(r.repeats), Min: r.repeats[0].Window, Max: r.repeats[len(r.repeats)-1].Window,
		Ideal: s.ideal(s[0].Window, r.workers()), Factors: r.Efficiency,
	}
	if work, first := budgets[i][words.WorkGrowth], budgets[0][words.WorkGrowth]; work > 0 && first > 0 {
		scaled.Work = work * time.Duration(r.workers())
		scaled.WorkGrowth = ratio(scaled.Work, first*time.Duration(s[0].workers()))
	}
	growth := s.growth(budgets[0], budgets[i], r)
	growth[model.LossUnexplained] += r.Window - scaled.Ideal - growth.sum()
	scaled.Causes = growth.causes()
	return scaled
}
