package timeline

// What the system saw of threads: their samples, and their waits for a CPU.

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
	"unique"

	"github.com/weft/weft/internal/analysis/functions/code"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/samples"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

const (
	// Threads past so many at a time are ignored, and so many that have no spans are drawn.
	maxThreads, maxSpanless = 1 << 12, 128
	// maxPlaces bounds the cache of functions.
	maxPlaces = 1 << 16
	// A thread that has no sample for so many periods has stopped running.
	mostSkipped = 3
)

// Symbol names a function.
type Symbol struct{ Name, Module string }

// Function is the same for the same symbol, in any process.
type Function = unique.Handle[Symbol]

// FunctionNamed returns that of a symbol.
func FunctionNamed(name, module string) Function { return unique.Make(Symbol{name, module}) }

// Sample has the innermost function of a stack. Once samples are thinned, it has the Time of those after it too.
type Sample struct {
	At, Time time.Duration
	Function Function
}

// thinned returns a copy in which each sample stands for 2^times.
func thinned(all []Sample, times int) (kept []Sample) {
	for run := range slices.Chunk(all, 1<<times) {
		first := run[0]
		for _, s := range run[1:] {
			first.Time += s.Time
		}
		kept = append(kept, first)
	}
	return kept
}

func (p *Picture) fitSamples() {
	for p.samples > max(maxSamples>>p.halved, 2*maxDetailed) {
		p.Thinned++
		p.samples = 0
		for _, k := range p.Tracks {
			k.Samples = thinned(k.Samples, 1)
			p.samples += len(k.Samples)
		}
	}
}

// thread is one of the system's.
type thread struct {
	id   stream.Track
	name string
	// track is nil unless it has spans, and drawn is nil if there was no room.
	track   *spans.Track
	drawn   *Track
	samples int
	// stack is that of its last sample, from the outermost frame in. That stood for the time up to until.
	stack []run
	until time.Duration
}

// run is the samples in a row that have had a function at one place on the stack.
type run struct {
	function Function
	since    time.Duration
	in       *rows.Row // of the innermost span then, or nil
}

// runKey has a caller or a row, or neither.
type runKey struct {
	function, caller Function
	in               *rows.Row
}

// Observe takes an instant of a [stream.SystemTrack].
func (t *Timeline) Observe(point *stream.Point, role traits.Role, o *stream.Occurrence) {
	th := t.threadOf(o)
	if th == nil {
		return
	}
	switch role {
	case traits.Sample:
		if o.Stack != nil && t.table.Includes(o.Time) {
			t.addSample(th, o)
		}
	case traits.OffCPU:
		if length := samples.Duration(o.Attrs, samples.KeyDuration); samples.IsSet(o.Attrs, samples.KeyPreempted) {
			t.addQueued(th, o.Time, length, length)
		}
	case traits.ThreadUsage:
		if u := samples.ReadUsage(o.Attrs); !u.HasSwitches {
			t.addQueued(th, o.Time, u.Interval, u.Queued)
		}
	case traits.ThreadInfo:
		th.name = point.Origin().Payload.Name()
		if th.drawn != nil && th.track == nil {
			th.drawn.Name = th.title()
		}
	case traits.ThreadExit:
		t.endRuns(th, 0)
		delete(t.threads, o.Track.ID)
	}
}

func (th *thread) title() string {
	return fmt.Sprint(cmp.Or(th.name, "thread"), " (tid ", th.id.ID, ")")
}

func (th *thread) where(t *Timeline) Where {
	if th.track != nil {
		return t.where(th.track)
	}
	return Where{th.id, th.title()}
}

func (t *Timeline) threadOf(o *stream.Occurrence) *thread {
	th := t.threads[o.Track.ID]
	if th == nil {
		if len(t.threads) == maxThreads {
			return nil
		}
		th = &thread{id: o.Track}
		t.threads[o.Track.ID] = th
	}
	if id, exists := samples.ThreadTrack(o); exists && th.track == nil {
		if k := t.table.Find(id); k != nil && t.of(k) != nil {
			t.link(th, k)
		}
	}
	return th
}

// link moves what was seen of a thread before its first span to the track of its spans.
func (t *Timeline) link(th *thread, k *spans.Track) {
	early, own := th.drawn, &t.of(k).Track
	th.track, th.drawn = k, own
	t.linked[th.id] = k.Track
	if early == nil {
		return
	}
	own.Samples = append(early.Samples, own.Samples...)
	own.Queued = append(early.Queued, own.Queued...)
	isEarly := func(other *Track) bool { return other == early }
	t.spanless = slices.DeleteFunc(t.spanless, isEarly)
	t.picture.Tracks = slices.DeleteFunc(t.picture.Tracks, isEarly)
}

// draw returns nil if there is no room for the thread.
func (t *Timeline) draw(th *thread) *Track {
	if th.drawn != nil || t.table.Rows.Narrowed() {
		return th.drawn
	}
	if len(t.spanless) == maxSpanless || len(t.picture.Tracks) == maxDetailed {
		t.picture.LacksTracks = true
		return nil
	}
	th.drawn = &Track{Track: th.id, Name: th.title()}
	t.spanless = append(t.spanless, th.drawn)
	t.picture.Tracks = append(t.picture.Tracks, th.drawn)
	return th.drawn
}

