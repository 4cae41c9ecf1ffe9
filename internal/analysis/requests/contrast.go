package requests

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/metadata"
)

const (
	// A value is typical of the slow spans if it is so many times as frequent among them, and is on this share of them.
	leastLift, leastValueShare = 3, 0.15
	// At most so many such values of a key must be on this share of them together.
	mostValuesNamed, leastCovered = 3, 0.5
	// A number sets them apart if its mean is so many times that of the rest.
	leastMeanRatio = 4
)

// Contrast sets the slow spans of a row against the rest.
type Contrast struct{ slow, rest bin }

// Contrast takes the least length of a slow span, which is rounded down to a power of two. p may be nil.
func (p *Profile) Contrast(from time.Duration) *Contrast {
	c := new(Contrast)
	if p == nil {
		return c
	}
	var room Summary
	for index, b := range p.bins {
		class := &c.rest
		if index >= binOf(from) {
			class = &c.slow
		}
		if b != nil {
			room.addBin(class, b, func(row *rows.Row) *rows.Row { return row })
		}
	}
	return c
}

// Slow returns how many spans are that.
func (c *Contrast) Slow() uint64 { return c.slow.offered }

// Trait is an attribute that sets the slow spans apart.
type Trait struct {
	Key metadata.Key
	// Slow and Rest are the shares of each class that have one of the Values or, if there are none, the means of a number.
	Values     []metadata.Value
	Slow, Rest float64
	// IsEstimate says that not every span or value was counted.
	IsEstimate bool
}

// Trait returns the attribute that sets them apart best, or nil. Values come before means.
func (c *Contrast) Trait() (best *Trait) {
	if c.slow.spans == 0 || c.rest.spans == 0 {
		return nil
	}
	for _, slow := range c.slow.tallies {
		t := c.byValues(slow, c.rest.tally(slow.key))
		if t != nil && (best == nil || t.Slow-t.Rest > best.Slow-best.Rest) {
			best = t
		}
	}
	if best != nil {
		return best
	}
	for _, slow := range c.slow.tallies {
		t := c.byMean(slow, c.rest.tally(slow.key))
		if t != nil && (best == nil || t.Rest/t.Slow < best.Rest/best.Slow) {
			best = t
		}
	}
	return best
}

// tally returns an empty one for a key that no span had.
func (b *bin) tally(key metadata.Key) *tally {
	if i := slices.IndexFunc(b.tallies, func(t *tally) bool { return t.key == key }); i >= 0 {
		return b.tallies[i]
	}
	return new(tally)
}

func (t *tally) spansWith(value metadata.Value) uint64 {
	if i := slices.IndexFunc(t.values, func(v valueCount) bool { return v.value == value }); i >= 0 {
		return t.values[i].spans
	}
	return 0
}

func (c *Contrast) isSampled() bool { return c.slow.isSampled || c.rest.isSampled }

func (c *Contrast) byValues(slow, rest *tally) *Trait {
	const leastSpans = 3 // with fewer, any value may seem typical
	t := &Trait{Key: slow.key, IsEstimate: slow.slack+rest.slack > 0 || c.isSampled()}
	for _, v := range lists.Largest(slow.values, 0, func(v valueCount) uint64 { return v.spans }) {
		ofSlow := float64(v.spans) / float64(c.slow.spans)
		ofRest := float64(rest.spansWith(v.value)) / float64(c.rest.spans)
		mostOfRest := ofRest + float64(rest.slack)/float64(c.rest.spans)
		isTypical := v.spans >= leastSpans && ofSlow >= max(leastValueShare, leastLift*mostOfRest)
		if isTypical && len(t.Values) < mostValuesNamed {
			t.Values = append(t.Values, v.value)
			t.Slow += ofSlow
			t.Rest += ofRest
		}
	}
	if t.Slow < leastCovered {
		return nil
	}
	return t
}

func (c *Contrast) byMean(slow, rest *tally) *Trait {
	if slow.numbers <= c.slow.spans/2 || rest.numbers <= c.rest.spans/2 {
		return nil
	}
	t := &Trait{Key: slow.key, Slow: slow.sum / float64(slow.numbers), Rest: rest.sum / float64(rest.numbers), IsEstimate: c.isSampled()}
	if isLarger := t.Rest > 0 && t.Slow >= leastMeanRatio*t.Rest; !isLarger {
		return nil
	}
	return t
}

// Child is the spans of one row that are right under those of a contrast. Its figures are means for one of those.
type Child struct {
	Row *rows.Row
	// Extra is how much longer they take under a slow one.
	Extra                time.Duration
	SlowSpans, RestSpans float64
}

// Extra returns how much longer a slow span takes than another, on average.
func (c *Contrast) Extra() time.Duration { return c.slow.mean(c.slow.time) - c.rest.mean(c.rest.time) }

func (b *bin) mean(total time.Duration) time.Duration { return total / time.Duration(max(b.spans, 1)) }

// Children returns those that slow spans have, with the most extra time first.
func (c *Contrast) Children() (all []Child) {
	for _, slow := range c.slow.children {
		var rest child
		if i := slices.IndexFunc(c.rest.children, func(other child) bool { return other.row == slow.row }); i >= 0 {
			rest = c.rest.children[i]
		}
		all = append(all, Child{
			Row: slow.row, Extra: c.slow.mean(slow.time) - c.rest.mean(rest.time),
			SlowSpans: float64(slow.spans) / float64(c.slow.spans), RestSpans: float64(rest.spans) / float64(max(c.rest.spans, 1)),
		})
	}
	lists.SortBy(all, func(c Child) time.Duration { return c.Extra })
	return all
}
