package functions

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/functions/code"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/samples"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// Collector takes the samples of one process. It is not safe for concurrent use.
type Collector struct {
	table   *spans.Table
	profile *Profile
	judge   code.Judge
	places  map[*payload.Interned]*line
	// held is for the open spans whose data says Sampled.
	held map[*spans.Span]*held
	// startup has the work outside spans, and is nil once an initial task has begun.
	startup *tally
	calls   callStretches
	// selfTimes has those of each function on each thread.
	selfTimes table[onThread, time.Duration]

	// These are used again by each sample.
	frames    []frame
	functions []*function
}

type onThread struct {
	function *function
	thread   uint64
}

// held is what cannot be placed until more is known of a span.
type held struct {
	// work is that of an initial task since its last region, or of a member since its last barrier.
	work tally
	// opener is the path that opened a region or a library call, or nil. A sample of it had that period.
	opener *path
	period time.Duration
	// unplaced are the samples in a region that came before its opener was known.
	unplaced table[placing, weight]
	// ownCode has those of a member since its last barrier or construct, which may turn out to be of a loop.
	ownCode tally
}

// NewCollector returns one that has seen nothing.
func NewCollector(table *spans.Table, selection subscriber.Selection) *Collector {
	return &Collector{
		table: table, profile: NewProfile(selection), startup: new(tally),
		places: make(map[*payload.Interned]*line), held: make(map[*spans.Span]*held),
	}
}

// Profile returns what has been heard so far. It shares its data with the collector.
func (c *Collector) Profile() *Profile {
	p := *c.profile
	if _, hasSpans := c.table.Life(); hasSpans && c.table.Process.Ranked {
		p.ranks = c.rankStretches()
	}
	if c.table.HasGoroutines && !c.table.Rows.Narrowed() {
		p.placings = c.placingsInSpans()
	}
	return &p
}

// placingsInSpans leaves out the others. A sample does not say which goroutine ran, so beside
// the spans of goroutines they would put the same time into a tree twice.
func (c *Collector) placingsInSpans() (kept table[placing, weight]) {
	for at, w := range c.profile.placings.all {
		if at.call != c.table.Rows.Root {
			kept.at(at).add(*w)
		}
	}
	return kept
}

// Observe takes an instant of a [stream.SystemTrack].
func (c *Collector) Observe(point *stream.Point, role traits.Role, o *stream.Occurrence) {
	isInWindow := c.table.Includes(o.Time)
	switch p := c.profile; {
	case role == traits.ThreadUsage:
		c.addUsage(samples.ReadUsage(o.Attrs), o.Time)
	case role == traits.MissedSamples && isInWindow:
		p.wasSampled = true
		p.missed += o.Attrs.Get(samples.KeyCount).Unsigned()
	case role == traits.Sample && o.Stack != nil:
		p.wasSampled = true
		p.stream = point.Stream().Name()
		if isInWindow {
			c.addSample(o)
		}
	}
}

// addUsage takes the usage to be spread evenly over its interval.
func (c *Collector) addUsage(u samples.Usage, end time.Duration) {
	p := c.profile
	p.wasSampled = p.wasSampled || u.HasSamples
	if inWindow := c.table.Between(end-u.Interval, end); inWindow > 0 {
		share := float64(inWindow) / float64(u.Interval)
		p.running += time.Duration(share * float64(u.Running))
		p.kernel += time.Duration(share * float64(u.System))
	}
}

func (c *Collector) addSample(o *stream.Occurrence) {
	p := c.profile
	w := weight{samples.Duration(o.Attrs, samples.KeyPeriod), 1}
	s := c.read(o.Stack, samples.IsSet(o.Attrs, samples.KeyPartial))
	p.all.add(w)
	if s.lacksRoot {
		p.partial++
	}
	in := code.SpanOf(c.table, o)
	state := c.judge.State(o.Stack, in)
	if in != nil && in.Class.Background {
		in = nil
	}
	if c.isSelected(s, in) {
		c.addToFunctions(s, state, w, o.Track.ID)
	}

	c.findOpeners(s, in, w.time)
	if state == code.Working {
		c.addWork(o, s, in, w)
	} else if c.seemsToWork(state, in) && s.has(code.Program) {
		if library := s.library(); library >= 0 {
			s = s.upTo(library + 1)
		}
		c.place(in, spot{path: c.pathOf(within(in, s), waiting)}, w)
	}
}

