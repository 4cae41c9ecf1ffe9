package report_test

// The views are made from the same spans, and must say the same of them.

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/subscriber"
)

func requireViewsAgree(t require.TestingT, r *report.Result) {
	requireRowsAreSound(t, r)
	requireTreesAgreeWithRows(t, r)
	requireThreadsAgreeWithRows(t, r)
	requireRanksAgreeWithRows(t, r)
}

func requireRowsAreSound(t require.TestingT, r *report.Result) {
	for _, s := range r.Spans {
		summed, count := max(s.Summed, s.Total), time.Duration(s.Count)
		require.True(t, s.Summed == 0 || s.Summed > s.Total, "%+v", s)
		require.True(t, slices.IsSorted([]time.Duration{0, s.Self, s.Total, r.Window * time.Duration(len(r.Threads))}), "%+v", s)
		require.True(t, slices.IsSorted([]time.Duration{0, s.Min, s.P25, s.P50, s.P75, s.P99, s.Max, s.Total}), "%+v", s)
		require.True(t, slices.IsSorted([]time.Duration{s.Min * count, summed, (s.Max + 1) * count}), "%+v", s)
		require.LessOrEqual(t, s.InMPI, s.Total, "%+v", s)
		require.LessOrEqual(t, s.Truncated, s.Count, "%+v", s)
	}
}

// OpenMP's pause is on a thread, and MPI's is of the whole process.
func isInTrees(s model.Span) bool {
	return s.Activity != "background" || s.Stream == "ompt" && s.Kind == "paused"
}

func requireTreesAgreeWithRows(t require.TestingT, r *report.Result) {
	var whole time.Duration
	for _, s := range r.Spans {
		if isInTrees(s) {
			whole += s.Self
		}
	}
	// A tree leaves out each call that has less than this.
	small := whole/10_000 + 1
	calls := lists.Flatten(r.TopDown)
	downward, upward := make(map[model.Construct]time.Duration), make(map[model.Construct]time.Duration)
	for _, c := range calls {
		require.LessOrEqual(t, c.Self+totalOf(c.Children), c.Total, c.Name)
		downward[c.Construct] += c.Self + c.Sampled
	}
	for _, c := range r.BottomUp {
		require.Equal(t, c.Self, c.Total, c.Name)
		require.LessOrEqual(t, totalOf(c.Children), c.Total, c.Name)
		upward[c.Construct] = c.Self
	}
	for _, s := range r.Spans {
		if !isInTrees(s) {
			continue
		}
		require.LessOrEqual(t, downward[s.Construct], s.Self, "%+v", s)
		require.InDelta(t, s.Self, downward[s.Construct], float64(small)*float64(min(s.Count, uint64(len(calls)))), "%+v", s)
		if r.Sampling == nil { // or else functions have some of it
			require.InDelta(t, s.Self, upward[s.Construct], float64(small), "%+v", s)
		}
	}
	require.InDelta(t, totalOf(r.TopDown), totalOf(r.BottomUp), float64(small)*float64(len(r.Spans)+len(r.Functions)))
}

func requireThreadsAgreeWithRows(t require.TestingT, r *report.Result) {
	var ofRows, ofThreads model.Thread
	for _, s := range r.Spans {
		isIdle := traits.OfStream(s.Stream).KindNamed(s.Kind).Idle || s.Kind == "scheduler" && s.Activity == "sleep"
		switch {
		case isIdle, s.Activity == "background":
		case s.Activity == "sleep":
			ofRows.Wait += s.Self
		case s.Activity == "overhead", s.LaunchOnly:
			ofRows.Overhead += s.Self
		default:
			ofRows.Work += s.Self
		}
	}
	for _, k := range r.Threads {
		require.GreaterOrEqual(t, min(k.Work, k.Wait, k.Overhead, k.Idle), time.Duration(0), "%+v", k)
		require.LessOrEqual(t, k.Work+k.Wait+k.Overhead+k.Idle, r.Window, "%+v", k)
		if hasNoSpans := k.Track == 0 && k.TID != 0; hasNoSpans {
			continue
		}
		ofThreads.Work += k.Work
		ofThreads.Wait += k.Wait
		ofThreads.Overhead += k.Overhead
	}
	// A wait for the recorder is in its span's self time, and a thread also works between its spans.
	require.InDelta(t, ofRows.Wait, ofThreads.Wait, float64(r.Stalled))
	require.InDelta(t, ofRows.Overhead, ofThreads.Overhead, float64(r.Stalled))
	require.GreaterOrEqual(t, ofThreads.Work+r.Stalled, ofRows.Work)
}

