package diff

// The test of repeated runs. If nothing has changed, the labels "old" and "new" are arbitrary. So a change
// is set against those that other splits of the same runs into two sides would show. That assumes
// nothing of how times are distributed.
//
// Each split counts with the highest score of any series, which is Westfall and Young's step-down maxT.
// So the level holds for all series together, however many there are, and those that move
// together cost no more than one. It holds only if the series were chosen without regard to the labels.

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	// level is the chance of a false alarm that the test allows. It is under 1 in 20 by a margin, for a machine that drifts.
	level = 0.04
	// mostSplits are tried. If there are more, they are drawn, from a fixed seed.
	mostSplits = 2000
	// One run in so many, the slowest, is set aside on each side. A busy machine only ever adds time.
	slowestOneIn = 5
	// leastVariation is the share by which runs are taken to differ, even if those at hand happen to agree.
	leastVariation = 0.01
	// stallShare of the wall time is taken to land on any construct by chance. Without it, one stall in a tiny one would outscore all else.
	stallShare = 0.002
)

// split says of each run whether it is taken to be new.
type split []bool

// splitsOf returns ways to split the runs into sides of these sizes. The first is the true one.
func splitsOf(oldRuns, newRuns int) []split {
	recorded := split(slices.Concat(make([]bool, oldRuns), slices.Repeat([]bool{true}, newRuns)))
	all := []split{recorded}
	for next := recorded.next(); next != nil; next = next.next() {
		if len(all) == mostSplits {
			return drawSplits(recorded)
		}
		all = append(all, next)
	}
	return all
}

// next returns the split that follows in lexical order, or nil after the last.
func (s split) next() split {
	for i := len(s) - 2; i >= 0; i-- {
		if !s[i] && s[i+1] {
			next := slices.Clone(s)
			next[i], next[i+1] = true, false
			slices.Reverse(next[i+2:])
			return next
		}
	}
	return nil
}

func drawSplits(recorded split) []split {
	random := rand.New(rand.NewPCG(1, 1))
	all := []split{recorded}
	for len(all) < mostSplits {
		drawn := slices.Clone(recorded)
		random.Shuffle(len(drawn), func(i, j int) { drawn[i], drawn[j] = drawn[j], drawn[i] })
		all = append(all, drawn)
	}
	return all
}

// levelOf is higher than level if the splits are too few to reach that.
func levelOf(splits []split) float64 { return max(level, 1/float64(len(splits))) }

// series is one figure in every run, the smallest first.
type series []reading

type reading struct {
	run   int
	value float64
}

func seriesOf(values []float64) series {
	s := make(series, len(values))
	for run, value := range values {
		s[run] = reading{run, value}
	}
	slices.SortFunc(s, func(a, b reading) int { return cmp.Compare(a.value, b.value) })
	return s
}

// width returns the most that any split could make the sides differ by.
func (s series) width() float64 { return s[len(s)-1].value - s[0].value }

// moments sum up values, by Welford's method. squares is of their distances from the mean.
type moments struct{ count, mean, squares float64 }

func (m *moments) add(value float64) {
	distance := value - m.mean
	m.count++
	m.mean += distance / m.count
	m.squares += distance * (value - m.mean)
}

// variation returns the standard deviation of all runs, as a share of their mean.
func (s series) variation() float64 {
	var all moments
	for _, r := range s {
		all.add(r.value)
	}
	return math.Sqrt(all.squares/all.count) / max(all.mean, 1)
}

// scatter returns the width without the widest gap, which may be a true change.
func (s series) scatter() float64 {
	var widestGap float64
	for i := 1; i < len(s); i++ {
		widestGap = max(widestGap, s[i].value-s[i-1].value)
	}
	return s.width() - widestGap
}

// isSteadierThan does not look at which runs are new, so the test may follow it.
func (s series) isSteadierThan(other series) bool {
	return s.scatter() < other.scatter() && s.variation() < other.variation()
}

