package requests

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/trace/glob"
	"github.com/weft/weft/metadata"
)

// Query says by which attributes rows are split, and which spans they keep. The zero value asks for neither.
type Query struct {
	By    []metadata.Key
	Where []Condition
}

// Condition holds for a span that has the key, with a value that matches any of the patterns.
type Condition struct {
	Key      metadata.Key
	Patterns []string
}

// AddBy splits rows by one more key.
func (q *Query) AddBy(name string) {
	if key := metadata.NewKey(name); !slices.Contains(q.By, key) {
		q.By = append(q.By, key)
	}
}

// AddWhere adds a condition, or another value to the condition on that key.
func (q *Query) AddWhere(name, pattern string) {
	key := metadata.NewKey(name)
	if i := slices.IndexFunc(q.Where, func(c Condition) bool { return c.Key == key }); i >= 0 {
		q.Where[i].Patterns = append(q.Where[i].Patterns, pattern)
	} else {
		q.Where = append(q.Where, Condition{key, []string{pattern}})
	}
}

// IsAsked reports whether it is other than the zero value.
func (q Query) IsAsked() bool { return len(q.By)+len(q.Where) > 0 }

func (q Query) matches(attrs metadata.Set) bool {
	return !slices.ContainsFunc(q.Where, func(c Condition) bool { return !c.holds(attrs) })
}

func (c Condition) holds(attrs metadata.Set) bool {
	value := attrs.Get(c.Key)
	if value.Kind() == metadata.KindNone {
		return false
	}
	text := value.String()
	return slices.ContainsFunc(c.Patterns, func(pattern string) bool { return glob.Match(pattern, text) })
}

// Texts returns the names of By, and each pattern as KEY=VALUE.
func (q Query) Texts() (by, where []string) {
	for _, key := range q.By {
		by = append(by, key.Name())
	}
	for _, c := range q.Where {
		for _, pattern := range c.Patterns {
			where = append(where, c.Key.Name()+"="+pattern)
		}
	}
	return by, where
}

func (q Query) keys() []metadata.Key {
	keys := slices.Clone(q.By)
	for _, c := range q.Where {
		if !slices.Contains(keys, c.Key) {
			keys = append(keys, c.Key)
		}
	}
	return keys
}

// seen has examples of attributes, for a query that finds nothing.
type seen struct {
	keys   []string
	values map[metadata.Key][]string // of the query's keys
}

const mostKeysShown, mostValuesShown = 30, 5

func (e *seen) note(attrs metadata.Set, q Query) {
	for _, attr := range attrs {
		e.keys = addOnce(e.keys, attr.Key.Name(), mostKeysShown)
		isAsked := slices.Contains(q.By, attr.Key) || slices.ContainsFunc(q.Where, func(c Condition) bool { return c.Key == attr.Key })
		if isAsked && len(e.values[attr.Key]) < mostValuesShown {
			e.addValue(attr.Key, textOf(attr.Value))
		}
	}
}

func (e *seen) addValue(key metadata.Key, value string) {
	if e.values == nil {
		e.values = make(map[metadata.Key][]string)
	}
	e.values[key] = addOnce(e.values[key], value, mostValuesShown)
}

func (e *seen) merge(other *seen) {
	for _, name := range other.keys {
		e.keys = addOnce(e.keys, name, mostKeysShown)
	}
	for key, values := range other.values {
		for _, value := range values {
			e.addValue(key, value)
		}
	}
}

// notesOfMisses says what the query names that the spans lack.
func (s *Summary) notesOfMisses() (notes []string) {
	others := "none has any"
	if len(s.seen.keys) > 0 {
		others = "some have " + strings.Join(slices.Sorted(slices.Values(s.seen.keys)), ", ")
	}
	for _, key := range s.query.keys() {
		if len(s.seen.values[key]) == 0 {
			notes = append(notes, fmt.Sprintf("no span has the attribute %q; %s", key.Name(), others))
		}
	}
	if len(notes) > 0 || len(s.splits) > 0 {
		return notes
	}
	var examples []string
	for _, c := range s.query.Where {
		for _, value := range s.seen.values[c.Key] {
			examples = append(examples, c.Key.Name()+"="+value)
		}
	}
	return []string{"no span meets --where; some have " + strings.Join(examples, ", ")}
}