// busySpanless leaves out threads such as a library's helpers, which have less than one part in so many of the samples.
func (t *Timeline) busySpanless() []*Track {
	const idleRatio = 200
	return slices.DeleteFunc(slices.Clone(t.spanless), func(k *Track) bool { return len(k.Samples) <= t.picture.samples/idleRatio })
}

// addQueued takes the waits for a CPU in an interval that has just ended.
func (t *Timeline) addQueued(th *thread, end, length, queued time.Duration) {
	from, to := t.table.Hold(end-length), t.table.Hold(end)
	if to <= from || queued <= 0 || t.draw(th) == nil {
		return
	}
	queued = min(to-from, time.Duration(float64(queued)*float64(to-from)/float64(length)))
	t.picture.add(&th.drawn.Queued, stretchOf(from, to, queued))
	t.picture.fit()
	t.faults.offer(faultKey{cause: model.LossCrowding}, queued, func() *Instance {
		return &Instance{On: th.where(t), Lane: NoLane, Begin: from, End: to}
	})
}

func (t *Timeline) functionAt(place *payload.Interned) Function {
	f, isKnown := t.functions[place]
	if !isKnown {
		if len(t.functions) == maxPlaces {
			clear(t.functions)
		}
		f = FunctionNamed(place.Name(), place.Payload().Module)
		t.functions[place] = f
	}
	return f
}

func (t *Timeline) addSample(th *thread, o *stream.Occurrence) {
	s := Sample{t.table.Hold(o.Time), max(1, samples.Duration(o.Attrs, samples.KeyPeriod)), t.functionAt(o.Stack.Place)}
	in := code.SpanOf(t.table, o)
	var row *rows.Row
	if in != nil {
		row = in.Data.Row
	}
	for around := in; around != nil; around = around.Before {
		t.openOf(around).addSample(s.Function, s.Time)
	}
	t.followRuns(th, o.Stack, s, row)

	k := t.draw(th)
	if k == nil {
		return
	}
	if isKept := th.samples%(1<<t.picture.Thinned) == 0; isKept {
		k.Samples = append(k.Samples, s)
		t.picture.samples++
		t.picture.fitSamples()
	} else {
		k.Samples[len(k.Samples)-1].Time += s.Time
	}
	th.samples++
}

func (t *Timeline) followRuns(th *thread, innermost *payload.Frame, s Sample, in *rows.Row) {
	stack := t.stack[:0]
	for f := innermost; f != nil; f = f.Caller {
		stack = append(stack, t.functionAt(f.Place))
	}
	slices.Reverse(stack)
	t.stack = stack

	shared := 0
	if hasRunOn := s.At-th.until < mostSkipped*s.Time; hasRunOn {
		for shared < min(len(stack), len(th.stack)) && th.stack[shared].function == stack[shared] {
			shared++
		}
	}
	t.endRuns(th, shared)
	for _, f := range stack[shared:] {
		th.stack = append(th.stack, run{f, s.At, in})
	}
	th.until = min(s.At+s.Time, t.table.To)
}

// endRuns ends those of a thread from some depth in.
func (t *Timeline) endRuns(th *thread, from int) {
	t.offerRuns(&t.runs, th, from)
	th.stack = th.stack[:from]
}

func (t *Timeline) offerRuns(to *worst[runKey], th *thread, from int) {
	for depth := from; depth < len(th.stack); depth++ {
		r := th.stack[depth]
		var made *Instance
		instance := func() *Instance {
			if made == nil {
				made = &Instance{On: th.where(t), Lane: NoLane, Begin: r.since, End: th.until}
			}
			return made
		}
		to.offer(runKey{function: r.function}, th.until-r.since, instance)
		if r.in != nil {
			to.offer(runKey{function: r.function, in: r.in}, th.until-r.since, instance)
		}
		if depth > 0 {
			to.offer(runKey{function: r.function, caller: th.stack[depth-1].function}, th.until-r.since, instance)
		}
	}
}

// addRuns takes those that are under way too.
func (t *Timeline) addRuns(to *worst[Subject]) {
	runs := worst[runKey]{maps.Clone(t.runs.byKey), t.runs.least}
	for _, id := range slices.Sorted(maps.Keys(t.threads)) {
		t.offerRuns(&runs, t.threads[id], 0)
	}
	for key, s := range runs.byKey {
		subject := OfFunction(key.function)
		if key.in != nil {
			subject = subject.Inside(key.in.Construct())
		}
		if key.caller != (Function{}) {
			subject = subject.CalledBy(key.caller)
		}
		to.gather(subject, t.onLinkedTrack(s))
	}
}

// onLinkedTrack moves an instance from before a thread's first span to the track of its spans.
func (t *Timeline) onLinkedTrack(s sized) sized {
	if own, isLinked := t.linked[s.On.Track]; isLinked {
		moved := *s.Instance
		moved.On.Track = own
		s.Instance = &moved
	}
	return s
}
