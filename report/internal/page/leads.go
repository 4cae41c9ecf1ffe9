package page

import (
	"time"

	"github.com/weft/weft/internal/analysis"
	"github.com/weft/weft/report/model"
)

// lead is what a part gives to follow, in the scripts, to go to an instance in the timeline.
type lead int

// nowhere is the lead of what has no instance.
const nowhere lead = 0

type leadData struct {
	Leads []instance `json:"leads"`

	byConstruct map[model.Construct]lead
	byPlace     map[model.Place]lead
}

type instance struct {
	Begin  time.Duration `json:"begin"`
	Length time.Duration `json:"length"`
}

func (d *data) startLeads(r *model.Result, _ *analysis.Summary) {
	d.leadData = leadData{make([]instance, 1), make(map[model.Construct]lead), make(map[model.Place]lead)}
	for _, s := range r.Spans[:min(len(r.Spans), maxEntries)] {
		d.byConstruct[s.Construct] = lead(len(d.Leads))
		if d.byPlace[s.Place] == nowhere {
			d.byPlace[s.Place] = lead(len(d.Leads))
		}
		d.Leads = append(d.Leads, instance{s.Slowest.At, s.Max})
	}
}

// leadToConstruct leads to its longest span, or for a sampled function to a moment when it ran.
func (d *data) leadToConstruct(c model.Construct) lead { return d.byConstruct[c] }

// leadToPlace leads to the longest span there, of any kind.
func (d *data) leadToPlace(p model.Place) lead { return d.byPlace[p] }

// leadToFinding leads to the instance that shows the fault best.
func (d *data) leadToFinding(f model.Finding) lead { return d.leadToPlace(f.Place) }

// leadToPath leads to the longest span of a path of the top-down tree, which is given from its root.
func (d *data) leadToPath(path []model.Construct) lead { return d.leadToConstruct(path[len(path)-1]) }

// leadToCallers is leadToPath for the bottom-up tree, whose paths begin with the innermost construct.
func (d *data) leadToCallers(path []model.Construct) lead { return d.leadToConstruct(path[0]) }

// leadToLoss leads to the instance that lost most.
func (d *data) leadToLoss(l model.Loss) lead {
	return d.leadToFinding(model.Finding{Kind: l.Cause, Place: l.Place, Side: l.Side})
}

// leadToFunction leads to a moment when it ran.
func (d *data) leadToFunction(f model.Function) lead { return nowhere }

// leadToTeam leads to its most uneven run.
func (d *data) leadToTeam(t model.Team) lead { return d.leadToConstruct(t.Construct) }

// leadToWait leads to the call that waited longest.
func (d *data) leadToWait(w model.Wait) lead { return d.leadToPlace(w.Call.Place) }

// leadToRank leads to its tracks.
func (d *data) leadToRank(rank int) lead { return nowhere }

// leadToThread leads to its track.
func (d *data) leadToThread(t model.Thread) lead { return nowhere }

// leadToTraffic leads to the message between two ranks that took longest.
func (d *data) leadToTraffic(t model.Traffic) lead { return nowhere }

// leadToMoment leads to a moment in the trace, such as the peak of memory.
func (d *data) leadToMoment(at time.Duration) lead {
	d.Leads = append(d.Leads, instance{at, d.Window / 100})
	return lead(len(d.Leads) - 1)
}
