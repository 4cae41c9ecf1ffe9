package page

import (
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis"
	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/analysis/timeline"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/internal/text"
	"github.com/weft/weft/report/model"
)

const (
	maxEntries = 4000
	maxCurves  = 8
	maxText    = 300 // letters of any one text
)

// data is what the scripts are given. web/types.d.ts declares it for them.
type data struct {
	Heading    []string      `json:"heading"`
	Efficiency string        `json:"efficiency"`
	From       time.Duration `json:"from"`
	Window     time.Duration `json:"window"`
	Findings   []finding     `json:"findings"`
	Tables     []table       `json:"tables"`

	// Calls and blocks refer to constructs by index. The first stands for those that did not fit.
	Constructs []construct   `json:"constructs"`
	TopDown    []call        `json:"topDown"`
	BottomUp   []call        `json:"bottomUp"`
	Tracks     []track       `json:"tracks"`
	Resolution time.Duration `json:"resolution"`
	LeftOut    []string      `json:"leftOut"`
	Curves     []curve       `json:"curves"`

	indexes map[model.Construct]int
}

type finding struct {
	Kind    string  `json:"kind"`
	Label   string  `json:"label"`
	Price   string  `json:"price"`
	Share   float64 `json:"share"`
	Message string  `json:"message"`
	Remedy  string  `json:"remedy"`
}

type construct struct {
	Label    string `json:"label"`
	Sort     string `json:"sort"`
	Activity string `json:"activity"`
}

type call struct {
	Construct int           `json:"construct"`
	Count     uint64        `json:"count"`
	Total     time.Duration `json:"total"`
	Self      time.Duration `json:"self"`
	Children  []call        `json:"children"`
}

// track has its blocks as runs of numbers. Each begins with its distance from the
// begin of the one before, and its length. Activity goes on with the time of work,
// waiting and overhead; spans with their construct, count and time.
type track struct {
	Name     string    `json:"name"`
	Activity []int64   `json:"activity"`
	Lanes    [][]int64 `json:"lanes"`
}

type curve struct {
	Name   string        `json:"name"`
	Step   time.Duration `json:"step"`
	Levels []uint64      `json:"levels"`
}

// shorten also escapes: a browser would hide control characters, or reorder the line by them.
func shorten(raw string) string {
	escaped := text.Escape(raw)
	if letters := []rune(escaped); len(letters) > maxText {
		return string(letters[:maxText]) + "..."
	}
	return escaped
}

func newData(r *model.Result, a *analysis.Analysis, top int) *data {
	d := &data{
		From: r.Selection.From, Window: r.Window, Findings: []finding{}, Tables: tables(r, top),
		Constructs: []construct{{Label: "(other)"}}, Tracks: []track{}, LeftOut: []string{}, Curves: []curve{},
		Resolution: a.Timeline.Resolution, indexes: make(map[model.Construct]int),
	}
	for _, line := range lists.First(text.Heading(r), maxEntries/10) {
		d.Heading = append(d.Heading, shorten(line))
	}
	if r.Efficiency != nil {
		d.Efficiency = text.Efficiency(r.Efficiency) + "; serial fraction " + units.Percent(r.Efficiency.SerialFraction)
	}
	for _, f := range lists.First(r.Findings, top) {
		d.Findings = append(d.Findings,
			finding{f.Kind, shorten(f.Label()), text.Price(f, r), float64(f.Cost) / float64(max(r.Window, 1)), shorten(f.Message), f.Remedy})
	}
	// Those with the most time come first, in case not all fit.
	rows := slices.Clone(a.Table.Rows)
	lists.SortBy(rows, func(row *spans.Row) time.Duration { return row.Total })
	for _, row := range lists.First(rows, max(top, maxEntries/10)) {
		d.indexes[row.Construct] = len(d.Constructs)
		d.Constructs = append(d.Constructs, construct{shorten(row.Label()), shorten(words.Sort(row.Construct)), row.Origin.Activity.String()})
	}
	d.TopDown, d.BottomUp = d.calls(lists.Prune(r.TopDown, maxEntries)), d.calls(lists.Prune(r.BottomUp, maxEntries))
	d.addTracks(a)
	for _, c := range a.Memory.Curves(maxCurves, r.Window) {
		d.Curves = append(d.Curves, curve{shorten(inProcess(c.Name, c.PID, a)), c.Step, c.Levels})
	}
	return d
}

func inProcess(name string, pid int, a *analysis.Analysis) string {
	if len(a.Table.Processes) == 1 {
		return name
	}
	return fmt.Sprintf("%s (pid %d)", name, pid)
}

func (d *data) calls(forest []*model.Call) []call {
	calls := []call{}
	for _, c := range forest {
		calls = append(calls, call{d.indexes[c.Construct], c.Count, c.Total, c.Self, d.calls(c.Children)})
	}
	return calls
}

func (d *data) addTracks(a *analysis.Analysis) {
	shown := a.Table.Shown()
	for _, k := range shown {
		lanes := a.Timeline.Of(k)
		if lanes == nil {
			continue
		}
		t := track{Name: shorten(inProcess(k.Name(), k.Process.PID, a)), Activity: d.blocks(lanes.Activity), Lanes: [][]int64{}}
		for _, lane := range lanes.Spans {
			if len(lane) > 0 {
				t.Lanes = append(t.Lanes, d.blocks(lane))
			}
		}
		d.Tracks = append(d.Tracks, t)
	}
	if len(shown) > timeline.MaxTracks || a.Table.Forgetful() {
		d.LeftOut = append(d.LeftOut, fmt.Sprintf("Only the first %d tracks are drawn.", len(d.Tracks)))
	}
	if a.Timeline.TooDeep > 0 {
		d.LeftOut = append(d.LeftOut, fmt.Sprintf("%d spans are nested too deeply to be drawn.", a.Timeline.TooDeep))
	}
}

func (d *data) blocks(lane []timeline.Block) []int64 {
	numbers, previous := []int64{}, d.From
	for _, b := range lane {
		numbers, previous = append(numbers, int64(b.Begin-previous), int64(b.End-b.Begin)), b.Begin
		if b.Row == nil {
			numbers = append(numbers, int64(b.Spent[spans.Work]), int64(b.Spent[spans.Waiting]), int64(b.Spent[spans.Overhead]))
		} else {
			numbers = append(numbers, int64(d.indexes[b.Row.Construct]), int64(b.Count), int64(b.Spent[0]))
		}
	}
	return numbers
}
