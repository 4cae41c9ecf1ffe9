package xptitest

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
	"github.com/weft/weft/xptitest/internal/engine"
)

// Verdict is what came of a rule. Its number is the exit status of `weft check`.
type Verdict int

// The verdicts.
const (
	Holds Verdict = iota
	Fails
	Unknown // the trace lacks what it would take to tell
)

var verdicts = [...]Verdict{engine.Holds: Holds, engine.Fails: Fails, engine.Unknown: Unknown}

// String returns the word that `weft check` prints.
func (v Verdict) String() string {
	switch v {
	case Holds:
		return "ok"
	case Fails:
		return "FAIL"
	default:
		return "UNKNOWN"
	}
}

// Outcome is what came of one rule.
type Outcome struct {
	Rule    string // its name
	Source  string // its file and line
	Verdict Verdict
	Detail  string // why it does not hold, in lines that are safe to print
}

// String returns o as `weft check` prints it.
func (o Outcome) String() string {
	text := fmt.Sprintf("%-7s %s", o.Verdict, safetext.Escape(o.Rule))
	if o.Verdict == Holds {
		return text
	}
	const indent = "\n        "
	return text + " (" + o.Source + ")" + indent + strings.ReplaceAll(o.Detail, "\n", indent)
}

// Result is what came of some rules.
type Result struct {
	Outcomes []Outcome
	// Summary counts samples and scheduling among its notifications only if a rule names them.
	Summary recording.Summary
}

// Verdict returns Fails if any rule fails, else Unknown if any is unknown.
func (r *Result) Verdict() Verdict {
	verdict := Holds
	for _, o := range r.Outcomes {
		if verdict != Fails && o.Verdict != Holds {
			verdict = o.Verdict
		}
	}
	return verdict
}

// Check holds trace files against rules. It reads them once, in memory that does
// not grow with their length. It fails if a file cannot be read or a rule has a mistake.
func Check(rules []Rule, paths ...string) (*Result, error) {
	return check(rules, paths, func(*engine.Checker) {})
}

// CheckRank is [Check] for the trace of one rank, when each rank of a job checks its own. The others
// do not count as missing, and a rule that is limited to them has no outcome.
func CheckRank(rules []Rule, paths ...string) (*Result, error) {
	return check(rules, paths, func(c *engine.Checker) { c.OneRank = true })
}

func check(rules []Rule, paths []string, prepare func(*engine.Checker)) (*Result, error) {
	if len(rules) == 0 || len(paths) == 0 {
		return nil, errors.New("a check needs a rule and a trace")
	}
	specs := make([]*engine.Rule, len(rules))
	for i := range rules {
		specs[i] = &rules[i].spec
	}
	if err := engine.Validate(specs); err != nil {
		return nil, err
	}
	checker := engine.NewChecker(specs)
	prepare(checker)
	summary, err := replay(checker, paths)
	if err != nil {
		return nil, err
	}
	outcomes, err := checker.Finish(summary)
	if err != nil {
		return nil, err
	}
	summary.Notifications -= checker.Unheard
	result := &Result{Summary: summary}
	for i, o := range outcomes {
		if o.Verdict != engine.Elsewhere {
			result.Outcomes = append(result.Outcomes, Outcome{specs[i].Name, specs[i].Source, verdicts[o.Verdict], o.Detail})
		}
	}
	return result, nil
}

func replay(s subscriber.Subscriber, paths []string) (recording.Summary, error) {
	f := xpti.New()
	subscription := f.Subscribe(s, subscriber.Options{})
	summary, err := recording.Replay(f, paths...)
	return summary, cmp.Or(err, subscription.Err())
}
