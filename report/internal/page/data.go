package page

import (
	"fmt"
	"strings"
	"time"

	"github.com/weft/weft/internal/analysis"
	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/timeline"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/internal/text"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

const (
	maxEntries = 4000
	maxText    = 300  // letters of any one text
	maxMessage = 1000 // but for a finding's message, which may name several places
)

// data is what the scripts are given. web/types.d.ts declares it for them.
type data struct {
	Heading    []string      `json:"heading"`
	Sampling   []string      `json:"sampling,omitempty"`
	Efficiency string        `json:"efficiency"`
	From       time.Duration `json:"from"`
	Window     time.Duration `json:"window"`
	Findings   []finding     `json:"findings"`
	NoFindings string        `json:"noFindings,omitempty"`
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
	Estimated bool          `json:"estimated,omitempty"`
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
func shorten(raw string) string { return shortenTo(raw, maxText) }

func shortenTo(raw string, most int) string {
	escaped := safetext.Escape(raw)
	if letters := []rune(escaped); len(letters) > most {
		return string(letters[:most]) + "..."
	}
	return escaped
}

func newData(r *model.Result, a *analysis.Summary, top int) *data {
	d := &data{
		From: r.Selection.From, Window: r.Window, Findings: []finding{}, Tables: tables(r, top),
		Constructs: []construct{{Label: "(other)"}}, Tracks: []track{}, LeftOut: []string{}, Curves: []curve{},
		Resolution: a.Picture.Resolution, indexes: make(map[model.Construct]int),
	}
	for _, line := range lists.First(text.Heading(r), maxEntries/10) {
		d.Heading = append(d.Heading, shorten(line))
	}
	if r.Sampling != nil {
		d.Sampling = text.Sampling(r.Sampling)
	}
	if e := r.Efficiency; e != nil {
		d.Efficiency = strings.Join(text.Efficiency(e), ";")
		if e.Threads > 1 {
			d.Efficiency += "; serial fraction " + units.Percent(e.SerialFraction)
		}
	}
	if r.Communication != nil {
		d.NoFindings = text.NoFindings(r)
	}
	for _, f := range lists.First(r.Findings, top) {
		d.Findings = append(d.Findings,
			finding{f.Kind, shorten(f.Label()), text.Price(f, r), float64(f.Cost) / float64(max(r.Window, 1)), shortenTo(f.Message, maxMessage), shortenTo(f.Remedy, maxMessage)})
	}
	// Those with the most time come first, in case not all fit.
	for _, row := range lists.Largest(a.Rows.All, max(top, maxEntries/10), func(row *rows.Row) time.Duration { return row.Total }) {
		c := row.Construct()
		d.indexes[c] = len(d.Constructs)
		d.Constructs = append(d.Constructs, construct{shorten(c.Label()), shorten(words.Sort(c)), row.Class.Activity.String()})
	}
	d.addFunctions(r, max(top, maxEntries/10))
	d.TopDown = d.calls(lists.Prune(r.TopDown, maxEntries))
	d.BottomUp = d.calls(lists.Prune(r.BottomUp, maxEntries))
	d.addTracks(a)
	for _, c := range a.Memory.Curves(r.Window) {
		d.Curves = append(d.Curves, curve{shorten(inProcess(c.Name, c.Process, a)), c.Step, c.Levels})
	}
	return d
}

func inProcess(name string, of *stream.Process, a *analysis.Summary) string {
	if a.Processes() == 1 {
		return name
	}
	return name + " (" + words.Process(of.PID, words.Rank(of), of.Host) + ")"
}

func (d *data) calls(forest []*model.Call) []call {
	calls := []call{}
	for _, c := range forest {
		calls = append(calls, call{d.indexes[c.Construct], c.Count, c.Total, c.Self, c.Estimated, d.calls(c.Children)})
	}
	return calls
}

func (d *data) addTracks(a *analysis.Summary) {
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
