// Package rulefile reads rules from YAML. It refuses whatever it does not
// understand, with its line, since a rule that is misread may pass by accident.
package rulefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/weft/weft/xptitest/internal/engine"
)

// MaxSize is the most bytes that a file of rules may have.
const MaxSize = 1 << 20

// Read returns the rules in a file, whose name is for messages.
func Read(name string, file io.Reader) ([]*engine.Rule, error) {
	text, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > MaxSize {
		return nil, fmt.Errorf("%s: a file of rules may have at most 1 MiB; the rules come before the traces", name)
	}
	p := &parser{name: name}
	var rules []*engine.Rule
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); p.err == nil; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, syntaxError(name, err)
		}
		if top := document.Content[0]; !isNull(top) {
			for _, node := range p.list(top) {
				rules = append(rules, p.rule(node))
			}
		}
	}
	if p.err == nil && len(rules) == 0 {
		return nil, fmt.Errorf("%s has no rules", name)
	}
	return rules, p.err
}

func syntaxError(name string, err error) error {
	message, hint := strings.TrimPrefix(err.Error(), "yaml: "), ""
	if rest, ok := strings.CutPrefix(message, "line "); ok {
		message = rest
	} else {
		message = " " + message
	}
	if strings.Contains(message, "anchor") || strings.Contains(message, "did not find expected") {
		hint = "; put text that has *, [ or : in quotes"
	}
	return fmt.Errorf("%s:%s%s", name, message, hint)
}

var ruleKeys = []string{
	"name", "exists", "never", "count", "bytes", "sequence", "set", "relaxed", "between", "inside", "per", "ranks", "listen", "ignore",
}

func (p *parser) rule(node *yaml.Node) *engine.Rule {
	r := &engine.Rule{Source: p.source(node)}
	for key, value := range p.mapping(node, "a rule", ruleKeys) {
		switch key.Value {
		case "name":
			r.Name = p.text(value)
		case "exists", "never":
			bounds := engine.Bounds{}
			if key.Value == "exists" {
				bounds = engine.Bounds{Min: 1, Max: engine.Unbounded}
			}
			for _, item := range p.list(value) {
				r.Budgets = append(r.Budgets, engine.Budget{Matcher: p.matcher(item), Bounds: bounds})
			}
		case "count", "bytes":
			for _, item := range p.list(value) {
				r.Budgets = append(r.Budgets, p.budget(item, key.Value == "bytes"))
			}
		case "sequence":
			r.Sequence = p.steps(value)
		case "set":
			r.Set = p.steps(value)
		case "relaxed":
			r.Relaxed = p.boolean(value)
		case "between":
			if marks := p.list(value); len(marks) == 2 {
				r.From, r.To = p.mark(marks[0]), p.mark(marks[1])
			} else {
				p.fail(value, "between takes two marks, as in [start, stop]")
			}
		case "inside":
			r.Inside = p.named(value, engine.Region)
		case "per":
			r.PerThread = p.text(value) == "thread"
			r.PerRank = p.text(value) == "rank"
			if !r.PerThread && !r.PerRank {
				p.fail(value, "per takes only the word thread or rank")
			}
		case "ranks":
			r.Ranks = &engine.Condition{Field: engine.Rank, Source: p.source(key)}
			for _, item := range p.list(value) {
				r.Ranks.Tests = append(r.Ranks.Tests, p.ranks(item))
			}
		case "listen":
			for name, on := range p.mapping(value, "listen", nil) {
				r.Listen = append(r.Listen, engine.Toggle{Name: name.Value, On: p.boolean(on), Source: p.source(name)})
			}
		case "ignore":
			for _, item := range p.list(value) {
				r.Ignore = append(r.Ignore, p.matcher(item))
			}
		}
	}
	if r.Name == "" {
		r.Name = fmt.Sprint("line ", node.Line)
	}
	return r
}

func (p *parser) budget(node *yaml.Node, ofBytes bool) engine.Budget {
	b, read := engine.Budget{OfBytes: ofBytes, Bounds: engine.Bounds{Max: engine.Unbounded}}, p.count
	if ofBytes {
		read = p.size
	}
	for key, value := range p.mapping(node, "a budget", append([]string{"of"}, boundKeys...)) {
		if key.Value == "of" {
			b.Matcher = p.matcher(value)
		} else {
			narrow(&b.Bounds, key.Value, read(value))
		}
	}
	if b.Matcher == nil {
		p.fail(node, "a budget needs `of`, the matcher of its events")
	}
	return b
}

var boundKeys = []string{"at_least", "at_most", "exactly"}

func narrow(b *engine.Bounds, key string, n uint64) {
	if key != "at_most" {
		b.Min = max(b.Min, n)
	}
	if key != "at_least" {
		b.Max = min(b.Max, n)
	}
}

var stepKeys = []string{"times", "group", "label", "only", "never", "sync"}

func (p *parser) steps(node *yaml.Node) (steps []engine.Step) {
	for _, item := range p.list(node) {
		switch {
		case item.Kind != yaml.ScalarNode:
			steps = append(steps, p.step(item)...)
		case item.Value == "suspend":
			steps = append(steps, engine.Step{Kind: engine.Suspend})
		default:
			p.fail(item, "a step is a matcher, such as {kind: fence}, or the word suspend")
		}
	}
	return steps
}

func (p *parser) step(node *yaml.Node) []engine.Step {
	step, only, own := engine.Step{Times: 1}, false, &engine.Matcher{Source: p.source(node)}
	for key, value := range p.mapping(node, "a step", append(stepKeys, matcherKeys...)) {
		switch key.Value {
		case "times":
			step.Times = int(min(p.count(value), 1<<31-1))
		case "group":
			step.Group = p.text(value)
		case "label":
			step.Label = p.text(value)
		case "only":
			only = p.boolean(value)
		case "never", "sync":
			if step.Matcher != nil {
				p.fail(key, "a step cannot have both never and sync")
			}
			if key.Value == "never" {
				step.Kind, step.Matcher = engine.Forbid, p.matcher(value)
			} else {
				step.Kind, step.Matcher = engine.Sync, p.mark(value)
			}
		default:
			p.condition(own, key, value)
		}
	}
	isEmpty := len(own.Conditions) == 0 && own.Duration == nil
	switch {
	case step.Kind == engine.Expect && isEmpty:
		p.fail(node, emptyMatcher)
	case step.Kind == engine.Expect:
		step.Matcher = own
	case !isEmpty || only || step.Times != 1 || step.Kind == engine.Sync && step.Group != "":
		p.fail(node, "beside never or sync, a step may have only a label or, with never, a group")
	}
	if only {
		return []engine.Step{{Kind: engine.Suspend}, step, {Kind: engine.Suspend}}
	}
	return []engine.Step{step}
}