func requireRanksAgreeWithRows(t require.TestingT, r *report.Result) {
	if r.Job == nil {
		return
	}
	flat := make(map[model.Construct]model.Span)
	for _, s := range r.Spans {
		flat[s.Construct] = s
	}
	for _, over := range r.Job.Spans {
		require.Equal(t, flat[over.Construct].Total/time.Duration(r.Job.Ranks), over.Mean, "%+v", over)
		require.True(t, slices.IsSorted([]time.Duration{over.Min, over.Mean, over.Max, flat[over.Construct].Total}), "%+v", over)
	}
	if r.Communication == nil {
		return
	}
	for _, call := range r.Communication.Calls {
		row := flat[call.Construct]
		require.Equal(t, row.Count, call.Count, "%+v", call)
		require.Equal(t, []time.Duration{row.Total, row.Total}, []time.Duration{call.Total, call.Waiting + call.Transfer + call.Unsplit}, "%+v", call)
	}
}

// requireSameReport leaves out only how the two were asked for.
func requireSameReport(t require.TestingT, want, got *report.Result) {
	written := func(r report.Result) string {
		r.Selection, r.Within = subscriber.Selection{}, nil
		r.Notes = slices.DeleteFunc(slices.Clone(r.Notes), func(note string) bool { return strings.Contains(note, "ever within") })
		text, err := json.MarshalIndent(r, "", " ")
		require.NoError(t, err)
		return string(text)
	}
	require.Equal(t, written(*want), written(*got))
}

// times adds up what can be, over reports of parts of a trace.
type times map[string]time.Duration

func (sums times) add(r *report.Result) times {
	sums["window"] += r.Window
	for _, s := range r.Spans {
		sums[fmt.Sprint("total ", s.Construct)] += s.Total
		sums[fmt.Sprint("self ", s.Construct)] += s.Self
	}
	for _, k := range r.Threads {
		sums[fmt.Sprint("work ", k.PID, k.Track)] += k.Work
		sums[fmt.Sprint("wait ", k.PID, k.Track)] += k.Wait
	}
	for _, f := range r.Functions {
		sums["function "+f.Name] += f.Self
	}
	for key, sum := range sums {
		if sum == 0 {
			delete(sums, key)
		}
	}
	return sums
}

// program writes a random one, with recursion, teams, locks, tasks inside tasks, and samples.
type program struct {
	*script
	t *rapid.T
	// phases are when the range "phase" was open. Nothing else begins or ends at those times.
	phases  []subscriber.Selection
	inPhase bool
}

func (p *program) length() time.Duration {
	return time.Duration(rapid.SampledFrom([]int{2, 6, 100, 4000, 30_000}).Draw(p.t, "length")) * us
}

func (p *program) choice(of int) int { return rapid.IntRange(0, of-1).Draw(p.t, "choice") }
func (p *program) name() string      { return string(rune('a' + p.choice(3))) }

// code writes what the first thread does from some time on, and returns when that ends.
func (p *program) code(at time.Duration, depth int) time.Duration {
	for range p.choice(4) {
		at += p.length()
		switch choice := p.choice(5); {
		case choice == 0 && depth > 0:
			end := p.open(region, p.name(), 1, at, p.newID(), 0)
			at = p.code(at, depth-1)
			end(at)
		case choice <= 2 && depth > 0:
			at = p.phase(1, at, func(at time.Duration) time.Duration { return p.code(at, depth-1) })
		default:
			from := at
			at = p.team(p.name(), at, func() time.Duration { return p.meet("end", p.steps(from)+us, p.latest()+p.length()) })
		}
	}
	return at + p.length()
}

func (p *program) latest() (at time.Duration) {
	for _, e := range p.events {
		at = max(at, e.Time)
	}
	return at
}

func (p *program) phase(track uint64, at time.Duration, body func(time.Duration) time.Duration) time.Duration {
	const margin = 301 * time.Nanosecond
	isOutermost := !p.inPhase
	p.inPhase = true
	end := p.open(region, "phase", track, at+margin, p.newID(), 0)
	until := body(at+us) + margin
	end(until)
	if isOutermost {
		p.phases = append(p.phases, subscriber.Selection{From: at + margin, To: until})
		p.inPhase = false
	}
	return until - margin + us
}

func (p *program) steps(at time.Duration) time.Duration {
	for range p.choice(3) {
		first, second := p.work(1, at, 2), at
		if p.choice(4) == 0 { // a phase may also open in the midst of a team, and on a worker
			second = p.phase(2, at, func(at time.Duration) time.Duration { return p.work(2, at, 2) })
		}
		at = p.meetAs([]string{"barrier", "barrier_explicit"}[p.choice(2)], "step "+p.name(), first, p.work(2, second, 2))
	}
	return at
}

func (p *program) work(track uint64, at time.Duration, depth int) time.Duration {
	from := at
	at += p.length()
	if p.choice(3) == 0 {
		p.runs(track, from, at, "main "+p.name())
	}
	if depth == 0 {
		return at
	}
	sorts := []sort{task, task, region, critical, locking}
	if depth == 2 {
		sorts = append(sorts, loop, single)
	}
	for range p.choice(3) {
		end := p.open(sorts[p.choice(len(sorts))], p.name(), track, at, p.newID(), 0)
		at = p.work(track, at, depth-1)
		end(at)
	}
	return at
}

