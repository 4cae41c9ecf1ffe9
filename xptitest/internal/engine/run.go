package engine

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/trace/dumpline"
	"github.com/weft/weft/stream"
)

// run is one rule on its way through a trace.
type run struct {
	*Rule
	number           int
	place            int      // among the checker's rules
	heldCalls        []func() // to be made if its outcome counts
	format           *dumpline.Format
	from, to, inside *matcher
	ignored          []*matcher
	newJudges        func() []judge

	whole         *scope                  // the only one, of a rule that is not limited
	scopes        map[stream.Track]*scope // the open ones, by owner
	marked        map[stream.Track]bool   // the owners that have had a mark
	lingering     []*scope                // the latest that have closed
	horizon       time.Duration           // the end of those before them
	settled       int
	heard         bool // one of its Ranks has had an event
	nearestOpener nearest

	findings [undecided + 1][]string // the first few, by sort
	problems [undecided + 1]int
}

func newRun(f *feed, rule *Rule, number int) *run {
	r := &run{
		Rule: rule, number: number, format: &f.format,
		scopes: make(map[stream.Track]*scope), marked: make(map[stream.Track]bool),
		from: f.compile(rule.From), to: f.compile(rule.To), inside: f.compile(rule.Inside),
	}
	for _, m := range rule.Ignore {
		ignored := f.compile(m)
		ignored.seesInstants = true // which go with their call
		r.ignored = append(r.ignored, ignored)
	}
	var budgets []*matcher
	for _, b := range rule.Budgets {
		budgets = append(budgets, f.compile(b.Matcher))
	}
	ordered, unordered := newPlan(f, rule.Sequence, true, !rule.Relaxed), newPlan(f, rule.Set, false, !rule.Relaxed)
	r.newJudges = func() (judges []judge) {
		for i, m := range budgets {
			judges = append(judges, &tally{Budget: &rule.Budgets[i], matcher: m})
		}
		if len(rule.Sequence) > 0 {
			judges = append(judges, &sequence{plan: ordered})
		}
		if len(rule.Set) > 0 {
			judges = append(judges, newSet(unordered))
		}
		return judges
	}
	if r.from == nil && r.inside == nil {
		r.whole = new(scope)
	}
	return r
}

func (r *run) hear(f *feed) {
	if r.Ranks != nil {
		if !r.covers(f.track.Process) {
			return
		}
		r.heard = true
	}
	if r.whole != nil {
		r.deliver(f, r.whole)
		return
	}
	r.route(f)
	if len(r.scopes)+len(r.lingering) == 0 {
		r.nearestOpener.consider(f, cmp.Or(r.from, r.inside), "it begins no span")
	}
}

// listens reports whether the rule takes notice of the current event. The end of
// a span whose begin is ignored is ignored too.
func (r *run) listens(f *feed) bool {
	return f.listened[r.number] && !slices.ContainsFunc(r.ignored, func(m *matcher) bool {
		return f.matches(m) || !m.typed && m.Duration == nil && f.beginFitted(m)
	})
}

// maxFindings is how many problems of a sort are spelt out for one rule.
const maxFindings = 3

func (r *run) record(p *problem, where string) {
	r.problems[p.sort]++
	if r.problems[p.sort] > maxFindings {
		return
	}
	lines := []string{p.text}
	if where != "" {
		lines[0] = where + ": " + p.text
	}
	if p.at != nil {
		lines = append(lines, p.at.lines(r.format)...)
	}
	r.findings[p.sort] = append(r.findings[p.sort], strings.Join(lines, "\n"))
}
