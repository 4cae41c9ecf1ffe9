package scale

// Which constructs stop scaling, and why.

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// nearlyAll is the share from which a part stands for the whole.
const nearlyAll = 0.9

func isTeam(s model.Span) bool { return kindOf(s.Construct).Role == traits.Region }

// isCompared leaves out waiting, which is an effect, and the spans that only repeat others.
func isCompared(s model.Span) bool {
	switch kind := kindOf(s.Construct); {
	case s.Inner, kind.Lifelong, kind.Duplicate, kind.Role == traits.Member:
		return false
	case kind.CoversTeam, kind.Role.IsLibraryCall():
		return true
	default:
		return s.Activity == stream.Active.String()
	}
}

// comparison has an index for each run of a series.
type comparison struct {
	series
	indexes     []*index
	first, last *index
	// workGrowth is what more work costs the largest run.
	workGrowth time.Duration
}

func (s series) constructs(budgets []budget) []model.ScaledCode {
	c := comparison{series: s, workGrowth: s.growth(budgets[0], budgets[len(s)-1], s.largest())[words.WorkGrowth]}
	for _, r := range s {
		c.indexes = append(c.indexes, newIndex(r))
	}
	c.first = c.indexes[0]
	c.last = c.indexes[len(s)-1]

	all := []model.ScaledCode{}
	isDone := make(map[model.Construct]bool)
	for _, span := range c.last.Spans {
		key := keyOf(span.Construct)
		if isDone[key] || !isCompared(span) {
			continue
		}
		isDone[key] = true
		if code, stops := c.construct(span.Construct); stops {
			all = append(all, code)
		}
	}
	all = append(c.innermost(all), c.serialCode()...)
	sortByLoss(all)
	return all
}

// wallOf returns nil if the run has no such construct. A run that made no such call spent no time in it.
func (x *index) wallOf(key model.Construct) *time.Duration {
	span, exists := x.spans[key]
	switch {
	case kindOf(key).Role.IsLibraryCall():
		return new(x.perRank(span.Total))
	case exists:
		return new(x.covered[key])
	default:
		return nil
	}
}

func (c *comparison) construct(of model.Construct) (_ model.ScaledCode, stopsScaling bool) {
	key := keyOf(of)
	wall := *c.last.wallOf(key)
	if !c.stopsScaling(wall, wall) {
		return model.ScaledCode{}, false
	}
	code := model.ScaledCode{Construct: of}
	for _, x := range c.indexes {
		code.Walls = append(code.Walls, x.wallOf(key))
	}
	before, now := c.first.contentsOf(key), c.last.contentsOf(key)
	losses := c.growth(c.first.lossesIn(key, before), c.last.lossesIn(key, now), c.last.run)
	if inSmallest := code.Walls[0]; inSmallest != nil {
		code.Ideal = c.ideal(*inSmallest, c.last.workers())
	} else {
		code.Ideal = max(0, wall-losses.sum())
	}
	code.Lost = wall - code.Ideal
	if !c.stopsScaling(wall, code.Lost) {
		return model.ScaledCode{}, false
	}

	why := explain(code.Lost)
	why.offer(losses)
	role := kindOf(key).Role
	if role == traits.JoinJob || role == traits.LeaveJob {
		why.offer(budget{words.JobSetup: code.Lost})
	}
	longer := c.last.perWorker(now.work) - c.ideal(c.first.perWorker(before.work), c.last.workers())
	queued := c.queuedPartOf(longer)
	if c.last.lackedCPUs() { // then they also make threads wait for each other
		queued = c.queuedPartOf(why.left)
	}
	why.offer(budget{c.last.causeOfWaitForCPUs(): queued, words.WorkGrowth: longer - queued})
	if role.IsLibraryCall() {
		why.offer(budget{words.InMPI: code.Lost})
	}
	why.offer(c.growth(c.first.unshared(key, before), c.last.unshared(key, now), c.last.run))
	code.Causes = why.causes()
	return code, true
}

// queuedPartOf splits the growth of some spans as that of the whole run is split. Waits for a CPU lengthen them as more work does.
func (c *comparison) queuedPartOf(growth time.Duration) time.Duration {
	queued := max(0, c.last.waitForCPUs()-c.ideal(c.first.waitForCPUs(), c.last.workers()))
	return min(queued, times(max(0, growth), ratio(queued, queued+max(0, c.workGrowth))))
}