func TestViewsAgreeOnAnyProgram(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := &program{script: threads(), t: t}
		p.openMP(func() time.Duration { return p.code(0, 3) })
		requireViewsAgree(t, p.result())
		if len(p.phases) == 0 {
			return
		}
		parts := make(times)
		for _, phase := range p.phases {
			r := p.result(phase)
			requireViewsAgree(t, r)
			parts.add(r)
		}
		r := p.within(t, "phase")
		requireViewsAgree(t, r)
		requireLossesAddUp(t, r)
		require.Equal(t, parts, make(times).add(r))
		if len(p.phases) == 1 {
			requireSameReport(t, p.result(p.phases[0]), r)
		}
	})
}

func TestViewsAgreeOnAnyJob(t *testing.T) {
	const ranks, checks = 3, 40 // each writes files
	steps := rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(0, 11), ranks+1, ranks+1), 1, 8)
	for seed := range checks {
		all := steps.Example(seed)
		var run func(r rank, steps [][]int)
		run = func(r rank, steps [][]int) {
			if len(steps) == 0 {
				return
			}
			choice, rest := steps[0][ranks], steps[1:]
			r.Work(time.Duration(steps[0][r.Number]+1) * ms)
			if choice%2 == 0 {
				r.At(1).Allreduce(8)
			} else {
				r.At(2).Sendrecv((r.Number+1)%ranks, (r.Number+ranks-1)%ranks, 0, 8)
			}
			inside := min(choice/3, len(rest))
			r.In("phase", func() {
				r.Work(ms)
				run(r, rest[:inside])
			})
			run(r, rest[inside:])
		}
		paths := simulate(t, mpitest.Job{Ranks: ranks}, func(r rank) { run(r, all) })
		whole := readJob(t, paths)
		requireViewsAgree(t, whole)
		r, err := readWithin("phase", subscriber.Selection{}, paths...)
		require.NoError(t, err)
		requireViewsAgree(t, r)
		requireLossesAddUp(t, r)

		phase := rowOf(t, whole, "range", "phase")
		require.Equal(t, phase.Total, totalOf(r.TopDown), "seed %d", seed)
		require.Equal(t, phase.InMPI, rowOf(t, r, "range", "phase").InMPI, "seed %d", seed)
		require.Equal(t, phase.Total-phase.Self, phase.InMPI, "seed %d", seed)
	}
}

func everyStoredTrace(t *testing.T) (all []string) {
	for _, folder := range []string{"testdata", "../adapter/*/testdata", "../test/e2e/testdata/released/*"} {
		paths, err := filepath.Glob(folder + "/*.weft")
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		all = append(all, paths...)
	}
	return all
}

// ranOnce returns the longest few of the spans that have a name of their own.
// It returns none for several processes: each has its own time within a span, so no one window is the same.
func ranOnce(r *report.Result) []model.Span {
	counts := make(map[string]uint64)
	for _, s := range r.Spans {
		if s.Slowest.PID != r.Spans[0].Slowest.PID {
			return nil
		}
		counts[s.Name] += s.Count
	}
	once := slices.DeleteFunc(slices.Clone(r.Spans), func(s model.Span) bool {
		kind := traits.OfStream(s.Stream).KindNamed(s.Kind)
		return counts[s.Name] != 1 || s.Total == 0 || strings.Contains(s.Name, "*") || kind.Lifelong || kind.Idle
	})
	return lists.Largest(once, 3, func(s model.Span) time.Duration { return s.Total })
}

func TestViewsAgreeOnEveryStoredTrace(t *testing.T) {
	var compared int
	for _, path := range everyStoredTrace(t) {
		t.Run(path, func(t *testing.T) {
			whole := read(t, subscriber.Selection{}, path)
			requireViewsAgree(t, whole)
			requireViewsAgree(t, read(t, subscriber.Selection{From: whole.Wall / 3, To: whole.Wall * 2 / 3}, path))
			for _, s := range ranOnce(whole) {
				r, err := readWithin(s.Name, subscriber.Selection{}, path)
				require.NoError(t, err)
				requireSameReport(t, read(t, subscriber.Selection{From: s.Slowest.At, To: s.Slowest.At + s.Total}, path), r)
				compared++
			}
			for _, s := range lists.First(whole.Spans, 3) {
				if r, err := readWithin(s.Name, subscriber.Selection{}, path); err == nil { // or else it is a thread's life
					requireViewsAgree(t, r)
					requireLossesAddUp(t, r)
				}
			}
		})
	}
	assert.Greater(t, compared, 20)
}
