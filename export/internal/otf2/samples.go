package otf2

// A sample is an event with a calling context, and what is known of scheduling is instants. Both are logged on a location
// of the system's thread. If that turns out to have a location for its spans, the two become one.

import (
	"slices"
	"time"

	"github.com/weft/weft/export/internal/otf2/wire"
	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/export/internal/stacks"
	"github.com/weft/weft/internal/trace/samples"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

// trigger is what takes samples. Each of those has its own period as an attribute too.
type trigger struct {
	name   string
	isTime bool
	period uint64
}

// sampling is the share of a process.
type sampling struct {
	threads  spans.Threads[struct{}]
	stacks   stacks.Table
	frames   []*stacks.Frame // by their IDs, less 1
	triggers []trigger
}

// Observe is for the reader.
func (c *collector) Observe(o *spans.Observation[span]) { c.current.observe(o) }

func (r *recorder) observe(o *spans.Observation[span]) {
	thread, _ := r.sampling.threads.Of(&o.Event)
	switch role := o.Class.Role; {
	case role == traits.ThreadExit:
		r.tracks.endThread(thread)
		return
	case !o.Shown || role == traits.ThreadInfo && !thread.IsChanged:
		return
	}
	e := entry{op: opSighting, marks: marksOf(o.Truncated, false), attributes: r.attributes.values(o.Attrs)}
	if o.Stack != nil {
		e.op = opSample
		e.frame = r.frameOf(o)
		e.trigger = r.sampling.triggerOf(&o.Event)
	} else {
		e.region = uint64(r.regions.table.id(region{name: o.KindName, description: o.Category(), role: wire.RoleArtificial, paradigm: wire.Sampling}))
	}
	k := r.tracks.of(o.Track)
	on := r.tracks.locate(k, o.End)
	if !on.shared {
		on.thread = thread
	}
	r.add(&e, on, o.End)
	r.tracks.release(k)
}

// frameOf returns an index of frames.
func (r *recorder) frameOf(o *spans.Observation[span]) uint64 {
	s := &r.sampling
	if s.stacks.OnNew == nil {
		s.stacks.OnNew = func(f *stacks.Frame) { s.frames = append(s.frames, f) }
	}
	f, isWhole := s.stacks.Keep(o.Stack)
	r.result.tally.lacksCallers = r.result.tally.lacksCallers || !isWhole
	return f.ID - 1
}

// triggerOf returns an index of triggers. There is one for each kind of sample, with the period of the first.
func (s *sampling) triggerOf(e *spans.Event) uint64 {
	if i := slices.IndexFunc(s.triggers, func(t trigger) bool { return t.name == e.KindName }); i >= 0 {
		return uint64(i)
	}
	t := trigger{name: e.KindName, period: e.Attrs.Get(samples.KeyCount).Unsigned()}
	if e.Class.Role == traits.Sample {
		t.isTime = true
		t.period = e.Attrs.Get(samples.KeyPeriod).Unsigned()
	}
	s.triggers = append(s.triggers, t)
	return uint64(len(s.triggers) - 1)
}

// endThread keeps a later thread with the same ID from having its location.
func (t *tracks) endThread(thread *spans.Thread[struct{}]) { delete(t.known, thread.Track) }

// joinThreads takes out the locations of threads that have another for their spans. It returns, for each index
// that the log has, that of the location which is left.
func (t *tracks) joinThreads() (indexes []int) {
	owned := make(map[stream.Track]*location)
	for _, l := range t.locations {
		if !l.shared {
			owned[l.track] = l
		}
	}
	hostOf := func(l *location) *location {
		if l.thread != nil && l.thread.HasOwn && owned[l.thread.Own] != nil {
			return owned[l.thread.Own]
		}
		return l
	}
	logged := t.locations
	t.locations = nil
	for _, l := range logged {
		if hostOf(l) == l {
			t.add(l)
		}
	}
	for _, l := range logged {
		indexes = append(indexes, int(hostOf(l).index))
	}
	return indexes
}

// contexts holds those of all processes.
type contexts struct {
	stacks   stacks.Table
	list     []context
	triggers table[trigger]
}

// context has the IDs of definitions. The last two may be wire.Undefined.
type context struct{ region, site, caller uint32 }

// adoptFrames returns the global IDs of those of a process.
func (c *catalog) adoptFrames(frames []*stacks.Frame) (ids []uint32) {
	c.contexts.stacks.OnNew = c.addContext
	for _, f := range frames {
		adopted, isWhole := c.contexts.stacks.Adopt(f)
		c.tally.lacksCallers = c.tally.lacksCallers || !isWhole
		ids = append(ids, uint32(adopted.ID-1))
	}
	return ids
}

func (c *catalog) addContext(f *stacks.Frame) {
	function := region{name: f.Name, description: f.Module, site: site{file: f.File}, role: wire.RoleFunction, paradigm: wire.Sampling}
	added := context{region: c.regions.id(function), site: wire.Undefined, caller: wire.Undefined}
	if f.File != "" {
		added.site = c.sites.id(site{f.File, f.Line})
	}
	if f.Caller != nil {
		added.caller = uint32(f.Caller.ID - 1)
	}
	c.contexts.list = append(c.contexts.list, added)
}

// distance is OTF2's unwind distance: 1 more than how many functions were entered since the sample before.
// Those that two samples share are taken to have gone on.
func (cs *contexts) distance(before, now uint32) uint32 {
	entered := uint32(0)
	for now != wire.Undefined {
		for before != wire.Undefined && before > now { // a caller has the lower ID
			before = cs.list[before].caller
		}
		if before == now {
			break
		}
		now = cs.list[now].caller
		entered++
	}
	return entered + 1
}

func (d *definer) samples() {
	for id, c := range d.contexts.list {
		d.out.CallingContext(uint32(id), c.region, c.site, c.caller)
	}
	for id, t := range d.contexts.triggers.list {
		d.out.InterruptGenerator(uint32(id), d.text(t.name), t.isTime, t.period)
	}
}

// mostWaiting is how many entries of a process may wait for the next of their location's own.
const mostWaiting = 1 << 14

// wait holds back what was seen from outside. A span may be logged after its time, as a run of polls is, and must keep that.
func (t *transcriber) wait(l *lane, e *entry) {
	kept := *e
	kept.attributes = slices.Clone(e.attributes)
	l.waiting = append(l.waiting, kept)
	t.waiting++
	if t.waiting == mostWaiting {
		t.writeAllWaiting()
	}
}

func (t *transcriber) writeAllWaiting() {
	for _, l := range t.lanes {
		t.writeWaiting(l, t.last)
		l.waiting = nil
	}
}

func (t *transcriber) writeWaiting(l *lane, until time.Duration) {
	for len(l.waiting) > 0 && time.Duration(l.waiting[0].time) <= until {
		e := &l.waiting[0]
		l.waiting = l.waiting[1:]
		t.waiting--
		if !l.At(time.Duration(e.time)) {
			t.tally.delayed++
		}
		t.write(l, e)
	}
}

func (t *transcriber) writeSample(l *lane, e *entry) {
	now := t.frames[e.frame]
	t.describe(l, e)
	l.Sample(now, t.catalog.contexts.distance(l.context, now), t.triggers[e.trigger])
	l.context = now
}