// lossesIn returns the losses of a construct and of those inside it. For the calls of MPI inside it, it has only their time.
func (x *index) lossesIn(key model.Construct, in contents) budget {
	b := make(budget)
	isCall := kindOf(key).Role.IsLibraryCall()
	for _, l := range x.Losses {
		place := keyOf(model.Construct{Place: l.Place}).Place
		isOfCall := traits.OfStream(l.Stream).CallPrefix != ""
		if l.Side == "" && isOfCall == isCall {
			b[l.Cause] += times(l.Cost, in.shares[place])
		}
	}
	if !isCall {
		b[words.InMPI] = x.perRank(x.spans[key].InMPI)
	}
	return b
}

// unshared returns what a construct lost because its ranks had uneven shares, or only one thread ran it.
// The losses have that where it was waited for, if at all.
func (x *index) unshared(key model.Construct, in contents) budget {
	b := make(budget)
	mean := x.covered[key]
	if ranks, exists := x.overRanks[key]; exists {
		mean = times(mean, ratio(ranks.Mean, ranks.Max))
		b[model.LossImbalance] = x.covered[key] - mean
	}
	if ranAlone := times(x.perRank(in.work), nearlyAll) <= mean; ranAlone && !traits.OfStream(key.Stream).HasTeams {
		b[model.LossSerial] = x.perRank(in.work) - x.perWorker(in.work)
	}
	return b
}

// innermost leaves out a construct if one inside it has nearly all that it loses, and explains that as well.
func (c *comparison) innermost(all []model.ScaledCode) []model.ScaledCode {
	inside := make(map[model.Construct]contents)
	for _, code := range all {
		inside[code.Construct] = c.last.contentsOf(keyOf(code.Construct))
	}
	holds := func(outer, inner model.ScaledCode) bool {
		return inside[outer.Construct].constructs[keyOf(inner.Construct)]
	}
	return slices.DeleteFunc(slices.Clone(all), func(outer model.ScaledCode) bool {
		return slices.ContainsFunc(all, func(inner model.ScaledCode) bool {
			share := inside[outer.Construct].shares[keyOf(inner.Construct).Place]
			isInside := holds(outer, inner) && !holds(inner, outer)
			losesAsMuch := times(inner.Lost, share) >= times(outer.Lost, nearlyAll)
			explainsAsMuch := times(explained(inner), share) >= times(explained(outer), nearlyAll)
			return isInside && losesAsMuch && explainsAsMuch
		})
	})
}

func explained(code model.ScaledCode) (sum time.Duration) {
	for _, c := range code.Causes {
		if c.Cause != model.LossUnexplained {
			sum += c.Cost
		}
	}
	return sum
}

// stretch is code that has no span, and is known by the construct next to it.
type stretch struct {
	place model.Place
	side  string
}

func stretchOf(l model.Loss) stretch {
	return stretch{keyOf(model.Construct{Place: l.Place}).Place, l.Side}
}

func isSerialStretch(l model.Loss) bool { return l.Cause == model.LossSerial && l.Side != "" }

// serialCode returns the stretches that one thread ran. Only a run that has several threads shows them.
func (c *comparison) serialCode() (all []model.ScaledCode) {
	walls := make([]map[stretch]time.Duration, len(c.series))
	for i, r := range c.series {
		walls[i] = r.serialWalls()
	}
	isDone := make(map[stretch]bool)
	for _, l := range c.last.Losses {
		key := stretchOf(l)
		wall, exists := walls[len(walls)-1][key]
		if !exists || isDone[key] {
			continue
		}
		isDone[key] = true
		shared := wall / time.Duration(c.last.threads)
		code := model.ScaledCode{Construct: model.Construct{Place: l.Place}, Side: l.Side, Ideal: shared, Walls: make([]*time.Duration, len(walls))}
		for i := range walls {
			if seen, wasSeen := walls[i][key]; wasSeen {
				code.Walls[i] = &seen
			}
		}
		serial := wall - shared
		if inSmallest := code.Walls[0]; inSmallest != nil {
			code.Ideal = c.ideal(*inSmallest, c.last.workers())
			serial -= c.ideal(*inSmallest-*inSmallest/time.Duration(c.first.threads), c.last.workers())
		}
		code.Lost = wall - code.Ideal
		if c.stopsScaling(wall, code.Lost) {
			why := explain(code.Lost)
			why.offer(budget{model.LossSerial: serial})
			why.offer(budget{words.WorkGrowth: code.Lost})
			code.Causes = why.causes()
			all = append(all, code)
		}
	}
	return all
}

// serialWalls works back from the losses: all threads but one lose the time of serial code.
func (r *run) serialWalls() map[stretch]time.Duration {
	walls := make(map[stretch]time.Duration)
	for _, l := range r.Losses {
		if isSerialStretch(l) && r.threads > 1 {
			walls[stretchOf(l)] += times(l.Cost, float64(r.threads)/float64(r.threads-1))
		}
	}
	return walls
}