// setAside returns how many of the runs of a side are: one of 4 to 8, two of 9 to 13.
func setAside(runs int) int { return (runs + 1) / slowestOneIn }

// contrast is the two sides of a split, each without its slowest runs.
type contrast struct{ before, after moments }

func (s series) contrast(isNew split) (c contrast) {
	newRuns := 0
	for _, is := range isNew {
		if is {
			newRuns++
		}
	}
	oldRuns := len(s) - newRuns
	keepOld, keepNew := float64(oldRuns-setAside(oldRuns)), float64(newRuns-setAside(newRuns))
	for _, r := range s {
		if isNew[r.run] && c.after.count < keepNew {
			c.after.add(r.value)
		} else if !isNew[r.run] && c.before.count < keepOld {
			c.before.add(r.value)
		}
	}
	return c
}

func (c contrast) change() float64 { return c.after.mean - c.before.mean }

func (c contrast) growth() float64 { return c.change() / max(c.before.mean, 1) }

// spread is the standard error of the change. The sides share one variance, so one of them may be a single run.
func (c contrast) spread(stall float64) float64 {
	variance := (c.before.squares + c.after.squares) / (c.before.count + c.after.count - 2)
	least := leastVariation * (c.before.mean + c.after.mean) / 2
	return math.Sqrt((variance + least*least + stall*stall) * (1/c.before.count + 1/c.after.count))
}

// score is Student's t.
func (c contrast) score(stall float64) float64 { return c.change() / max(c.spread(stall), 1) }

// trial is a series under test.
type trial struct {
	series
	// recorded is its contrast in the true split.
	recorded contrast
	stall    float64
	// total is the trial that a verdict is about, if this one only bears it out. A split that changes the total by less than floor scores nothing.
	total *trial
	floor float64
	// chance is the adjusted p-value, in the direction in which it changed.
	chance float64
}

func newTrial(values []float64, recorded split, wall time.Duration) *trial {
	s := seriesOf(values)
	return &trial{series: s, recorded: s.contrast(recorded), stall: stallShare * float64(wall), chance: 1}
}

func (t *trial) score() float64 { return t.recorded.score(t.stall) }

// scoreIn takes the contrasts of one split. It leaves out a change that is too small for a verdict, since that
// could raise no false alarm. So the many small constructs do not blunt the test of the large ones.
func (t *trial) scoreIn(contrastOf func(*trial) contrast) float64 {
	own := contrastOf(t)
	total := own
	if t.total != nil {
		total = contrastOf(t.total)
	}
	if math.Abs(total.change()) < t.floor {
		return 0
	}
	return own.score(t.stall)
}

// runTrials sets the chance of each, allowing for all the others.
func runTrials(trials []*trial, splits []split) {
	const slower, faster = 1, -1
	stepDown(trials, splits, slower)
	stepDown(trials, splits, faster)
}

// stepDown sets each score against the highest of its own series and of those that scored less.
func stepDown(trials []*trial, splits []split, direction float64) {
	scores := make(map[*trial]float64)
	for _, t := range trials {
		scores[t] = direction * t.scoreIn(func(t *trial) contrast { return t.recorded })
	}
	lowestFirst := slices.SortedStableFunc(slices.Values(trials), func(a, b *trial) int { return cmp.Compare(scores[a], scores[b]) })
	reached := make([]int, len(trials))
	for _, isNew := range splits {
		highest := math.Inf(-1)
		inSplit := func(t *trial) contrast { return t.contrast(isNew) }
		for i, t := range lowestFirst {
			highest = max(highest, direction*t.scoreIn(inSplit))
			if highest >= scores[t] {
				reached[i]++
			}
		}
	}
	most := 0 // no chance is less than that of a higher score
	for i, t := range slices.Backward(lowestFirst) {
		most = max(most, reached[i])
		if scores[t] > 0 {
			t.chance = float64(most) / float64(len(splits))
		}
	}
}
