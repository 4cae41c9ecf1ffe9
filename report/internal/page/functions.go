package page

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/report/internal/text"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

func (t tabler) functions() []table {
	r := t.r
	if r.Sampling == nil {
		return nil
	}
	share := func(d time.Duration) float64 { return float64(d) / float64(max(r.Sampling.CPU(), 1)) }
	selfColumns, texts := []column{{"Self", "time"}, {"Share", "share"}}, []string{"Function", "Where", "Module"}
	selfOf := func(f model.Function) cells {
		where := f.Location()
		if where == f.Module {
			where = ""
		}
		return cells{[]float64{float64(f.Self), share(f.Self)}, []string{f.Name, where, f.Module}, t.leadToRow(f)}
	}
	return []table{
		newTable(t, "Functions", r.Functions, slices.Concat(selfColumns, columns("time", "Total")), texts,
			func(f model.Function) cells {
				c := selfOf(f)
				c.numbers = append(c.numbers, float64(f.Total))
				return c
			}),
		newTable(t, "Hot lines", text.HotLines(r), selfColumns, texts, selfOf),
		newTable(t, "Spinning and MPI", r.Sampling.Waits, selfColumns, []string{"Function", "Module"},
			func(f model.Function) cells {
				c := selfOf(f)
				c.texts = []string{f.Name, f.Module}
				return c
			}),
	}
}

// leadToRow also serves a function that has no work of its own: it leads to a call of MPI of its name, or else where its frame does.
func (t tabler) leadToRow(f model.Function) lead {
	if own := t.leadToFunction(f); own != nowhere {
		return own
	}
	if c := t.r.Communication; c != nil {
		if i := slices.IndexFunc(c.Calls, func(s model.CallSite) bool { return s.Name == f.Name }); i >= 0 {
			return t.leadToConstruct(c.Calls[i].Construct)
		}
	}
	return t.frameLeads[functionKey{f.Name, f.Module}]
}

// addFunctions gives constructs to at most so many of the functions in the trees, those with the most time first.
func (d *data) addFunctions(r *model.Result, most int) {
	calls := slices.Concat(lists.Flatten(r.TopDown), lists.Flatten(r.BottomUp))
	calls = slices.DeleteFunc(calls, func(c *model.Call) bool { return c.Kind != model.KindFunction })
	lists.SortBy(calls, func(c *model.Call) time.Duration { return c.Total })
	most += len(d.Constructs)
	for _, c := range calls {
		if _, isKnown := d.indexes[c.Construct]; !isKnown && len(d.Constructs) < most {
			d.indexes[c.Construct] = len(d.Constructs)
			d.Constructs = append(d.Constructs, newConstruct(c.Construct, stream.Active))
		}
	}
}
