package timeline

import (
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// Timeline draws the picture of one process.
type Timeline struct {
	picture Picture
	table   *spans.Table
	drawn   []*drawnTrack // by the index of the track; nil if it is not drawn
	// open is no larger than the most spans that were open at once, since those are used again.
	open   map[*spans.Span]*open
	ending ending

	longest worst[callKey]
	faults  worst[faultKey]
	runs    worst[runKey]
	live    map[blockKey]sized

	regions      map[uint64]*spans.Span // the open ones, by ID
	lastRegion   blamed
	taskwaits    map[uint64]*open // by the ID of the task that waits
	mutexes      map[uint64]*mutex
	spareMutexes spans.Spares[mutex]

	threads   map[uint64]*thread
	spanless  []*Track
	linked    map[stream.Track]stream.Track // from the system's track of a thread to that of its spans
	functions map[*payload.Interned]Function
	stack     []Function // used again by each sample
}

type drawnTrack struct {
	Track
	// These are as they were at its last event.
	since time.Duration
	spent [traits.Idle]time.Duration
}

// New returns an empty timeline.
func New(table *spans.Table) *Timeline {
	return &Timeline{
		table: table, open: make(map[*spans.Span]*open), regions: make(map[uint64]*spans.Span), mutexes: make(map[uint64]*mutex),
		taskwaits: make(map[uint64]*open), live: make(map[blockKey]sized),
		threads: make(map[uint64]*thread), linked: make(map[stream.Track]stream.Track), functions: make(map[*payload.Interned]Function),
	}
}

func (t *Timeline) of(k *spans.Track) *drawnTrack {
	if k.Kept && k.Index < len(t.drawn) {
		return t.drawn[k.Index]
	}
	return nil
}

// start begins to draw the track of a span, or returns nil.
func (t *Timeline) start(s *spans.Span) *drawnTrack {
	hasRoom := s.Track.Kept && len(t.picture.Tracks) < maxDetailed
	if !hasRoom || !s.Selected() || t.table.Late {
		return nil
	}
	d := &drawnTrack{Track: Track{Track: s.Track.Track}, since: t.table.From}
	for len(t.drawn) <= s.Track.Index {
		t.drawn = append(t.drawn, nil)
	}
	t.drawn[s.Track.Index] = d
	t.picture.Tracks = append(t.picture.Tracks, &d.Track)
	return d
}

// addActivity is called at each begin and end of a span.
func (t *Timeline) addActivity(s *spans.Span) {
	d := t.of(s.Track)
	if d == nil {
		d = t.start(s)
	}
	if d == nil {
		return
	}
	d.MakesCalls = d.MakesCalls || s.Class.Role.IsLibraryCall()
	b := Block{End: t.table.Now}
	var busy time.Duration
	for use := range traits.Idle {
		spent := s.Track.SpentInSelection(use)
		b.Spent[use] = spent - d.spent[use]
		busy += b.Spent[use]
		d.spent[use] = spent
	}
	b.Begin = max(d.since, b.End-busy)
	d.since = b.End
	if busy > 0 {
		t.picture.add(&d.Activity, &b)
		t.picture.fit()
	}
}

func usesLock(s *spans.Span) bool {
	return s.Data.Mutex != 0 && (s.Class.Role == traits.Wait || s.Class.Role == traits.Hold)
}

// Begin takes a span that has begun.
func (t *Timeline) Begin(o *stream.Occurrence, s *spans.Span) {
	t.addActivity(s)
	gathered := t.openOf(s)
	*gathered = open{attrs: append(gathered.attrs[:0], o.Attrs...), functions: gathered.functions[:0]}
	switch role := s.Class.Role; {
	case usesLock(s):
		t.beginWithLock(s)
	case role == traits.Region:
		t.regions[s.ID] = s
		t.lastRegion = blamed{kind: BeganRegion, by: s.Track.Track, row: s.Data.Row, end: s.Begin}
	case role == traits.Taskwait:
		gathered.waiter = taskAround(s)
		t.taskwaits[gathered.waiter] = gathered
	case role == traits.Member:
		t.beginMember(s)
	case role == traits.Barrier:
		t.beginBarrier(s)
	case role == traits.Release:
		t.release(o.Attrs)
	}
}

// End takes a span that has ended.
func (t *Timeline) End(o *stream.Occurrence, s *spans.Span) {
	t.addActivity(s)
	e := &t.ending
	*e = ending{open: t.openOf(s), timeline: t, span: s, length: t.table.Length(s)}
	switch role := s.Class.Role; {
	case usesLock(s):
		t.endWithLock(e)
	case role == traits.Region:
		delete(t.regions, s.ID)
	case role == traits.Alloc:
		t.release(o.Attrs)
	case role == traits.Task:
		t.endTask(s)
	case role == traits.Taskwait:
		delete(t.taskwaits, e.waiter)
		t.blameTeam(e)
	case s.Class.HasTeams:
		t.blameTeam(e)
	}
	if s.Outside || !s.Selected() {
		return
	}
	e.attrs = trace.MergeAttrs(e.attrs, o.Attrs)
	t.considerSpan(e)
	if s.Class.Role == traits.Alloc {
		t.keepLive(e, o.Attrs)
	}
	if d := t.of(s.Track); d != nil && !isTheThread(s) {
		t.addSpan(d, e)
	}
}

// isTheThread reports whether a span is the life of its thread, which is drawn as the track itself.
func isTheThread(s *spans.Span) bool { return s.Class.Type == stream.Thread && s.Class.Background }

func laneOf(s *spans.Span) int { return min(int(s.Depth), maxDepth) + 1 }

func (t *Timeline) addSpan(d *drawnTrack, e *ending) {
	s := e.span
	if s.Depth >= maxDepth {
		t.picture.TooDeep++
		return
	}
	for len(d.Spans) <= laneOf(s) {
		d.Spans = append(d.Spans, nil)
	}
	lane := &d.Spans[laneOf(s)]
	b := Block{Begin: s.Begin, End: s.Begin + e.length, Row: s.Data.Row, Count: 1, lead: e.length}
	b.Spent[0] = e.length
	if isAlone := t.picture.add(lane, &b); isAlone {
		(*lane)[len(*lane)-1].Detail = e.detail()
		t.picture.fit()
	}
}

// Picture returns the tracks that a report shows, by number. It shares their blocks with the timeline.
// lateSteps yields what [Timeline.TakeStep] has not been given, since it is known only at the end.
func (t *Timeline) Picture(lateSteps func(take func(k *spans.Track, row *rows.Row, begin, end time.Duration))) *Picture {
	picture := t.picture
	picture.Tracks = nil
	for _, k := range t.table.Shown() {
		d := t.of(k)
		if d == nil {
			picture.LacksTracks = true
			continue
		}
		d.Name = t.table.Name(k)
		picture.Tracks = append(picture.Tracks, &d.Track)
	}
	picture.Tracks = append(picture.Tracks, t.busySpanless()...)
	picture.LacksTracks = picture.LacksTracks || t.table.HasForgotten()

	picture.Tasks = Path{}
	picture.Tasks.merge(&t.picture.Tasks)
	lateSteps(func(k *spans.Track, row *rows.Row, begin, end time.Duration) {
		t.addStep(&picture.Tasks, k, row, begin, end)
	})
	picture.Instances = t.instances()
	return &picture
}
