package page

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/report/model"
)

type flameData struct {
	TopDown  []call `json:"topDown"`
	BottomUp []call `json:"bottomUp"`
	// Tabled is by the index of the construct.
	Tabled map[int]tabled `json:"tabled"`

	frameLeads map[functionKey]lead // of each function's first frame
}

type functionKey struct{ name, module string }

// tabled is what a table says of a construct. That is of all its paths, and leaves out what other threads ran for it.
type tabled struct {
	Table string        `json:"table"`
	Total time.Duration `json:"total"`
	Self  time.Duration `json:"self"`
}

type call struct {
	Construct int           `json:"construct"`
	Count     uint64        `json:"count"`
	Total     time.Duration `json:"total"`
	Self      time.Duration `json:"self"`
	Estimated bool          `json:"estimated,omitempty"`
	Lead      lead          `json:"lead"`
	Children  []call        `json:"children"`
}

func (d *data) addFlame(r *model.Result) {
	d.frameLeads = make(map[functionKey]lead)
	d.TopDown = d.calls(lists.Prune(r.TopDown, maxEntries), nil, d.leadToPath)
	d.BottomUp = d.calls(lists.Prune(r.BottomUp, maxEntries), nil, d.leadToCallers)
	d.addTabled(r)
}

func (d *data) addTabled(r *model.Result) {
	d.Tabled = make(map[int]tabled)
	for _, s := range r.Spans {
		if index, isKnown := d.indexes[s.Construct]; isKnown {
			d.Tabled[index] = tabled{"Spans", d.Tabled[index].Total + s.Total, d.Tabled[index].Self + s.Self} // --by gives a construct several rows
		}
	}
	functions := make(map[functionKey]model.Function)
	for _, f := range r.Functions {
		functions[functionKey{f.Name, f.Module}] = f
	}
	for c, index := range d.indexes {
		if f, isListed := functions[functionKey{c.Name, c.Module}]; isListed && c.Kind == model.KindFunction {
			d.Tabled[index] = tabled{"Functions", f.Total, f.Self}
		}
	}
}

// calls converts the forest that lies beneath a path.
func (d *data) calls(forest []*model.Call, above []model.Construct, leadTo func([]model.Construct) lead) []call {
	calls := []call{}
	for _, c := range forest {
		path := append(slices.Clip(above), c.Construct)
		made := call{d.indexes[c.Construct], c.Count, c.Total, c.Self, c.Estimated, leadTo(path), d.calls(c.Children, path, leadTo)}
		for _, child := range made.Children { // a function that only calls others is seen only in them
			made.Lead = cmp.Or(made.Lead, child.Lead)
		}
		if c.Kind == model.KindFunction {
			key := functionKey{c.Name, c.Module}
			d.frameLeads[key] = cmp.Or(d.frameLeads[key], made.Lead)
		}
		calls = append(calls, made)
	}
	return calls
}
