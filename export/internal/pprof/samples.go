package pprof

import (
	"time"

	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/export/internal/stacks"
	"github.com/weft/weft/internal/trace/samples"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

// The values that come from outside. In a profile that has any, they follow those of spans.
const (
	cpuTime = iota
	pageFaults
	runningTime
	queuedTime
	blockedTime
	observedValues
)

// maxLabelled keeps a profile from growing with the threads and the ranks of a large job.
const maxLabelled = 1 << 17

// origin is what the labels of a call stack say. The zero value has none.
type origin struct {
	owner  owner
	thread string
	tid    uint64
	span   spanLabel // zero outside any span
}

type spanLabel struct {
	name, stream string
	activity     stream.Activity
}

type callKey struct {
	stack *stacks.Frame
	origin
}

// call is what was seen in one stack.
type call struct {
	callKey
	values [observedValues]int64
}

// calls sums what the system saw, by call stack.
type calls struct {
	stacks stacks.Table
	byKey  map[callKey]*call
	list   []*call

	missed                    uint64
	lacksLabels, lacksCallers bool
}

// Observe is for the reader.
func (p *Profile) Observe(o *spans.Observation[*frame]) {
	thread, _ := p.threads.Of(&o.Event)
	if !o.Shown {
		return
	}
	process := o.Track.Process
	from := origin{owner: owner{host: process.Host, ranked: process.Ranked, rank: process.Rank}, thread: thread.Name, tid: thread.ID}
	count := o.Attrs.Get(samples.KeyCount).Unsigned()
	switch role := o.Class.Role; {
	case role == traits.MissedSamples:
		p.calls.missed += count
	case role == traits.ThreadUsage: // which has no stack
		p.calls.of(p.calls.stacks.Alone(stacks.Place{Name: thread.Name + " [thread]"}), from).addUsage(&o.Event)
	case role == traits.Sample && o.Stack != nil:
		p.callOf(o, from).values[cpuTime] += int64(samples.Duration(o.Attrs, samples.KeyPeriod))
	case role == traits.FaultSample && o.Stack != nil:
		p.callOf(o, from).values[pageFaults] += int64(count)
	}
}

func (p *Profile) callOf(o *spans.Observation[*frame], from origin) *call {
	if s := o.Inside; s != nil {
		from.span = spanLabel{functionName(s.Point), s.Stream, s.Activity}
	}
	stack, isWhole := p.calls.stacks.Keep(o.Stack)
	p.calls.lacksCallers = p.calls.lacksCallers || !isWhole
	return p.calls.of(stack, from)
}

// addUsage takes a share of totals that cross the edge of the window.
func (c *call) addUsage(e *spans.Event) {
	u := samples.ReadUsage(e.Attrs)
	share := func(d time.Duration) int64 {
		if !e.Truncated {
			return int64(d)
		}
		return int64(float64(d) * float64(e.End-e.Begin) / float64(u.Interval))
	}
	c.values[runningTime] += share(u.Running)
	c.values[queuedTime] += share(u.Queued)
	c.values[blockedTime] += share(u.Blocked())
}

func (cs *calls) of(stack *stacks.Frame, from origin) *call {
	key := callKey{stack, from}
	if cs.byKey[key] == nil && len(cs.list) >= maxLabelled {
		key.origin = origin{}
		cs.lacksLabels = true
	}
	if known := cs.byKey[key]; known != nil {
		return known
	}
	if cs.byKey == nil {
		cs.byKey = make(map[callKey]*call)
	}
	c := &call{callKey: key}
	cs.byKey[key] = c
	cs.list = append(cs.list, c)
	return c
}

func (cs *calls) merge(other *calls) {
	cs.missed += other.missed
	cs.lacksLabels = cs.lacksLabels || other.lacksLabels
	cs.lacksCallers = cs.lacksCallers || other.lacksCallers
	for _, c := range other.list {
		stack, isWhole := cs.stacks.Adopt(c.stack)
		cs.lacksCallers = cs.lacksCallers || !isWhole
		into := cs.of(stack, c.origin)
		for i, value := range c.values {
			into.values[i] += value
		}
	}
}

// summed returns what a merge needs, without the tables.
func (cs *calls) summed() *calls {
	return &calls{list: cs.list, missed: cs.missed, lacksLabels: cs.lacksLabels, lacksCallers: cs.lacksCallers}
}

func (cs *calls) notes() (notes []string) {
	if cs.lacksLabels {
		notes = append(notes, "the profile is large, so its later call stacks have no labels; export fewer ranks or a window")
	}
	if cs.lacksCallers {
		notes = append(notes, "the profile is large, so its later call stacks have only their innermost function; export a window")
	}
	return notes
}
