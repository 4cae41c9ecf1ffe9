package scale

import (
	"path"
	"time"

	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// keyOf leaves out the folder, which differs between builds of the same source, and the address where there is a line.
func keyOf(c model.Construct) model.Construct {
	if c.Line != 0 {
		c.File = path.Base(c.File)
		c.Module = ""
		c.Offset = 0
	}
	return c
}

// index finds things in a run by the key of their construct.
type index struct {
	*run
	spans     map[model.Construct]model.Span
	covered   map[model.Construct]time.Duration
	overRanks map[model.Construct]model.OverRanks
	// calls has the outermost nodes of each construct in the top-down tree, and placeTimes the self time of the spans at each place.
	calls      map[model.Construct][]*model.Call
	placeTimes map[model.Place]time.Duration
}

func newIndex(r *run) *index {
	x := &index{
		run: r, covered: make(map[model.Construct]time.Duration),
		spans: make(map[model.Construct]model.Span), overRanks: make(map[model.Construct]model.OverRanks),
		calls: make(map[model.Construct][]*model.Call), placeTimes: make(map[model.Place]time.Duration),
	}
	for i, s := range r.Spans {
		key := keyOf(s.Construct)
		x.covered[key] += r.Covered[i]
		if same, exists := x.spans[key]; exists { // as where a function was inlined twice
			s.Total += same.Total
			s.InMPI += same.InMPI
		}
		x.spans[key] = s
	}
	if r.Job != nil {
		for _, s := range r.Job.Spans {
			x.overRanks[keyOf(s.Construct)] = s
		}
	}
	x.addCalls(r.TopDown, make(map[model.Construct]bool))
	return x
}

func (x *index) addCalls(calls []*model.Call, above map[model.Construct]bool) {
	for _, c := range calls {
		key := keyOf(c.Construct)
		x.placeTimes[key.Place] += x.ownTime(c)
		if above[key] || c.Kind == model.KindFunction {
			x.addCalls(c.Children, above)
			continue
		}
		x.calls[key] = append(x.calls[key], c)
		above[key] = true
		x.addCalls(c.Children, above)
		delete(above, key)
	}
}

// ownTime is the self time of a span, with the functions that ran in it. The idling that is named after a region is not in it.
func (x *index) ownTime(c *model.Call) time.Duration {
	if c.Kind == model.KindFunction || kindOf(c.Construct).Idle {
		return 0
	}
	return c.Self + c.Sampled
}

// contents is what ran in the spans of a construct, and in those inside them.
type contents struct {
	// work adds up that of all threads.
	work time.Duration
	// shares says how much of each place's time was in there, as a fraction.
	shares     map[model.Place]float64
	constructs map[model.Construct]bool
}

func (x *index) contentsOf(key model.Construct) contents {
	in := contents{shares: make(map[model.Place]float64), constructs: make(map[model.Construct]bool)}
	var add func([]*model.Call)
	add = func(calls []*model.Call) {
		for _, c := range calls {
			inner := keyOf(c.Construct)
			in.constructs[inner] = true
			in.shares[inner.Place] += ratio(x.ownTime(c), x.placeTimes[inner.Place])
			if x.spans[inner].Activity == stream.Active.String() && !kindOf(inner).Role.IsLibraryCall() {
				in.work += x.ownTime(c)
			}
			add(c.Children)
		}
	}
	add(x.calls[key])
	return in
}