func (c *Collector) isSelected(s stack, in *spans.Span) bool {
	if !c.table.Rows.Narrowed() || in != nil && in.Selected() {
		return true
	}
	return slices.ContainsFunc(s.frames, func(f frame) bool { return f.function.isSelected })
}

func (c *Collector) addToFunctions(s stack, state code.State, w weight, thread uint64) {
	p := c.profile
	if s.isProbeAtWork() {
		state = code.Working
	}
	p.selected[state].add(w)
	if state != code.Working {
		s.waitedIn().waited += w.time
		return
	}
	s.innermost().self += w.time
	s.innermost().function.self += w.time
	c.addOnThread(onThread{s.innermost().function, thread}, w.time)
	for f := range s.shown {
		f.addOnce(p.all.samples, w.time)
		f.function.addOnce(p.all.samples, w.time)
	}
}

func (c *Collector) addOnThread(on onThread, self time.Duration) {
	if c.selfTimes.hasRoomFor(on, mostOnThreads) {
		sum := c.selfTimes.at(on)
		*sum += self
		on.function.busiest = max(on.function.busiest, *sum)
	}
}

// seemsToWork reports whether no span has the time of a sample that waited. Polls have spans, though late.
func (c *Collector) seemsToWork(state code.State, in *spans.Span) bool {
	if state == code.InCall && c.calls.begun {
		return false
	}
	return in == nil || in.Use() == traits.Work && !in.Class.Role.IsLibraryCall()
}

func (c *Collector) addWork(o *stream.Occurrence, s stack, in *spans.Span, w weight) {
	s = within(in, s)
	at := spot{c.pathOf(s), s.own()}
	c.place(in, at, w)
	c.addBetweenCalls(o, in, at, w)
	switch member := innermost(in, traits.Member); {
	case member != nil:
		c.hold(member).work.add(at, w)
	case in != nil && in.Class.Role == traits.InitialTask:
		c.hold(in).work.add(at, w)
	case in == nil && c.startup != nil:
		c.startup.add(at, w)
	}
}

// within returns the part of a stack that goes beneath a span, which may be nil. The rest led to its region.
func within(in *spans.Span, s stack) stack {
	isInTeam := innermost(in, traits.Region) != nil || innermost(in, traits.Member) != nil
	if !isInTeam && innermost(in, traits.Task) == nil {
		return s
	}
	if before, hasFork := s.beforeFork(); hasFork && isInTeam {
		s = stack{frames: s.frames[len(before.frames):]}
	}
	return s.pastRuntime()
}

// innermost returns the first span of a role from s outwards, or nil.
func innermost(s *spans.Span, role traits.Role) *spans.Span {
	for s != nil && s.Class.Role != role {
		s = s.Outer()
	}
	return s
}

func (c *Collector) callOf(s *spans.Span) *rows.Call {
	if s == nil {
		return c.table.Rows.Root
	}
	return s.Data.Call
}

func (c *Collector) hold(s *spans.Span) *held {
	if !s.Data.Sampled {
		s.Data.Sampled = true
		c.held[s] = new(held)
	}
	return c.held[s]
}

// End takes the end of a span whose data says Sampled.
func (c *Collector) End(s *spans.Span) {
	c.EndOwnCode(s, s.Data.Call)
	h := c.held[s]
	delete(c.held, s)
	s.Data.Sampled = false
	if outer := innermost(s.Outer(), traits.Member); outer != nil && len(h.work.keys) > 0 { // as from a nested team of one
		c.hold(outer).work.addAll(&h.work)
	}
	c.endOpening(s, h)
}
