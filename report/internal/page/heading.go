package page

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report/internal/text"
	"github.com/weft/weft/report/model"
)

type headingData struct {
	Heading []nameIndex `json:"heading"`
	// Ranks says which were read, if that was a choice.
	Ranks      string   `json:"ranks,omitempty"`
	Sampling   []string `json:"sampling,omitempty"`
	Efficiency []string `json:"efficiency,omitempty"`
}

func (d *data) addHeading(r *model.Result, chosen []recording.RankRange) {
	lines := lists.First(text.Heading(r), maxEntries/10)
	if len(chosen) > 0 {
		d.Ranks = words.Ranks(rankList(chosen))
		lines = slices.Insert(lines, min(2, len(lines)), "note: narrowed to "+d.Ranks+"; the traces of other ranks were not read")
	}
	for _, line := range lines {
		d.Heading = append(d.Heading, d.sentence(line))
	}
	if r.Sampling != nil {
		d.Sampling = text.Sampling(r.Sampling)
	}
	if e := r.Efficiency; e != nil {
		d.Efficiency = text.Efficiency(e)
		if e.Threads > 1 {
			d.Efficiency = append(d.Efficiency, "  serial fraction "+units.Percent(e.SerialFraction))
		}
	}
}

func rankList(ranges []recording.RankRange) string {
	var runs []string
	for _, r := range ranges {
		run := fmt.Sprint(r.First)
		if r.Last > r.First {
			run += fmt.Sprint("-", r.Last)
		}
		runs = append(runs, run)
	}
	return strings.Join(runs, ", ")
}
