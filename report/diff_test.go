package report_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/report"
)

// construct runs count times, each for its length and up to noise more.
type construct struct {
	name          string
	line, count   int
	length, noise time.Duration
}

func run(seed uint64, constructs ...construct) *report.Result {
	s, random, at := goroutines(), rand.New(rand.NewPCG(seed, 0)), time.Duration(0)
	for _, c := range constructs {
		for s.line = c.line; c.count > 0; c.count-- {
			length := c.length + time.Duration(random.Int64N(int64(c.noise)+1))
			s.span(region, c.name, 1, at, at+length)
			at += length
		}
	}
	return s.result()
}

func verdicts(d *report.Difference) (all []string) {
	for _, c := range d.Spans {
		all = append(all, fmt.Sprintf("%s %d>%d %s", c.Name, c.OldLine, c.Line, c.Verdict))
	}
	return all
}

func TestDiffFollowsConstructsThatMoved(t *testing.T) {
	before := run(1, construct{"main", 10, 100, ms, 0}, construct{"main", 20, 50, 3 * ms, 0}, construct{"main", 30, 20, 5 * ms, 0},
		construct{"(lambda at a.cpp:9:5)", 0, 10, ms, 0}, construct{"(lambda at a.cpp:12:5)", 0, 10, 9 * ms, 0}, construct{"old", 5, 1, ms, 0})
	// Each is now on the line that the next had, and there is a new one above them.
	after := run(1, construct{"main", 10, 7, 4 * ms, 0}, construct{"main", 20, 100, ms, 0}, construct{"main", 30, 50, 4 * ms, 0}, construct{"main", 40, 20, 4 * ms, 0},
		construct{"(lambda at a.cpp:12:5)", 0, 10, ms, 0}, construct{"(lambda at a.cpp:15:5)", 0, 10, 9 * ms, 0})
	d := report.Diff(before, after)
	assert.ElementsMatch(t, []string{
		"main 20>30 slower", "main 30>40 faster", "main 0>10 added", "old 5>5 gone", "main 10>20 same",
		"(lambda at a.cpp:12:5) 0>0 same", "(lambda at a.cpp:15:5) 0>0 same",
	}, verdicts(d))
	assert.Equal(t, []string{"main at app.c:30 [app/unknown]"}, d.Regressions(0.33))
	assert.Empty(t, d.Regressions(0.34))
	assert.Equal(t, []string{"main at app.c:30 [app/unknown]", "the wall time"}, d.Regressions(0.05))
	assert.Contains(t, verdicts(report.Diff(after, before)), "main 10>10 gone")
}

func TestDiffSetsAChangeAgainstTheSpread(t *testing.T) {
	alarms, caught := 0, 0
	for seed := range uint64(100) {
		noisy := construct{"x", 1, 20, 0, 20 * ms}
		alarms += min(1, len(report.Diff(run(seed, noisy), run(seed+100, noisy)).Regressions(0.1)))
		steady, slower := construct{"x", 1, 20, 10 * ms, 2 * ms}, construct{"x", 1, 20, 12 * ms, 2 * ms}
		caught += min(1, len(report.Diff(run(seed, steady), run(seed+100, slower)).Regressions(0.1)))
	}
	assert.LessOrEqual(t, alarms, 1, "three in ten of these differ by over 10%")
	assert.Equal(t, 100, caught)

	usual, hiccup := construct{"x", 1, 100, ms, 10 * us}, construct{"x", 1, 1, 30 * ms, 0}
	assert.Empty(t, report.Diff(run(1, usual), run(2, usual, hiccup)).Regressions(0.1))
	slower := construct{"x", 1, 100, 1300 * us, 10 * us}
	assert.NotEmpty(t, report.Diff(run(1, usual), run(2, slower, hiccup)).Regressions(0.1), "a hiccup hides nothing")

	rest := construct{"rest", 2, 100, 10 * ms, 0}
	assert.Empty(t, report.Diff(run(1, rest, construct{"x", 1, 10, us, 0}), run(1, rest, construct{"x", 1, 10, 50 * us, 0})).Regressions(0.1))
}

func TestThreadsThatAlwaysDifferAreNoSpreadOfTheWallTime(t *testing.T) {
	uneven := func(slow time.Duration) *report.Result {
		s := threads()
		return s.openMP(func() (at time.Duration) {
			for range 10 {
				at = s.team("x", at, func() time.Duration {
					s.span(loop, "x", 1, at, at+slow)
					s.span(loop, "x", 2, at, at+ms)
					return s.meet("x", at+slow, at+ms)
				})
			}
			return at
		}).result()
	}
	assert.Equal(t, []string{"x [ompt/parallel]", "the wall time"}, report.Diff(uneven(40*ms), uneven(52*ms)).Regressions(0.1))
}

func TestDiffWithholdsWhatMissingEventsCouldExplain(t *testing.T) {
	whole := run(1, construct{"less", 1, 100, 3 * ms, 0}, construct{"more", 2, 10, ms, 0}, construct{"even", 3, 10, ms, 0}, construct{"old", 4, 1, ms, 0})
	for how, spoil := range map[string]func(*report.Result){
		"cut":        func(r *report.Result) { r.Complete = false },
		"unfinished": func(r *report.Result) { r.Unfinished = true },
		"lossy":      func(r *report.Result) { r.Lost = 1 },
		"the end":    func(r *report.Result) { r.Skipped = ms },
	} {
		part := run(1, construct{"less", 1, 10, 3 * ms, 0}, construct{"more", 2, 10, 5 * ms, 0}, construct{"even", 3, 10, ms, 0})
		assert.Equal(t, "faster", report.Diff(whole, part).Wall.Verdict)
		spoil(part)
		forth, back := report.Diff(whole, part), report.Diff(part, whole)
		assert.Equal(t, []string{"incomparable", "incomparable"}, []string{forth.Wall.Verdict, back.Wall.Verdict}, how)
		assert.ElementsMatch(t, []string{"less 1>1 incomparable", "more 2>2 slower", "even 3>3 incomparable", "old 4>4 incomparable"}, verdicts(forth), how)
		assert.ElementsMatch(t, []string{"less 1>1 incomparable", "more 2>2 faster", "even 3>3 incomparable", "old 0>4 incomparable"}, verdicts(back), how)
	}
}
