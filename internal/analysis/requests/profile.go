package requests

// Which spans of a row are slow is known only at the end of the trace. So attributes and children
// are summed up for each power of two of the length, and those bins are later put into two classes.

import (
	"math/bits"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

const (
	// Only the first so many rows of a process have profiles.
	maxProfiled = 4096
	// A bin has tallies for so many keys, and all bins together have at most maxTallies. A tally counts so many values.
	maxKeys, maxTallies, maxValues = 32, 1 << 14, 32
	// A bin takes in all of its first 2^exactBits spans. Of each later doubling, it takes half as many, at random.
	exactBits = 10
)

// Profile is what the spans of one row had, by their lengths.
type Profile struct {
	bins [64]*bin
	// matching has the lengths of the spans that meet the conditions. It is empty if there are none.
	matching rows.Lengths
}

func binOf(length time.Duration) int { return bits.Len64(uint64(max(length, 0))) }

// bin sums up some spans. Each that it takes in counts for those that it passed over, too.
type bin struct {
	offered, spans uint64
	isSampled      bool
	time           time.Duration
	children       []child
	tallies        []*tally
}

// tally counts the most frequent values of a key, by the method of Misra and Gries.
type tally struct {
	key    metadata.Key
	values []valueCount
	// slack is the most by which any value may have been more frequent than it is counted.
	slack uint64
	// numbers counts the values that are numbers, and sum adds them up.
	numbers uint64
	sum     float64
}

type valueCount struct {
	value metadata.Value
	spans uint64
}

func (t *tally) count(value metadata.Value, spans uint64) {
	for i := range t.values {
		if t.values[i].value == value {
			t.values[i].spans += spans
			return
		}
	}
	t.values = append(t.values, valueCount{value, spans})
	if len(t.values) <= maxValues {
		return
	}
	least := spans
	for _, v := range t.values {
		least = min(least, v.spans)
	}
	t.slack += least
	for i := range t.values {
		t.values[i].spans -= least
	}
	t.values = slices.DeleteFunc(t.values, func(v valueCount) bool { return v.spans == 0 })
}

func numberOf(value metadata.Value) (number float64, isNumber bool) {
	if n, is := value.Int(); is {
		return float64(n), true
	}
	if n, is := value.Uint(); is {
		return float64(n), true
	}
	return value.Float()
}

// tallyOf returns nil if there is no room for another.
func (s *Summary) tallyOf(b *bin, key metadata.Key) *tally {
	for _, t := range b.tallies {
		if t.key == key {
			return t
		}
	}
	if len(b.tallies) == maxKeys || s.tallies == maxTallies {
		return nil
	}
	s.tallies++
	b.tallies = append(b.tallies, &tally{key: key})
	return b.tallies[len(b.tallies)-1]
}

// ProfileOf returns nil for a row that has none.
func (s *Summary) ProfileOf(row *rows.Row) *Profile {
	if int(row.Index) < len(s.profiles) {
		return s.profiles[row.Index]
	}
	return nil
}

func (s *Summary) addProfile(row *rows.Row) *Profile {
	for len(s.profiles) <= int(row.Index) {
		s.profiles = append(s.profiles, nil)
	}
	s.profiles[row.Index] = new(Profile)
	return s.profiles[row.Index]
}

func (p *Profile) bin(index int) *bin {
	if p.bins[index] == nil {
		p.bins[index] = new(bin)
	}
	return p.bins[index]
}

func (r *Requests) profile(o *stream.Occurrence, s *spans.Span, own *state) {
	p := r.ProfileOf(s.Data.Row)
	if p == nil {
		if s.Data.Row.Index >= maxProfiled {
			return
		}
		p = r.addProfile(s.Data.Row)
	}
	length := max(0, r.table.Counted.Length-s.Data.InCalls-s.Data.Delay)
	if len(r.query.Where) > 0 {
		r.table.AddLength(&p.matching, length, s)
	}
	b := p.bin(binOf(length))
	b.offered++
	weight := uint64(1) << bits.Len64(b.offered>>exactBits)
	if weight > 1 && r.nextRandom()&(weight-1) != 0 {
		b.isSampled = true
		return
	}
	b.spans += weight
	b.time += length * time.Duration(weight)
	for _, c := range own.children {
		b.children = addChild(b.children, child{c.row, c.spans * weight, c.time * time.Duration(weight)})
	}
	attrs := o.Attrs
	if len(own.attrs) > 0 {
		own.attrs = trace.MergeAttrs(own.attrs, o.Attrs)
		attrs = own.attrs
	}
	r.tallyAttrs(b, attrs, weight)
}

// nextRandom gives the same numbers in each reading. A fixed stride would follow any rhythm of the program's.
func (r *Requests) nextRandom() uint64 {
	const multiplier, increment = 6364136223846793005, 1442695040888963407 // Knuth's, of which the high bits are good
	r.random = r.random*multiplier + increment
	return r.random >> 32
}

func (s *Summary) tallyAttrs(b *bin, attrs metadata.Set, weight uint64) {
	for _, attr := range attrs {
		if attr.Key == traits.KeyMutex || attr.Key == stream.KeyInstance { // which only number things
			continue
		}
		t := s.tallyOf(b, attr.Key)
		if t == nil {
			continue
		}
		value := attr.Value
		if number, isNumber := numberOf(value); isNumber {
			t.numbers += weight
			t.sum += number * float64(weight)
		} else if value.Kind() != metadata.KindBool {
			value = metadata.StringValue(textOf(value))
		}
		t.count(value, weight)
	}
}

func (s *Summary) mergeProfile(row *rows.Row, theirs *Profile, merged rows.Mapping) {
	ours := s.ProfileOf(row)
	if ours == nil {
		ours = s.addProfile(row)
	}
	ours.matching.Merge(&theirs.matching)
	for index, b := range theirs.bins {
		if b != nil {
			s.addBin(ours.bin(index), b, merged.Of)
		}
	}
}

func (s *Summary) addBin(to, more *bin, rowOf func(*rows.Row) *rows.Row) {
	to.offered += more.offered
	to.spans += more.spans
	to.isSampled = to.isSampled || more.isSampled
	to.time += more.time
	for _, c := range more.children {
		to.children = addChild(to.children, child{rowOf(c.row), c.spans, c.time})
	}
	for _, theirs := range more.tallies {
		ours := s.tallyOf(to, theirs.key)
		if ours == nil {
			continue
		}
		ours.slack += theirs.slack
		ours.numbers += theirs.numbers
		ours.sum += theirs.sum
		for _, v := range theirs.values {
			ours.count(v.value, v.spans)
		}
	}
}

// Lengths returns those of a row's spans that meet the conditions, without waits for a CPU. It is nil if they are not known.
func (s *Summary) Lengths(row *rows.Row) *rows.Lengths {
	if len(s.query.Where) == 0 {
		return row.Undelayed()
	}
	if p := s.ProfileOf(row); p != nil {
		return &p.matching
	}
	return nil
}
