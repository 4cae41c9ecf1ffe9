package page

import (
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
}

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
	functions := make(map[[2]string]model.Function)
	for _, f := range r.Functions {
		functions[[2]string{f.Name, f.Module}] = f
	}
	for c, index := range d.indexes {
		if f, isListed := functions[[2]string{c.Name, c.Module}]; isListed && c.Kind == model.KindFunction {
			d.Tabled[index] = tabled{"Functions", f.Total, f.Self}
		}
	}
}

// calls converts the forest that lies beneath a path.
func (d *data) calls(forest []*model.Call, above []model.Construct, leadTo func([]model.Construct) lead) []call {
	calls := []call{}
	for _, c := range forest {
		path := append(slices.Clip(above), c.Construct)
		calls = append(calls, call{d.indexes[c.Construct], c.Count, c.Total, c.Self, c.Estimated, leadTo(path), d.calls(c.Children, path, leadTo)})
	}
	return calls
}
