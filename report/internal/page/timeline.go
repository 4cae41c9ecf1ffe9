package page

// The timeline's data. web/timeline/timeline.types.d.ts says what the numbers in its lists are.

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/timeline"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// maxTimeline is the timeline's share of the page, in bytes. Its limits are halved until it fits, at most mostHalvings times.
const maxTimeline, mostHalvings = 6_000_000, 4

type timelineData struct {
	Timeline *picture `json:"timeline"`
}

// picture has times that count from the start of the window.
type picture struct {
	Processes []processTitle `json:"processes"`
	Tracks    []track        `json:"tracks"`
	Leads     [][7]int64     `json:"leads"`
	Messages  [][6]int64     `json:"messages"`
	Details   []detail       `json:"details"`
	Texts     []string       `json:"texts"`
	// Thinned is for how many samples each stands.
	Thinned int      `json:"thinned"`
	Notes   []string `json:"notes"`
}

type processTitle struct {
	Title string `json:"title"`
	Rank  *int   `json:"rank,omitempty"`
}

type track struct {
	Process  int       `json:"process"`
	Name     string    `json:"name"`
	Activity []int64   `json:"activity,omitempty"`
	Outline  *outline  `json:"outline,omitempty"`
	Queued   []int64   `json:"queued,omitempty"`
	Lanes    [][]int64 `json:"lanes,omitempty"`
	Samples  []int64   `json:"samples,omitempty"`
	Path     []int64   `json:"path,omitempty"`
	// Partial says that it has only the spans that the report points to.
	Partial bool `json:"partial,omitempty"`
}

// outline has a digit for each use in each step, from 0 for none of it to 9 for all.
type outline struct {
	Begin  time.Duration `json:"begin"`
	Step   time.Duration `json:"step"`
	Digits string        `json:"digits"`
}

// painter makes a picture.
type painter struct {
	picture
	page      *data
	source    *timeline.Picture
	exchanges *timeline.Exchanges
	halvings  int
	// mostConstructs is how many the page may have once those of leads and samples are added.
	mostConstructs int

	processes map[*stream.Process]int
	tracks    map[stream.Track]int
	callers   map[*stream.Process][]*timeline.Track // the tracks that call a library that passes messages
	texts     map[string]int64
	rows      map[*rows.Row]int64
	functions map[timeline.Function]int64
	detailer
}

func (d *data) addTimeline(a *analysis.Summary, top int) {
	mostConstructs := len(d.Constructs) + max(top, maxEntries/10)
	functions := make(map[timeline.Function]int64)
	for halvings := 0; ; halvings++ {
		p := &painter{page: d, source: a.Picture.Halved(halvings), exchanges: a.Exchanges, halvings: halvings, functions: functions, mostConstructs: mostConstructs}
		p.paint()
		d.Timeline = &p.picture
		// Once the lists are short, it is the timeline that must give way.
		fits := sizeOf(d.Timeline) <= maxTimeline && (top > fewEntries || sizeOf(d) <= maxData*9/10)
		if fits || halvings == mostHalvings {
			return
		}
	}
}

func sizeOf[T *data | *picture | detail](part T) int {
	encoded, _ := json.Marshal(part) // fit reports any error
	return len(encoded)
}

func (p *painter) paint() {
	p.picture = picture{
		Processes: []processTitle{}, Tracks: []track{}, Messages: [][6]int64{}, Details: []detail{{}}, Texts: []string{""},
		Thinned: 1 << p.source.Thinned, Notes: []string{},
	}
	p.processes, p.tracks = make(map[*stream.Process]int), make(map[stream.Track]int)
	p.callers, p.rows = make(map[*stream.Process][]*timeline.Track), make(map[*rows.Row]int64)
	p.texts = map[string]int64{"": 0}
	for _, k := range p.source.Tracks {
		p.addTrack(timeline.Where{Track: k.Track, Name: k.Name})
		if k.MakesCalls {
			p.callers[k.Process] = append(p.callers[k.Process], k)
		}
	}
	p.startDetails()
	p.addLeads()
	for i, k := range p.source.Tracks {
		p.fill(i, k)
	}
	p.addBlockDetails()
	p.addMessages()
	p.addPaths()
	p.addNotes()
}

func (p *painter) since(at time.Duration) int64 { return int64(at - p.page.From) }

func (p *painter) text(escaped string) int64 {
	index, isKnown := p.texts[escaped]
	if !isKnown {
		index = int64(len(p.Texts))
		p.texts[escaped] = index
		p.Texts = append(p.Texts, escaped)
	}
	return index
}

// constructOf returns 0 for a row that the page does not name. One that is needed gets a name if there is room.
func (p *painter) constructOf(row *rows.Row, isNeeded bool) int64 {
	if index, isKnown := p.rows[row]; isKnown && (index != 0 || !isNeeded) {
		return index
	}
	d, c := p.page, row.Construct()
	if d.indexes[c] == 0 && isNeeded && len(d.Constructs) < p.mostConstructs {
		d.indexes[c] = len(d.Constructs)
		d.Constructs = append(d.Constructs, newConstruct(c, row.Class.Activity))
	}
	p.rows[row] = int64(d.indexes[c])
	return p.rows[row]
}

