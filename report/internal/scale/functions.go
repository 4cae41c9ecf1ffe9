package scale

// Which sampled functions stop scaling. They are matched by name, since the sizes may have programs of their own.

import (
	"math"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
)

// A function's CPU time has grown only if that is so many times what the chance of sampling explains.
const sigmas = 3

// leastSamples is how many a function needs for anything to be said of it.
const leastSamples = 5

// profile has the times of a run's functions, by name.
type profile struct {
	*run
	// period is what one sample stands for.
	period time.Duration
	// cpu is the self time on all threads. alone is the part while the rest of a team was idle, and busiest the most of one thread.
	cpu, alone, busiest map[string]time.Duration
	// uneven is the wall time by which that thread held up the others, beside the time alone.
	uneven map[string]time.Duration
}

func (r *run) isSampled() bool { return r.Sampling != nil && r.Sampling.Working > 0 }

func newProfile(r *run, b budget) *profile {
	p := &profile{
		run: r, period: r.Sampling.Work / time.Duration(r.Sampling.Working),
		cpu: make(map[string]time.Duration), alone: make(map[string]time.Duration),
		busiest: make(map[string]time.Duration), uneven: make(map[string]time.Duration),
	}
	for _, f := range r.Functions {
		p.cpu[f.Name] += f.Self
		p.busiest[f.Name] = max(p.busiest[f.Name], f.Busiest)
	}
	if r.threads > 1 && slices.ContainsFunc(r.Spans, isTeam) {
		p.addAlone()
	}
	p.addUneven(r.Window - b[words.WorkGrowth] - b[words.JobSetup] - r.waitForCPUs())
	return p
}

// addAlone takes the functions that a first thread ran outside any team, and those in a single. It claims no more
// than the losses do: the rest of a team may have gone on, and so may threads that no runtime announced.
func (p *profile) addAlone() {
	code := make(aloneCode)
	code.add(p.TopDown, nil)
	lost := make(map[model.Place]time.Duration)
	for _, l := range p.Losses {
		if l.Cause != model.LossSerial {
			continue
		}
		if isInSingle := l.Side == "" && code[l.Place] != nil; isInSingle {
			lost[l.Place] += l.Cost
		} else {
			lost[outsideTeams] += l.Cost
		}
	}
	for place, functions := range code {
		var sum time.Duration
		for _, self := range functions {
			sum += self
		}
		share := min(1, ratio(lost[place], p.perRank(sum)-p.perWorker(sum)))
		for name, self := range functions {
			p.alone[name] += times(self, share)
		}
	}
}

// aloneCode has the self times of functions, by the place of the single that they ran in, or under outsideTeams.
type aloneCode map[model.Place]map[string]time.Duration

var outsideTeams model.Place

// add takes calls that are in such a place, or nil for the work of a team.
func (a aloneCode) add(calls []*model.Call, in *model.Place) {
	for _, c := range calls {
		switch kindOf(c.Construct).Role {
		case traits.InitialTask:
			a.add(c.Children, &outsideTeams)
		case traits.Single:
			a.add(c.Children, &c.Place)
		case traits.Region, traits.Member, traits.Task:
			a.add(c.Children, nil)
		default:
			if in != nil && c.Kind == model.KindFunction {
				a.of(*in)[c.Name] += c.Self
			}
			a.add(c.Children, in)
		}
	}
}

func (a aloneCode) of(place model.Place) map[string]time.Duration {
	if a[place] == nil {
		a[place] = make(map[string]time.Duration)
	}
	return a[place]
}

// addUneven takes the wall time that the run lost. It claims no more: while one thread ran a function, the others may have run another.
func (p *profile) addUneven(lost time.Duration) {
	workers := float64(p.ranksRead * p.threads)
	// The busiest of many threads is some way above the mean by chance alone.
	enoughSigmas := max(sigmas, 1+math.Sqrt(2*math.Log(workers)))
	var sum time.Duration
	for name, busiest := range p.busiest {
		b := p.budgetOf(name)
		lost -= b[model.LossSerial]
		chance := math.Sqrt(float64(b[words.WorkGrowth]) * float64(p.period) * (1 - 1/workers))
		if excess := busiest - b.sum(); busiest >= leastSamples*p.period && float64(excess) > enoughSigmas*chance {
			p.uneven[name] = excess
			sum += excess
		}
	}
	share := min(1, ratio(max(0, lost), sum))
	for name, uneven := range p.uneven {
		p.uneven[name] = times(uneven, share)
	}
}

// budgetOf splits the least wall time that a function can have taken.
func (p *profile) budgetOf(name string) budget {
	b := budget{
		words.WorkGrowth: p.perWorker(p.cpu[name]),
		model.LossSerial: p.perRank(p.alone[name]) - p.perWorker(p.alone[name]),
	}
	if ranOnOneThread := p.busiest[name] >= times(p.cpu[name], nearlyAll); ranOnOneThread {
		b[model.LossSerial] += p.uneven[name]
	} else {
		b[model.LossImbalance] = p.uneven[name]
	}
	return b
}

func (s series) functions(budgets []budget) []model.ScaledCode {
	all := []model.ScaledCode{}
	if !s[0].isSampled() || !s.largest().isSampled() {
		return all
	}
	profiles := make([]*profile, len(s))
	for i, r := range s {
		if r.isSampled() {
			profiles[i] = newProfile(r, budgets[i])
		}
	}
	isDone := make(map[string]bool)
	for _, f := range s.largest().Functions {
		if isDone[f.Name] {
			continue
		}
		isDone[f.Name] = true
		if code, stops := s.function(f, profiles); stops {
			all = append(all, code)
		}
	}
	sortByLoss(all)
	return all
}

func (s series) function(f model.Function, profiles []*profile) (_ model.ScaledCode, stopsScaling bool) {
	first, last := profiles[0], profiles[len(profiles)-1]
	before, now := first.budgetOf(f.Name), last.budgetOf(f.Name)
	growth := s.growth(before, now, last.run)
	chance := math.Hypot(first.errorOfTotal(f.Name), last.errorOfTotal(f.Name)) / float64(last.workers())
	if math.Abs(float64(growth[words.WorkGrowth])) < sigmas*chance {
		delete(growth, words.WorkGrowth)
	}
	hasFewSamples := last.cpu[f.Name] < leastSamples*last.period
	lost := now.sum() - s.ideal(before.sum(), last.workers())
	if hasFewSamples || !s.stopsScaling(now.sum(), min(lost, growth.sum())) {
		return model.ScaledCode{}, false
	}
	why := explain(lost)
	why.offer(growth)
	place := model.Place{Name: f.Name, File: f.File, Line: f.Line, Module: f.Module}
	code := model.ScaledCode{
		Construct: model.Construct{Place: place, Kind: model.KindFunction},
		Walls:     make([]*time.Duration, len(profiles)), Ideal: now.sum() - lost, Lost: lost, Causes: why.causes(),
	}
	for i, p := range profiles {
		if p != nil {
			code.Walls[i] = new(p.budgetOf(f.Name).sum())
		}
	}
	return code, true
}

// errorOfTotal is the standard error of a function's CPU time on all the ranks, read or not.
func (p *profile) errorOfTotal(name string) float64 {
	return math.Sqrt(float64(p.cpu[name])*float64(p.period)) * float64(p.ranks) / float64(p.ranksRead)
}
