// Package requests analyses spans by their attributes and their children. It splits and
// narrows rows by attributes, and keeps what sets the long spans of a row apart from the rest.
package requests

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// Requests follows the spans of one process. It is not safe for concurrent use.
type Requests struct {
	*Summary
	// TakesAll says that it must be given every span. Otherwise those of instrumented streams are enough.
	TakesAll bool

	table  *spans.Table
	states []*state // by a span's Data.Request. The first is for any span that has none, and stays empty
	spare  []int32
	// keptParents says of spans that have ended whether what runs under them is in the narrowed tree.
	keptParents trace.EndedParents[bool]
	random      uint64
	key         []byte // room to make that of a group in
}

// state is what is kept of an open span.
type state struct {
	attrs    metadata.Set
	children []child

	// isKept says that it, or one that it is under, met the conditions when it began.
	isKept bool
	// pending has what has ended under it, and is kept only if it or one around it meets them.
	pending map[*rows.Call]callSums
	// repeated has the time of the spans of its own row that have ended inside it.
	repeated map[*rows.Row]time.Duration
}

// child sums up the spans of one row that are right under another span.
type child struct {
	row   *rows.Row
	spans uint64
	time  time.Duration
}

// maxChildren bounds the rows that are told apart under one span, and under those of one length.
const maxChildren = 32

func addChild(children []child, more child) []child {
	for i := range children {
		if c := &children[i]; c.row == more.row {
			c.spans += more.spans
			c.time += more.time
			return children
		}
	}
	if len(children) < maxChildren {
		return append(children, more)
	}
	least := &children[0]
	for i := range children {
		if children[i].time < least.time {
			least = &children[i]
		}
	}
	if least.time < more.time {
		*least = more
	}
	return children
}

// New returns an analysis that has seen nothing.
func New(table *spans.Table, query Query) *Requests {
	return &Requests{Summary: NewSummary(query), TakesAll: query.IsAsked(), table: table, states: []*state{{}}}
}

func (r *Requests) stateOf(s *spans.Span) *state {
	if s.Data.Request == 0 {
		s.Data.Request = r.newState()
	}
	return r.states[s.Data.Request]
}

func (r *Requests) newState() int32 {
	if last := len(r.spare) - 1; last >= 0 {
		index := r.spare[last]
		r.spare = r.spare[:last]
		return index
	}
	r.states = append(r.states, new(state))
	return int32(len(r.states) - 1)
}

// Begin takes a span that has just begun.
func (r *Requests) Begin(o *stream.Occurrence, s *spans.Span) {
	if len(o.Attrs) > 0 || r.TakesAll {
		r.begin(o, s)
	}
}

func (r *Requests) begin(o *stream.Occurrence, s *spans.Span) {
	own := r.stateOf(s)
	own.attrs = append(own.attrs, o.Attrs...)
	if len(r.query.Where) > 0 {
		own.isKept = r.query.matches(o.Attrs) || r.isUnderKept(s)
	}
}

// End takes a span that the table has just ended.
func (r *Requests) End(o *stream.Occurrence, s *spans.Span) {
	own := r.states[s.Data.Request]
	isMatch := true
	if r.TakesAll || mayBeAmended(s) {
		own = r.stateOf(s)
		isMatch = r.answer(o, s, own)
	}
	if s.Class.Instrumented && r.table.Counted.Spans > 0 && !s.Class.Background {
		r.tellCaller(s)
		if isMatch {
			r.profile(o, s, own)
		}
	}
	if s.Data.Request != 0 {
		own.attrs, own.children = own.attrs[:0], own.children[:0]
		r.spare = append(r.spare, s.Data.Request)
	}
}

func (r *Requests) tellCaller(s *spans.Span) {
	if caller := r.table.Caller(s); caller != nil && caller.Class.Instrumented {
		of := r.stateOf(caller)
		of.children = addChild(of.children, child{s.Data.Row, 1, r.table.Counted.Length})
	}
}

// answer adds a span to what the query asks for, and reports whether it meets the conditions.
func (r *Requests) answer(o *stream.Occurrence, s *spans.Span, own *state) (isMatch bool) {
	own.attrs = trace.MergeAttrs(own.attrs, o.Attrs)
	isMatch = r.query.matches(own.attrs)
	if len(r.query.Where) > 0 {
		r.narrowTree(s, own, isMatch)
	}
	if s.Data.Row.Selected && r.table.Counted.Spans > 0 {
		if r.TakesAll {
			r.seen.note(own.attrs, r.query)
		}
		if isMatch {
			r.addToGroup(s, own)
		}
	}
	r.passOnRepeats(s, own)
	return isMatch
}

// Summary is what is known of one or more processes.
type Summary struct {
	query    Query
	splits   spans.Indexed[split]
	groups   int // that have values
	kept     map[*rows.Call]callSums
	seen     seen
	profiles []*Profile // by row; nil where there is none
	tallies  int

	isAmended bool
}

// NewSummary returns one of nothing.
func NewSummary(query Query) *Summary {
	return &Summary{query: query, kept: make(map[*rows.Call]callSums)}
}

// Merge adds other, whose rows have been merged into a set. It does not change other.
func (s *Summary) Merge(other *Summary, into *rows.Set, merged rows.Mapping) {
	for index, theirs := range other.splits.All {
		s.mergeSplit(merged[index], theirs)
	}
	for call, sums := range other.kept {
		addCallSums(s.kept, into.Counterpart(call, merged), sums)
	}
	s.seen.merge(&other.seen)
	s.isAmended = s.isAmended || other.isAmended
	for index, theirs := range other.profiles {
		if theirs != nil {
			s.mergeProfile(merged[index], theirs, merged)
		}
	}
}

// addOnce appends a text to a list, unless the list has it or is full.
func addOnce(list []string, text string, most int) []string {
	if len(list) < most && !slices.Contains(list, text) {
		return append(list, text)
	}
	return list
}
