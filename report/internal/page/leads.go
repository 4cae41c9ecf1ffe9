package page

// Which instance in the timeline each entry of the report leads to.

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis"
	"github.com/weft/weft/internal/analysis/blame"
	"github.com/weft/weft/internal/analysis/timeline"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// lead is what a part gives to follow, in the scripts, to go to an instance in the timeline.
type lead int

// nowhere is the lead of what has no instance.
const nowhere lead = 0

// destination is an instance, and what a reader is told of why it was chosen.
type destination struct {
	*timeline.Instance
	why string
}

const (
	whyLongest = "The longest of its spans."
	whyRan     = "The longest stretch in which every sample had the function on its stack."
	whyWaited  = "The longest wait here."
	whyQueued  = "The longest wait for a CPU, or where only totals were seen, the interval with the most waiting."
)

var whyOfFault = map[string]string{
	model.LossImbalance:    "The most uneven run, on the thread that was busiest.",
	model.LossSerial:       "The longest stretch of the serial code.",
	model.LossCriticalPath: "Its longest step on a critical path.",
	model.LossContention:   "The longest wait for the lock while that code held it.",
	model.LossTinyWork:     "A typical one of the tiny runs.",
	model.LossCrowding:     whyQueued,
	model.LossDisplaced:    whyQueued,
	model.LateSender:       whyWaited,
	model.LateReceiver:     whyWaited,
	model.CollectiveWait:   whyWaited,
	timeline.Outlier:       "The slowest run.",
	timeline.RepeatedCopy:  "The longest copy after the first.",
	timeline.Leak:          "The allocation of a block that was never freed.",
}

// leadData numbers the destinations. [data.addTimeline] writes them.
type leadData struct {
	destinations  []destination // by lead
	byDestination map[destination]lead

	result    *model.Result
	picture   *timeline.Picture
	exchanges timeline.Instances
	// firstTracks has that of each rank, and slowest the spans of the report's list.
	firstTracks map[int]stream.Track
	slowest     map[model.Place][]*model.Span
	wholeTracks map[stream.Track]lead
}

func (d *data) startLeads(r *model.Result, a *analysis.Summary) {
	d.leadData = leadData{
		destinations: make([]destination, 1), byDestination: make(map[destination]lead),
		result: r, picture: a.Picture, exchanges: a.Exchanges.Instances(),
		firstTracks: make(map[int]stream.Track), slowest: make(map[model.Place][]*model.Span), wholeTracks: make(map[stream.Track]lead),
	}
	for _, k := range slices.Backward(a.Picture.Tracks) {
		if k.Process.Ranked || k.MakesCalls { // a program that no launcher started is rank 0
			d.firstTracks[k.Process.Rank] = k.Track
		}
	}
	for i := range r.Spans {
		s := &r.Spans[i]
		d.slowest[s.Place] = append(d.slowest[s.Place], s)
	}
}

// leadTo takes nil for nowhere.
func (d *data) leadTo(x *timeline.Instance, why string) lead {
	if x == nil || d.Window == 0 || len(d.picture.Tracks) == 0 {
		return nowhere
	}
	to := destination{x, why}
	if d.byDestination[to] == nowhere {
		d.byDestination[to] = lead(len(d.destinations))
		d.destinations = append(d.destinations, to)
	}
	return d.byDestination[to]
}

// worstOf returns the instance of the first subject that has one, or nil.
func (d *data) worstOf(subjects ...timeline.Subject) *timeline.Instance {
	for _, s := range subjects {
		if x := cmp.Or(d.picture.Instances.Of(s), d.exchanges.Of(s)); x != nil {
			return x
		}
	}
	return nil
}

// leadToConstruct leads to its longest span, or for a sampled function to a moment when it ran.
func (d *data) leadToConstruct(c model.Construct) lead {
	if c.Kind == model.KindFunction {
		return d.leadTo(d.worstOf(subjectOfFunction(c.Place)), whyRan)
	}
	if x := d.worstOf(timeline.OfConstruct(c)); x != nil {
		return d.leadTo(x, whyLongest)
	}
	if i := slices.IndexFunc(d.slowest[c.Place], func(s *model.Span) bool { return s.Kind == c.Kind }); i >= 0 {
		return d.leadToSlowest(d.slowest[c.Place][i])
	}
	return d.leadToPlace(c.Place)
}

// leadToPlace leads to the longest span there, of any kind, or else to a function of that name.
func (d *data) leadToPlace(p model.Place) lead {
	if x := d.worstOf(timeline.OfPlace(p)); x != nil {
		return d.leadTo(x, whyLongest)
	}
	if spans := d.slowest[p]; len(spans) > 0 {
		return d.leadToSlowest(spans[0])
	}
	return d.leadTo(d.worstOf(subjectOfFunction(p)), whyRan)
}