func (p *painter) functionOf(f timeline.Function) int64 {
	if d := p.page; p.functions[f] == 0 && len(d.Constructs) < p.mostConstructs {
		place := model.Place{Stream: "sample", Name: f.Value().Name, Module: f.Value().Module}
		p.functions[f] = int64(len(d.Constructs))
		d.Constructs = append(d.Constructs, newConstruct(model.Construct{Place: place, Kind: model.KindFunction}, stream.Active))
	}
	return p.functions[f]
}

// shortName is for the names of tracks and processes, of which there may be thousands.
func (p *painter) shortName(raw string) string { return shortenTo(raw, maxText>>p.halvings) }

func (p *painter) addTrack(on timeline.Where) int {
	of := on.Process
	if _, isKnown := p.processes[of]; !isKnown {
		title := fmt.Sprintf("%s, pid %d", cmp.Or(of.Name, "process"), of.PID)
		if of.Ranked {
			title = words.Process(of.PID, words.Rank(of), of.Host)
		}
		p.processes[of] = len(p.Processes)
		p.Processes = append(p.Processes, processTitle{p.shortName(title), words.Rank(of)})
	}
	p.tracks[on.Track] = len(p.Tracks)
	p.Tracks = append(p.Tracks, track{Process: p.processes[of], Name: p.shortName(on.Name)})
	return p.tracks[on.Track]
}

// noTrack is the index for a moment of the whole run.
const noTrack = -1

// trackOf adds one that is not drawn. The time tells which of a process's threads made a call.
func (p *painter) trackOf(on timeline.Where, at time.Duration) int {
	if on.Process == nil {
		return noTrack
	}
	if k, _, _ := p.findCall(on, at); k != nil {
		on.Track = k.Track
	}
	if index, isKnown := p.tracks[on.Track]; isKnown {
		return index
	}
	if on.Name == "" && on.Kind == 0 {
		on.Name = "its calls"
	}
	index := p.addTrack(on)
	p.Tracks[index].Partial = true
	return index
}

// findCall is for a track that has no kind. It returns the one whose process was in a call at a time, or else its first
// that makes calls, or else nil. The block is that of the call, or one that the call was joined into, or nil.
func (p *painter) findCall(on timeline.Where, at time.Duration) (_ *timeline.Track, lane int, _ *timeline.Block) {
	callers := p.callers[on.Process]
	if on.Kind != 0 || len(callers) == 0 {
		return nil, timeline.NoLane, nil
	}
	track, lane := callers[0], timeline.NoLane
	var found *timeline.Block
	for _, k := range callers {
		for depth, blocks := range k.Spans {
			b := blockAt(blocks, at)
			if b == nil || !b.Row.Class.Role.IsLibraryCall() && b.Count == 1 {
				continue
			}
			if b.Begin == at && b.Count == 1 {
				return k, depth, b
			}
			if found == nil || k == track {
				track, lane, found = k, depth, b
			}
		}
	}
	return track, lane, found
}

// blockAt returns the last to have begun by a time, unless that had ended before.
func blockAt(lane timeline.Lane, at time.Duration) *timeline.Block {
	after, _ := slices.BinarySearchFunc(lane, at+1, func(b timeline.Block, t time.Duration) int { return cmp.Compare(b.Begin, t) })
	if after == 0 || lane[after-1].End < at {
		return nil
	}
	return &lane[after-1]
}

func (p *painter) addLeads() {
	p.Leads = make([][7]int64, 1, len(p.page.destinations))
	for _, to := range p.page.destinations[1:] {
		x := *to.Instance
		on := p.trackOf(x.On, x.Begin)
		var construct, details int64
		if x.Row != nil {
			p.placeCall(&x)
			construct = p.constructOf(x.Row, true)
			details = p.detailOf(x.Detail, p.causeOfCall(x.On.Process, x.Row, x.Begin, x.End))
		}
		p.Leads = append(p.Leads, [7]int64{int64(on), int64(x.Lane), p.since(x.Begin), int64(x.End - x.Begin), construct, details, p.text(to.why)})
	}
}

// placeCall gives a wait for another rank the lane and the details of its span.
func (p *painter) placeCall(x *timeline.Instance) {
	if x.Lane != timeline.NoLane {
		return
	}
	_, lane, b := p.findCall(x.On, x.Begin)
	x.Lane = max(lane, 1)
	var ofSpan *timeline.Detail
	if b != nil && b.Begin == x.Begin && b.End == x.End {
		ofSpan = b.Detail
	}
	if longest := p.source.Instances.Of(timeline.OfPlace(x.Row.Place()).OnRank(x.On.Process.Rank)); longest != nil && longest.Begin == x.Begin {
		x.Lane, ofSpan = longest.Lane, longest.Detail
	}
	if ofSpan != nil {
		both := *ofSpan
		both.Cause = x.Detail.Cause
		x.Detail = &both
	}
}

