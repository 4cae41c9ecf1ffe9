package page

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/internal/text"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

func functionTables(r *model.Result, top int) []table {
	if r.Sampling == nil {
		return nil
	}
	share := func(d time.Duration) float64 { return float64(d) / float64(max(r.Sampling.CPU(), 1)) }
	selfColumns, texts := []column{{"Self", "time"}, {"Share", "share"}}, []string{"Function", "Where", "Module"}
	selfOf := func(f model.Function) row {
		return row{[]float64{float64(f.Self), share(f.Self)}, []string{f.Name, f.Location(), f.Module}}
	}
	return []table{
		newTable("Functions", r.Functions, top, slices.Concat(selfColumns, columns("time", "Total")), texts,
			func(f model.Function) row {
				cells := selfOf(f)
				cells.Numbers = append(cells.Numbers, float64(f.Total))
				return cells
			}),
		newTable("Hot lines", text.HotLines(r), top, selfColumns, texts, selfOf),
		newTable("Spinning and MPI", r.Sampling.Waits, top, selfColumns, []string{"Function", "Module"},
			func(f model.Function) row { return row{selfOf(f).Numbers, []string{f.Name, f.Module}} }),
	}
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
			d.Constructs = append(d.Constructs, construct{shorten(c.Label()), shorten(words.Sort(c.Construct)), stream.Active.String()})
		}
	}
}