// leadToSlowest is for a row of which the picture keeps no instance. It leads to the span if that is drawn alone, and else to its time.
func (d *data) leadToSlowest(s *model.Span) lead {
	at := s.Slowest
	x := &timeline.Instance{Lane: timeline.NoLane, Begin: at.At, End: at.At + s.Max}
	if k := d.findTrack(at.PID, at.Host, at.Track); k != nil {
		x.On.Track = k.Track
		for lane, blocks := range k.Spans {
			b := blockAt(blocks, x.Begin)
			isAsLong := b != nil && b.Begin == x.Begin && b.End == x.End
			if isAsLong && b.Count == 1 && b.Row.Place() == s.Place {
				x.Lane, x.Row, x.Detail = lane, b.Row, b.Detail
				return d.leadTo(x, whyLongest)
			}
		}
	}
	return d.leadTo(x, "When the longest of its spans ran.")
}

// findTrack returns nil if it is not drawn.
func (d *data) findTrack(pid int, host string, id uint64) *timeline.Track {
	for _, k := range d.picture.Tracks {
		if k.ID == id && k.Process.PID == pid && k.Process.Host == host {
			return k
		}
	}
	return nil
}

func functionAt(p model.Place) timeline.Function { return timeline.FunctionNamed(p.Name, p.Module) }

func subjectOfFunction(p model.Place) timeline.Subject { return timeline.OfFunction(functionAt(p)) }

// leadToFinding leads to the instance that shows the fault best.
func (d *data) leadToFinding(f model.Finding) lead {
	if f.Kind == model.LossSerial {
		if b, isFound := d.blameOf(f); isFound {
			return d.leadToBlame(b)
		}
	}
	fault := timeline.OfFault(f.Kind, f.Side, f.Place)
	if f.Kind == model.LossCrowding || f.Kind == model.LossDisplaced {
		fault = timeline.OfFault(model.LossCrowding, "", model.Place{})
	}
	if f.Rank != nil {
		if x := d.worstOf(fault.OnRank(*f.Rank)); x != nil {
			return d.leadTo(x, "The longest wait here that the rank caused.")
		}
		if x := d.worstOf(timeline.OfPlace(f.Place).OnRank(*f.Rank)); x != nil && f.Kind == model.LossImbalance {
			return d.leadTo(x, "Its longest span on the slowest rank.")
		}
	}
	why := cmp.Or(whyOfFault[f.Kind], "The run that lost most to "+words.CauseOfLoss(f.Kind)+".")
	if x := d.worstOf(fault); x != nil {
		return d.leadTo(x, why)
	}
	if found := d.leadToPlace(f.Place); found != nowhere {
		return found
	}
	if f.Rank != nil {
		return d.leadToRank(*f.Rank)
	}
	return d.leadTo(d.worstOf(timeline.OfFault(f.Kind, f.Side, model.Place{})), why)
}

// blameOf returns the serial code that a finding is about. If several lie at its place, that is the one whose cost is nearest.
func (d *data) blameOf(f model.Finding) (nearest model.Blame, isFound bool) {
	place, side := f.Place, f.Side
	if f.After != nil {
		place, side = *f.After, "after"
	} else if f.Before != nil {
		place, side = *f.Before, "before"
	}
	for _, b := range d.result.Blame {
		isThere := b.Place == place && b.Cause != model.CauseLock && blame.Side(b.Cause) == side
		if isThere && (!isFound || (b.Cost-f.Cost).Abs() < (nearest.Cost-f.Cost).Abs()) {
			nearest, isFound = b, true
		}
	}
	return nearest, isFound
}

// leadToLoss leads to the instance that lost most.
func (d *data) leadToLoss(l model.Loss) lead {
	return d.leadToFinding(model.Finding{Kind: l.Cause, Place: l.Place, Side: l.Side, Cost: l.Cost})
}

// leadToBlame leads to the worst of the waiting that some code is charged with.
func (d *data) leadToBlame(b model.Blame) lead {
	cause := cmp.Or(map[string]string{model.CauseLock: model.LossContention, model.CausePath: model.LossCriticalPath}[b.Cause], model.LossSerial)
	fault := timeline.OfFault(cause, blame.Side(b.Cause), b.Place)
	var next model.Place
	if b.Other != nil {
		next = b.Other.Place
	}
	if x := d.worstOf(fault.Until(next), fault); x != nil {
		return d.leadTo(x, whyOfFault[cause])
	}
	return d.leadToConstruct(b.Construct)
}

// leadToPath leads to the longest span of a path of the top-down tree, which is given from its root.
func (d *data) leadToPath(path []model.Construct) lead {
	callers := slices.Clone(path)
	slices.Reverse(callers)
	return d.leadAlong(callers, true)
}