// fill gives a track its lanes.
func (p *painter) fill(index int, k *timeline.Track) {
	t := &p.Tracks[index]
	if o := k.Outline; o != nil {
		t.Outline, t.Partial = &outline{o.Begin - p.page.From, o.Step, digitsOf(o)}, true
	}
	t.Activity = p.blocks(k.Activity, func(b *timeline.Block) []int64 {
		return []int64{int64(b.Spent[traits.Work]), int64(b.Spent[traits.Waiting]), int64(b.Spent[traits.Overhead])}
	})
	t.Queued = p.blocks(k.Queued, filledTime)
	for _, lane := range k.Spans {
		t.Lanes = append(t.Lanes, p.blocks(lane, func(b *timeline.Block) []int64 {
			return []int64{p.constructOf(b.Row, false), int64(b.Count), int64(b.End - b.Begin - b.Spent[0]), 0}
		}))
	}
	previous := p.page.From
	for _, s := range k.Samples {
		t.Samples = append(t.Samples, int64(s.At-previous), int64(s.Time), p.functionOf(s.Function))
		previous = s.At
	}
}

func digitsOf(o *timeline.Outline) string {
	var digits []byte
	for _, step := range o.Shares {
		for _, share := range step {
			digits = append(digits, '0'+byte(min(max(share, 0), 1)*9+0.5))
		}
	}
	return string(digits)
}

func filledTime(b *timeline.Block) []int64 { return []int64{int64(b.Spent[0])} }

// blocks gives for each its distance from the begin of the one before, its length, and some more numbers.
func (p *painter) blocks(lane timeline.Lane, more func(*timeline.Block) []int64) []int64 {
	numbers, previous := []int64{}, p.page.From
	for i := range lane {
		b := &lane[i]
		numbers = append(numbers, int64(b.Begin-previous), int64(b.End-b.Begin))
		numbers = append(numbers, more(b)...)
		previous = b.Begin
	}
	return numbers
}

// drawnCaller returns the index of the track on which a process made a call, if the picture has it.
func (p *painter) drawnCaller(of *stream.Process, at time.Duration) (index int, isDrawn bool) {
	k, _, _ := p.findCall(timeline.Where{Track: stream.Track{Process: of}}, at)
	if k == nil {
		return noTrack, false
	}
	return p.tracks[k.Track], true
}

func (p *painter) addMessages() {
	for _, m := range p.exchanges.Messages.Halved(p.halvings) {
		from, hasSender := p.drawnCaller(m.From, m.Sent)
		to, hasReceiver := p.drawnCaller(m.To, m.Awaited)
		if hasSender && hasReceiver {
			p.Messages = append(p.Messages,
				[6]int64{int64(from), int64(to), p.since(m.Sent), int64(m.Received - m.Sent), int64(m.Received - m.Awaited), int64(min(m.Bytes, 1<<53))})
		}
	}
}

func (p *painter) addPaths() {
	byTrack := make(map[int]timeline.Lane)
	for _, of := range slices.Concat(p.source.Tasks.Lanes, p.exchanges.Path.Lanes) {
		index, isDrawn := p.tracks[of.On]
		if of.On.Kind == 0 {
			index, isDrawn = p.drawnCaller(of.On.Process, of.Lane[0].Begin)
		}
		if isDrawn {
			byTrack[index] = append(byTrack[index], of.Lane...)
		}
	}
	for index, lane := range byTrack {
		slices.SortStableFunc(lane, func(a, b timeline.Block) int { return cmp.Compare(a.Begin, b.Begin) })
		p.Tracks[index].Path = p.blocks(lane, filledTime)
	}
}

func (p *painter) addNotes() {
	note := func(applies bool, format string, args ...any) {
		if applies {
			p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
		}
	}
	source, x := p.source, p.exchanges
	firstOutline := slices.IndexFunc(source.Tracks, func(k *timeline.Track) bool { return k.Outline != nil })
	note(source.Resolution > 0, "Spans within %s of each other are drawn as one. For each of them, zoom in and give the --from and --to above to weft report --html.",
		units.Duration(source.Resolution))
	note(source.LacksTracks, "Only the first %d tracks are drawn.", len(source.Tracks))
	note(firstOutline >= 0, "Tracks after the first %d show only their activity. --rank picks others.", firstOutline)
	note(source.TooDeep > 0, "%d spans are nested too deeply to be drawn.", source.TooDeep)
	note(source.Thinned > 0, "One sample in %d is drawn.", p.Thinned)
	note(uint64(len(p.Messages)) < x.Messages.Count, "Of %d messages, %d that took longest are drawn.", x.Messages.Count, len(p.Messages))
	note(uint64(p.knownWaits) < x.Waits.Count, "Of %d waits for other ranks, the %d longest name their cause.", x.Waits.Count, p.knownWaits)
	note(source.Tasks.LacksTracks || x.Path.LacksTracks, "Some of the critical path is on tracks that are not drawn.")
}
