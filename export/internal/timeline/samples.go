package timeline

// Samples go on the lane that has their thread's spans, and its scheduling on one beside that. Which lane it is, if
// any, is not known until the thread has raised an event. So what is seen from outside waits in a queue of its own.

import (
	"time"

	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/internal/trace/samples"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/payload"
)

// Sample is a call stack in which a thread was running.
type Sample struct {
	Lane  *Lane
	At    time.Duration
	Stack *payload.Frame
}

// sampleDelay is how many samples and switches wait. It is minutes of one thread.
const sampleDelay = 1 << 15

type observed struct {
	threads spans.Threads[threadLanes]
	waiting []sighting // grows to sampleDelay, and is then a ring
	first   int        // in that
	titled  map[titledPoint]*spans.Point
}

type thread = spans.Thread[threadLanes]

type threadLanes struct {
	// own is that of the thread's spans, and unannounced is used for want of it. Each may be nil.
	own, unannounced, scheduling *Lane
	namedAfter                   string        // the thread's name, as unannounced has it
	scheduledUntil               time.Duration // the end of its last slice
}

// sighting is either a sample or a slice of scheduling.
type sighting struct {
	thread *thread
	at     time.Duration
	stack  *payload.Frame
	slice  *Slice
	isSpan bool
}

type titledPoint struct {
	point *spans.Point
	title string
}

// Observe is for the reader.
func (t *Timeline) Observe(o *spans.Observation[*Slice]) {
	th, _ := t.observed.threads.Of(&o.Event)
	if th.HasOwn && th.Data.own == nil {
		th.Data.own = t.track(th.Own).own
	}
	role := o.Class.Role
	saysNothing := role == traits.ThreadExit || role == traits.ThreadInfo && !th.IsChanged
	switch {
	case !o.Shown || saysNothing:
	case role == traits.Sample && o.Stack != nil:
		t.hold(sighting{thread: th, at: o.Begin, stack: o.Stack})
	default:
		t.hold(t.schedulingOf(th, &o.Event))
	}
}

func (t *Timeline) schedulingOf(th *thread, e *spans.Event) sighting {
	s := &Slice{Event: kept(e)}
	title := titleOfInterval(e)
	if title == "" {
		s.Begin = s.End
		return sighting{thread: th, slice: s}
	}
	s.Point = t.observed.retitle(s.Point, title)
	s.Begin = max(s.Begin, th.Data.scheduledUntil) // totals may cover switches that have been shown
	s.End = max(s.End, s.Begin)
	th.Data.scheduledUntil = s.End
	return sighting{thread: th, slice: s, isSpan: true}
}

// titleOfInterval returns "" for what is shown as an instant. Totals are, where each switch has its slice.
func titleOfInterval(e *spans.Event) string {
	switch e.Class.Role {
	case traits.OffCPU:
		if samples.IsSet(e.Attrs, samples.KeyPreempted) {
			return "waiting for a CPU"
		}
		return "blocked"
	case traits.ThreadUsage:
		switch u := samples.ReadUsage(e.Attrs); {
		case u.HasSwitches:
			return ""
		case u.Running >= max(u.Queued, u.Blocked()):
			return "mostly running"
		case u.Queued >= u.Blocked():
			return "mostly waiting for a CPU"
		default:
			return "mostly blocked"
		}
	default:
		return ""
	}
}

func (o *observed) retitle(p *spans.Point, title string) *spans.Point {
	key := titledPoint{p, title}
	if o.titled[key] == nil {
		if o.titled == nil {
			o.titled = make(map[titledPoint]*spans.Point)
		}
		o.titled[key] = new(*p)
		o.titled[key].Name = title
	}
	return o.titled[key]
}

func (t *Timeline) hold(s sighting) {
	o := &t.observed
	if len(o.waiting) < sampleDelay {
		o.waiting = append(o.waiting, s)
		return
	}
	t.show(o.waiting[o.first])
	o.waiting[o.first] = s
	o.first = (o.first + 1) % sampleDelay
}

func (t *Timeline) showAllObserved() {
	o := &t.observed
	for i := range o.waiting {
		t.show(o.waiting[(o.first+i)%len(o.waiting)])
	}
	o.waiting, o.first = nil, 0
}

func (t *Timeline) show(s sighting) {
	lane := t.laneOf(s.thread)
	if s.slice == nil {
		t.describe(lane)
		t.writer.Sample(Sample{Lane: lane, At: s.at, Stack: s.stack})
		return
	}
	s.slice.Lane = t.schedulingLane(s.thread, lane)
	t.describe(s.slice.Lane)
	if s.isSpan {
		t.writer.Begin(s.slice)
		t.writer.End(s.slice)
	} else {
		t.writer.Instant(s.slice)
	}
}

func (t *Timeline) laneOf(th *thread) *Lane {
	lanes := &th.Data
	if lanes.own != nil {
		return lanes.own
	}
	if lanes.unannounced == nil {
		lanes.unannounced = t.newLane(t.process(th.Process), "")
		lanes.unannounced.IsThread = true
	}
	if lanes.namedAfter != th.Name || lanes.unannounced.Name == "" {
		lanes.namedAfter = th.Name
		lanes.unannounced.Name = th.Title()
		lanes.unannounced.described = false
	}
	return lanes.unannounced
}

func (t *Timeline) schedulingLane(th *thread, beside *Lane) *Lane {
	if known := th.Data.scheduling; known != nil && known.Beside == beside {
		return known
	}
	lane := t.newLane(beside.Process, beside.Name+", scheduling")
	lane.Beside = beside
	lane.IsScheduling = true
	th.Data.scheduling = lane
	return lane
}
