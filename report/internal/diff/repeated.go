package diff

// Repeated runs are judged by the spread between them.

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/weft/weft/report/model"
)

// residueShare of the waits for a CPU may stay in a time that leaves them out. A thread comes back from each to cold caches.
const residueShare = 0.02

// repeated is a comparison in which at least one side has several runs.
type repeated struct {
	splits []split
	// hasScheduling says that every run's waits for a CPU are known.
	hasScheduling bool
	// shortest is the least wall time of any run, less what other programs took.
	shortest time.Duration
}

// evidence is what the runs say of one change.
type evidence struct {
	change *model.Change
	// time is the figure of a run that total is of.
	time  func(figures) time.Duration
	total *trial
	// steadier is a figure that grows with the total, and that noise moves less. It may be nil.
	steadier *trial
}

// offer takes a second figure, if it varies less than the total.
func (e *evidence) offer(second *trial) {
	if second.variation() < e.total.variation() {
		second.total = e.total
		e.steadier = second
	}
}

func compareRepeated(before, after *Runs) *model.Difference {
	r := repeated{splits: splitsOf(before.Len(), after.Len()), hasScheduling: !before.lacksScheduling && !after.lacksScheduling}
	pairs := match(before.rows, after.rows, align)
	d := &model.Difference{
		Spans: make([]model.SpanChange, len(pairs)),
		Test:  &model.Test{Name: "permutation", Splits: len(r.splits), Level: levelOf(r.splits)},
	}
	walls := slices.Concat(before.walls, after.walls)
	r.shortest = slices.MinFunc(walls, func(a, b figures) int { return cmp.Compare(a.own(), b.own()) }).own()
	wall := r.measure(&d.Wall, walls)
	if r.hasScheduling {
		wall.offer(r.trialOf(walls, func(f figures) time.Duration { return f.running }))
	}
	d.Test.Resolution = float64(max(sigmas*d.Wall.Spread, floorFor(r.shortest))) / float64(max(d.Wall.Old, 1))

	// Waits are many and noisy, and are never a regression. So they are tested apart, and do not blunt the test of the rest.
	work, waits := []evidence{wall}, []evidence{}
	for i, p := range pairs {
		c := &d.Spans[i]
		*c = p.identity()
		e := r.measureSpan(c, slices.Concat(figuresOf(p.before, before.Len()), figuresOf(p.after, after.Len())))
		switch {
		case p.isStray():
			c.Verdict = model.Same
		case c.Verdict != "":
		case canRegress(*c):
			work = append(work, e)
		default:
			waits = append(waits, e)
		}
	}
	r.judge(work)
	r.judge(waits)
	return d
}

// isStray holds for a construct that only one side has, and not in most of its runs. That may be chance.
func (p pair) isStray() bool {
	if p.before != nil && p.after != nil {
		return false
	}
	runs, having := cmp.Or(p.before, p.after).runs, 0
	for _, f := range runs {
		if f.count > 0 {
			having++
		}
	}
	return 2*having <= len(runs)
}

func figuresOf(r *row, runs int) []figures {
	if r == nil {
		return make([]figures, runs)
	}
	return r.runs
}

func (r *repeated) trialOf(runs []figures, figure func(figures) time.Duration) *trial {
	values := make([]float64, len(runs))
	for i, f := range runs {
		values[i] = float64(figure(f))
	}
	return newTrial(values, r.splits[0], r.shortest)
}

// means returns those of the true sides.
func (t *trial) means() (before, after time.Duration) {
	return time.Duration(math.Round(t.recorded.before.mean)), time.Duration(math.Round(t.recorded.after.mean))
}

// measure fills in the times of a change. They leave out what other programs took, unless the runs then agree
// less. That is so if the program works until a deadline, and takes no longer for having waited.
func (r *repeated) measure(c *model.Change, runs []figures) evidence {
	whole, own := r.trialOf(runs, figures.whole), r.trialOf(runs, figures.own)
	e := evidence{change: c, time: figures.whole, total: whole}
	if r.hasScheduling && !whole.isSteadierThan(own.series) {
		e.time, e.total = figures.own, own
	}
	wholeOld, wholeNew := whole.means()
	c.Old, c.New = e.total.means()
	c.OldDisplaced, c.NewDisplaced = wholeOld-c.Old, wholeNew-c.New
	c.Spread = time.Duration(e.total.recorded.spread(0))
	return e
}

func (r *repeated) measureSpan(c *model.SpanChange, runs []figures) evidence {
	e := r.measure(&c.Change, runs)
	oldCount, newCount := r.trialOf(runs, func(f figures) time.Duration { return time.Duration(f.count) }).means()
	c.OldCount, c.NewCount = uint64(oldCount), uint64(newCount)
	oldOutside, newOutside := r.trialOf(runs, func(f figures) time.Duration { return e.time(f) - f.inMPI }).means()
	c.OldInMPI, c.NewInMPI = c.Old-oldOutside, c.New-newOutside
	hasFewSpans := slices.ContainsFunc(runs, func(f figures) bool { return f.count < leastForMedian })
	if !hasFewSpans { // a stall in a few spans does not move their median
		e.offer(r.trialOf(runs, func(f figures) time.Duration { return f.median * time.Duration(f.count) }))
	}
	return e
}

// judge gives verdicts, with one level for the whole family.
func (r *repeated) judge(family []evidence) {
	floor := floorFor(r.shortest)
	var trials []*trial
	for _, e := range family {
		if e.total.width() < float64(floor) {
			continue
		}
		trials = append(trials, e.total)
		if e.steadier != nil {
			trials = append(trials, e.steadier)
		}
	}
	for _, t := range trials {
		t.floor = float64(floor)
	}
	runTrials(trials, r.splits)
	for _, e := range family {
		witness := r.witnessOf(e)
		e.change.Chance = witness.chance
		e.change.Verdict = verdict(*e.change, max(floor, doubtAbout(*e.change)), r.isClear(witness))
	}
}

// doubtAbout returns how much of a change may come of the slower side having had the busier machine.
func doubtAbout(c model.Change) time.Duration {
	busier := c.NewDisplaced - c.OldDisplaced
	if c.New < c.Old {
		busier = -busier
	}
	return time.Duration(residueShare * float64(busier))
}

// witnessOf returns the total, unless only the steadier figure shows the change clearly.
func (r *repeated) witnessOf(e evidence) *trial {
	if r.isClear(e.total) || e.steadier == nil {
		return e.total
	}
	if r.isClear(e.steadier) && bearsOut(e.steadier.recorded.growth(), e.total.recorded.growth()) {
		return e.steadier
	}
	return e.total
}

func (r *repeated) isClear(t *trial) bool {
	return t.chance <= levelOf(r.splits) && math.Abs(t.score()) > sigmas
}
