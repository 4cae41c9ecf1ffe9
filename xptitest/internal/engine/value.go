package engine

import (
	"cmp"
	"math"
	"strings"

	"github.com/weft/weft/internal/trace/glob"
	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/metadata"
)

// Test accepts some values. The zero Test accepts only the absence of one.
type Test struct {
	pattern   string
	takesText bool           // that matches the pattern
	low, high metadata.Value // of numbers; neither is set if they are taken as text
}

// Pattern accepts the values whose text matches. A * stands for any text.
func Pattern(pattern string) Test { return Test{pattern: pattern, takesText: true} }

// Range accepts the numbers from low to high. The zero Value leaves an end open.
func Range(low, high metadata.Value) Test { return Test{low: low, high: high} }

// Number accepts a number, and the text that it was written as: a label may look like one.
func Number(n metadata.Value, text string) Test {
	return Test{pattern: text, takesText: true, low: n, high: n}
}

// Equal accepts a value, and any number of another kind that equals it.
func Equal(v metadata.Value) Test {
	switch {
	case v.Kind() == metadata.KindNone:
		return Test{}
	case isNumber(v):
		return Range(v, v)
	default:
		return Pattern(v.String())
	}
}

func (t *Test) isNumeric() bool { return isNumber(t.low) || isNumber(t.high) }

// IsEmpty reports whether t is a range that holds no number.
func (t *Test) IsEmpty() bool {
	return isNumber(t.low) && isNumber(t.high) && compare(t.low, t.high) > 0
}

// literal returns the one text that t accepts, if there is only one.
func (t *Test) literal() (string, bool) { return t.pattern, t.takesText && glob.IsLiteral(t.pattern) }

func (t *Test) passes(v metadata.Value) bool {
	switch {
	case v.Kind() == metadata.KindNone:
		return !t.takesText && !t.isNumeric()
	case t.isNumeric() && isNumber(v):
		return (!isNumber(t.low) || compare(t.low, v) <= 0) && (!isNumber(t.high) || compare(v, t.high) <= 0)
	default:
		return t.takesText && glob.Match(t.pattern, v.String())
	}
}

func (t *Test) String() string {
	switch {
	case t.takesText:
		return word(t.pattern)
	case !t.isNumeric():
		return "absent"
	case t.low == t.high:
		return t.low.String()
	case !isNumber(t.high):
		return "at least " + t.low.String()
	case !isNumber(t.low):
		return "at most " + t.high.String()
	default:
		return "from " + t.low.String() + " to " + t.high.String()
	}
}

// isNumber leaves out NaN, which is matched as text.
func isNumber(v metadata.Value) bool {
	f, isFloat := v.Float()
	return v.Kind() == metadata.KindInt || v.Kind() == metadata.KindUint || isFloat && !math.IsNaN(f)
}

// compare orders two numbers, exactly unless one is a float.
func compare(a, b metadata.Value) int {
	aInt, _ := a.Int()
	bInt, _ := b.Int()
	aUint, _ := a.Uint()
	bUint, _ := b.Uint()
	aFloat, aIsFloat := a.Float()
	bFloat, bIsFloat := b.Float()
	switch { // of the three readings of a value, two are zero
	case aIsFloat || bIsFloat:
		return cmp.Compare(aFloat+float64(aInt)+float64(aUint), bFloat+float64(bInt)+float64(bUint))
	case aInt < 0 || bInt < 0:
		return cmp.Compare(aInt, bInt)
	default:
		return cmp.Compare(aUint+uint64(aInt), bUint+uint64(bInt))
	}
}

// word makes text one word of a message, in which commas separate the items of a list.
func word(text string) string {
	short := safetext.ShortWord(text)
	if short == text && strings.Contains(text, ",") {
		return safetext.Quote(text)
	}
	return short
}
