package page

import (
	"fmt"
	"time"

	"github.com/weft/weft/internal/analysis"
	"github.com/weft/weft/internal/analysis/timeline"
	"github.com/weft/weft/internal/trace/traits"
)

type timelineData struct {
	Tracks     []track       `json:"tracks"`
	Resolution time.Duration `json:"resolution"`
	LeftOut    []string      `json:"leftOut"`
}

// track has its blocks as runs of numbers. Each begins with its distance from the
// begin of the one before, and its length. Activity goes on with the time of work,
// waiting and overhead; spans with their construct, count and time.
type track struct {
	Name     string    `json:"name"`
	Activity []int64   `json:"activity"`
	Lanes    [][]int64 `json:"lanes"`
}

func (d *data) addTimeline(a *analysis.Summary) {
	d.timelineData = timelineData{Tracks: []track{}, LeftOut: []string{}, Resolution: a.Picture.Resolution}
	for _, k := range a.Picture.Tracks {
		t := track{Name: shorten(inProcess(k.Name, k.Process, a)), Activity: d.blocks(k.Activity), Lanes: [][]int64{}}
		for _, lane := range k.Spans {
			if len(lane) > 0 {
				t.Lanes = append(t.Lanes, d.blocks(lane))
			}
		}
		d.Tracks = append(d.Tracks, t)
	}
	if a.Picture.LacksTracks {
		d.LeftOut = append(d.LeftOut, fmt.Sprintf("Only the first %d tracks are drawn.", len(d.Tracks)))
	}
	if a.Picture.TooDeep > 0 {
		d.LeftOut = append(d.LeftOut, fmt.Sprintf("%d spans are nested too deeply to be drawn.", a.Picture.TooDeep))
	}
}

func (d *data) blocks(lane []timeline.Block) []int64 {
	numbers, previous := []int64{}, d.From
	for _, b := range lane {
		numbers = append(numbers, int64(b.Begin-previous), int64(b.End-b.Begin))
		previous = b.Begin
		if b.Row == nil {
			numbers = append(numbers, int64(b.Spent[traits.Work]), int64(b.Spent[traits.Waiting]), int64(b.Spent[traits.Overhead]))
		} else {
			numbers = append(numbers, int64(d.indexes[b.Row.Construct()]), int64(b.Count), int64(b.Spent[0]))
		}
	}
	return numbers
}