// leadToCallers is leadToPath for the bottom-up tree, whose paths begin with the innermost construct.
func (d *data) leadToCallers(path []model.Construct) lead { return d.leadAlong(path, false) }

// leadAlong takes the instance that shares the most callers with a path.
func (d *data) leadAlong(callers []model.Construct, reachesRoot bool) lead {
	if callers[0].Kind == model.KindFunction {
		return d.leadAlongSamples(callers)
	}
	// The picture's instances are of all spans, whatever their attributes.
	isNarrowed := len(d.result.Where) > 0
	if rows := d.slowest[callers[0].Place]; isNarrowed && len(rows) > 0 {
		return d.leadToSlowest(slices.MaxFunc(rows, func(a, b *model.Span) int { return cmp.Compare(a.Max, b.Max) }))
	}
	subject := timeline.OfConstruct(callers[0])
	var found *timeline.Instance
	for _, c := range callers[1:] {
		if c.Kind != model.KindFunction {
			subject = subject.Inside(c)
			found = cmp.Or(d.worstOf(subject), found)
		}
	}
	if reachesRoot {
		found = cmp.Or(d.worstOf(subject.Outermost()), found)
	}
	if found == nil {
		return d.leadToConstruct(callers[0])
	}
	if isNarrowed {
		return d.leadTo(found, "The longest of its spans with these callers, which need not meet --where.")
	}
	return d.leadTo(found, "The longest of its spans with these callers.")
}

func (d *data) leadAlongSamples(callers []model.Construct) lead {
	subject := subjectOfFunction(callers[0].Place)
	if len(callers) == 1 {
		return d.leadTo(d.worstOf(subject), whyRan)
	}
	narrower := subject.Inside(callers[1])
	if callers[1].Kind == model.KindFunction {
		narrower = subject.CalledBy(functionAt(callers[1].Place))
	}
	if x := d.worstOf(narrower, subject); x != nil {
		return d.leadTo(x, whyRan)
	}
	return d.leadAlong(callers[1:], false) // it only stands for others, as "(waiting)" does
}

// leadToFunction leads to a moment when it ran.
func (d *data) leadToFunction(f model.Function) lead {
	return d.leadTo(d.worstOf(subjectOfFunction(model.Place{Name: f.Name, Module: f.Module})), whyRan)
}

// leadToTeam leads to its most uneven run.
func (d *data) leadToTeam(t model.Team) lead {
	return d.leadToLoss(model.Loss{Cause: model.LossImbalance, Place: t.Place})
}

// leadToWait leads to the call that waited longest.
func (d *data) leadToWait(w model.Wait) lead {
	return d.leadToLoss(model.Loss{Cause: w.Kind, Place: w.Call.Place})
}

// leadToCause leads to the longest of some waits that one rank caused.
func (d *data) leadToCause(w model.Wait, rank int) lead {
	return d.leadToFinding(model.Finding{Kind: w.Kind, Place: w.Call.Place, Rank: &rank})
}

// leadToSpanOfRank leads to the longest of a construct on one rank.
func (d *data) leadToSpanOfRank(c model.Construct, rank int) lead {
	if x := d.worstOf(timeline.OfPlace(c.Place).OnRank(rank)); x != nil {
		return d.leadTo(x, "Its longest span on the rank.")
	}
	return d.leadToConstruct(c)
}

// leadToRank leads to its first track.
func (d *data) leadToRank(rank int) lead {
	if k, isDrawn := d.firstTracks[rank]; isDrawn {
		return d.leadToTrack(k)
	}
	return nowhere
}

// leadToThread leads to its track.
func (d *data) leadToThread(t model.Thread) lead {
	if k := d.findTrack(t.PID, t.Host, cmp.Or(t.Track, t.TID)); k != nil {
		return d.leadToTrack(k.Track)
	}
	return nowhere
}

func (d *data) leadToTrack(k stream.Track) lead {
	if d.wholeTracks[k] == nowhere {
		whole := &timeline.Instance{On: timeline.Where{Track: k}, Lane: timeline.NoLane, Begin: d.From, End: d.From + d.Window}
		d.wholeTracks[k] = d.leadTo(whole, "")
	}
	return d.wholeTracks[k]
}

// leadToTraffic leads to the message between two ranks that took longest.
func (d *data) leadToTraffic(t model.Traffic) lead {
	x := d.worstOf(timeline.OfTraffic(t.From, t.To))
	return cmp.Or(d.leadTo(x, "The message that took longest from its send to the end of its receive."), d.leadToRank(t.From))
}

// leadToMoment leads to a moment in the trace, such as the peak of memory.
func (d *data) leadToMoment(at time.Duration) lead {
	return d.leadTo(&timeline.Instance{Lane: timeline.NoLane, Begin: at, End: at}, "")
}
