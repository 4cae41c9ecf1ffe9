package rulefile

import (
	"regexp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xptitest/internal/engine"
)

var matcherKeys = slices.Clip(append([]string{"attrs", "duration"}, engine.FieldNames...))

const emptyMatcher = `a matcher needs a field; {name: "*"} matches every event`

func (p *parser) matcher(node *yaml.Node) *engine.Matcher {
	m := &engine.Matcher{Source: p.source(node)}
	for key, value := range p.mapping(node, "a matcher", matcherKeys) {
		p.condition(m, key, value)
	}
	if len(m.Conditions) == 0 && m.Duration == nil {
		p.fail(node, emptyMatcher)
	}
	return m
}

// named reads a matcher, or a name that stands for one.
func (p *parser) named(node *yaml.Node, byName func(string) *engine.Matcher) *engine.Matcher {
	if node.Kind != yaml.ScalarNode {
		return p.matcher(node)
	}
	m := byName(p.text(node))
	m.Source = p.source(node)
	return m
}

// mark reads the name of a mark, or its number.
func (p *parser) mark(node *yaml.Node) *engine.Matcher {
	if node.ShortTag() != "!!int" {
		return p.named(node, engine.Mark)
	}
	command := p.count(node)
	if _, marks := traits.OfNumberedMarks(); command < marks.First {
		p.fail(node, "the commands of %s that mark start at %d; put the name of a mark in quotes", marks.Function, marks.First)
	}
	return engine.Control(int64(command))
}

func (p *parser) condition(m *engine.Matcher, key, value *yaml.Node) {
	switch key.Value {
	case "attrs":
		for name, wanted := range p.mapping(value, "attrs", nil) {
			c := engine.Condition{Field: engine.Attr, Attr: name.Value, Source: p.source(name)}
			for _, item := range p.list(wanted) {
				c.Tests = append(c.Tests, p.attrTest(item, name.Value == stream.KeyBytes.Name()))
			}
			m.Conditions = append(m.Conditions, c)
		}
	case "duration":
		m.Duration = &engine.Bounds{Max: engine.Unbounded}
		for bound, limit := range p.mapping(value, "a duration, such as {at_most: 5ms},", boundKeys) {
			narrow(m.Duration, bound.Value, p.duration(limit))
		}
	default:
		c := engine.Condition{Field: engine.Field(slices.Index(engine.FieldNames, key.Value)), Source: p.source(key)}
		for _, item := range p.list(value) {
			c.Tests = append(c.Tests, p.fieldTest(c.Field, item))
		}
		m.Conditions = append(m.Conditions, c)
	}
}

func (p *parser) fieldTest(field engine.Field, node *yaml.Node) engine.Test {
	switch field {
	case engine.Stream, engine.Type, engine.Kind, engine.Name, engine.File, engine.Module, engine.Host:
		return engine.Pattern(p.text(node))
	case engine.Inferred, engine.Truncated:
		return engine.Equal(metadata.BoolValue(p.boolean(node)))
	}
	if isNull(node) && node.Value != "" && field == engine.Rank {
		return engine.Test{}
	}
	if isNull(node) && node.Value != "" { // the dump leaves out what is zero
		return engine.Equal(metadata.UintValue(0))
	}
	read := p.count
	if field == engine.Time {
		read = p.moment
	}
	return p.numbers(node, func(node *yaml.Node) metadata.Value { return metadata.UintValue(read(node)) })
}

var rangeOfRanks = regexp.MustCompile(`^(\d{1,9})-(\d{1,9})$`)

// ranks reads one rank, bounds, or a range such as 4-7.
func (p *parser) ranks(node *yaml.Node) engine.Test {
	match := rangeOfRanks.FindStringSubmatch(node.Value)
	if match == nil {
		return p.numbers(node, func(node *yaml.Node) metadata.Value { return metadata.UintValue(p.count(node)) })
	}
	first, _ := strconv.ParseInt(match[1], 10, 64) // they are digits
	last, _ := strconv.ParseInt(match[2], 10, 64)
	if last < first {
		p.fail(node, "no number is in this range")
	}
	return engine.Range(metadata.IntValue(first), metadata.IntValue(last))
}

func (p *parser) attrTest(node *yaml.Node, isSize bool) engine.Test {
	switch tag := node.ShortTag(); {
	case isNull(node) && node.Value != "":
		return engine.Test{}
	case isSize && node.Value != "*":
		return p.numbers(node, func(node *yaml.Node) metadata.Value { return metadata.UintValue(p.size(node)) })
	case tag == "!!map":
		return p.numbers(node, p.number)
	case tag == "!!int" || tag == "!!float":
		return engine.Number(p.number(node), node.Value)
	case tag == "!!bool":
		return engine.Equal(metadata.BoolValue(p.boolean(node)))
	default:
		return engine.Pattern(p.text(node))
	}
}

// numbers reads one number, or bounds.
func (p *parser) numbers(node *yaml.Node, read func(*yaml.Node) metadata.Value) engine.Test {
	if node.Kind != yaml.MappingNode {
		return engine.Equal(read(node))
	}
	var low, high metadata.Value
	for key, value := range p.mapping(node, "a range", boundKeys[:2]) {
		if key.Value == "at_least" {
			low = read(value)
		} else {
			high = read(value)
		}
	}
	test := engine.Range(low, high)
	if test.IsEmpty() {
		p.fail(node, "no number is in this range")
	}
	return test
}
