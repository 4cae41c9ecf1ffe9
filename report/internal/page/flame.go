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
