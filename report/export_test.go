package report

import "github.com/weft/weft/internal/analysis/within"

// KeepWithin does for a report that subscribes what [Report.ReplayWithin] does for files. The finder has heard all that it will.
func KeepWithin(name string, finder *within.Finder) (Option, error) {
	found := within.NewFound(name)
	found.Add("", finder)
	window, err := found.Window()
	return func(o *options) {
		o.analysis.Within = window
		o.analysis.Clocks = found.Clocks("")
	}, err
}
