package timeline

import (
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/metadata"
)

const (
	// Values longer than maxValue bytes are cut, and so is a list of attributes that is longer than maxAttrs.
	maxValue, maxAttrs = 200, 600
	// A span counts so many functions while it is open, and keeps the largest few.
	maxCounted, maxFunctions = 64, 6
)

// Detail is what is known of one span besides its construct and its times. It is never changed.
type Detail struct {
	// Attrs has a line for each, with a tab between key and value. Both are escaped.
	Attrs     string
	Truncated bool
	// Sampled is the time of all samples in it. Functions has those that most were in, largest first.
	Sampled   time.Duration
	Functions []Share
	// Cause is nil unless it waited for another track.
	Cause *Cause
}

// Share is the time of the samples that were in one function.
type Share struct {
	Function Function
	Time     time.Duration
}

// open is what is gathered of a span until it ends.
type open struct {
	attrs     metadata.Set
	sampled   time.Duration
	functions []Share
	fault     spans.Fault
	// team is that of a region, and member that of a thread's share of one.
	team   *team
	member *member
	// These are of a taskwait.
	waiter    uint64
	lastChild blamed
}

func (t *Timeline) openOf(s *spans.Span) *open {
	o := t.open[s]
	if o == nil {
		o = new(open)
		t.open[s] = o
	}
	return o
}

// addSample makes room for a new function by dropping the least, so one that begins late can still come out on top.
func (o *open) addSample(f Function, period time.Duration) {
	o.sampled += period
	least := 0
	for i := range o.functions {
		if o.functions[i].Function == f {
			o.functions[i].Time += period
			return
		}
		if o.functions[i].Time < o.functions[least].Time {
			least = i
		}
	}
	if len(o.functions) == maxCounted {
		o.functions = slices.Delete(o.functions, least, least+1)
	}
	o.functions = append(o.functions, Share{f, period})
}

// ending is a span that has just ended. Most are neither drawn alone nor the worst of anything, so little is made until it is asked for.
type ending struct {
	*open
	timeline *Timeline
	span     *spans.Span
	length   time.Duration
	blamed   blamed

	madeDetail   *Detail
	madeInstance *Instance
}

// detail returns nil if there is nothing to say.
func (e *ending) detail() *Detail {
	isPlain := len(e.attrs) == 0 && e.sampled == 0 && !e.span.Truncated
	if e.madeDetail != nil || isPlain && e.blamed.kind == "" {
		return e.madeDetail
	}
	e.madeDetail = &Detail{Attrs: writeAttrs(e.attrs), Truncated: e.span.Truncated, Sampled: e.sampled, Cause: e.timeline.causeOf(e.blamed)}
	lists.SortBy(e.functions, func(s Share) time.Duration { return s.Time })
	e.madeDetail.Functions = slices.Clone(lists.First(e.functions, maxFunctions))
	return e.madeDetail
}

func (e *ending) instance() *Instance {
	if e.madeInstance != nil {
		return e.madeInstance
	}
	s := e.span
	x := e.timeline.stretch(s.Track, s.Begin, s.Begin+e.length)
	if !isTheThread(s) {
		x.Lane, x.Row, x.Detail = laneOf(s), s.Data.Row, e.detail()
	}
	e.madeInstance = x
	return x
}

func writeAttrs(attrs metadata.Set) string {
	var lines strings.Builder
	for _, attr := range attrs {
		if lines.Len() > maxAttrs {
			lines.WriteString("...\t\n")
			break
		}
		lines.WriteString(escapeStart(attr.Key.Name()) + "\t" + escapeStart(attr.Value.String()) + "\n")
	}
	return lines.String()
}

func escapeStart(text string) string {
	if len(text) > maxValue {
		return safetext.Escape(strings.ToValidUTF8(text[:maxValue], "")) + "..."
	}
	return safetext.Escape(text)
}
