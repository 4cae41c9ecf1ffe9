package functions

// The call tree with functions in it. Spans are measured and samples are estimates, so samples only divide the time
// of spans: a span's functions never have more than its self time, and its callers' parts add up to it exactly.

import (
	"math"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/report/model"
)

const (
	// mostOpeners is for one call. The lesser ones are put together, with no path.
	mostOpeners = 64
	// Once the tree has taken so many steps, calls are no longer split. Splits inside splits would multiply.
	mostSteps = 1 << 19
)

// Views is [rows.Tree.Views] with the functions, for the set that the profile refers to. p may be nil.
func (p *Profile) Views(set *rows.Set) (topDown, bottomUp []*model.Call) {
	if p == nil || p.all.samples == 0 {
		return set.Views()
	}
	b := builder{
		Profile: p, placed: make(map[*rows.Call][]placing), opened: make(map[*rows.Call][]opener),
		grafts: make(map[graft]*rows.Call), constructs: make(map[*function]*model.Construct),
	}
	for at := range p.placings.all {
		b.placed[at.call] = append(b.placed[at.call], at)
	}
	for at, sums := range p.openings.all {
		b.opened[at.call] = append(b.opened[at.call], opener{at.path, *sums})
	}
	tree := rows.Tree{Root: &rows.Call{Selected: set.Root.Selected}}
	whole := part{time: interval{0, 1}, count: interval{0, 1}, ofOuter: 1, ofSplit: 1}
	b.addFunctions(set.Root, tree.Root, whole, math.MaxInt64)
	for _, call := range set.Root.Children() {
		b.addCall(call, tree.Root, whole)
	}
	return tree.Views()
}

type builder struct {
	*Profile
	placed     map[*rows.Call][]placing
	opened     map[*rows.Call][]opener
	grafts     map[graft]*rows.Call
	constructs map[*function]*model.Construct
	steps      int
}

type opener struct {
	path *path
	openingSums
}

type graft struct {
	under *rows.Call
	path  *path
}

// interval lies between 0 and 1. The parts of a number that neighbouring intervals take add up exactly.
type interval struct{ from, to float64 }

func (i interval) of(n uint64) uint64 {
	upTo := func(share float64) uint64 {
		if share >= 1 {
			return n
		}
		return min(n, uint64(math.Round(share*float64(n))))
	}
	return upTo(i.to) - upTo(i.from)
}

// split divides it in proportion to some sizes, or evenly if they are all 0.
func (i interval) split(sizes []float64) []interval {
	var whole, reached float64
	for _, size := range sizes {
		whole += size
	}
	parts, from := make([]interval, len(sizes)), i.from
	for n, size := range sizes {
		reached += size
		share := float64(n+1) / float64(len(sizes))
		if whole > 0 {
			share = reached / whole
		}
		parts[n] = interval{from, min(i.to, i.from+share*(i.to-i.from))}
		from = parts[n].to
	}
	parts[len(parts)-1].to = i.to
	return parts
}

// part is how much of a call, and of those inside it, lies on one path.
type part struct {
	time, count interval
	// The innermost split is among these openers, of which this part has one. It has ofSplit of their time, and they have ofOuter of all.
	openers          []opener
	opener           *path
	ofSplit, ofOuter float64
}

func (p part) isWhole() bool { return p.time == interval{0, 1} }

func (b *builder) addCall(call, under *rows.Call, outer part) {
	openers := b.openersOf(call)
	if len(openers) == 0 || len(openers) > 1 && b.steps > mostSteps {
		b.addPart(call, under, outer)
		return
	}
	times, counts := sizesOf(openers, call.Count)
	shares := interval{0, 1}.split(times)
	timeParts, countParts := outer.time.split(times), outer.count.split(counts)
	for i, o := range openers {
		b.addPart(call, b.graft(under, o.path), part{
			time: timeParts[i], count: countParts[i], openers: openers, opener: o.path,
			ofSplit: shares[i].to - shares[i].from, ofOuter: outer.ofOuter * outer.ofSplit,
		})
	}
}

func (b *builder) openersOf(call *rows.Call) []opener {
	all := b.opened[call]
	if len(all) <= mostOpeners {
		return all
	}
	lists.SortBy(all, func(o opener) time.Duration { return o.time })
	kept, rest := all[:0], opener{path: b.empty}
	for i, o := range all {
		if i < mostOpeners-1 && o.path != b.empty {
			kept = append(kept, o)
			continue
		}
		rest.seen += o.seen
		rest.missed += o.missed
		rest.time += o.time
	}
	b.opened[call] = append(kept, rest)
	return b.opened[call]
}

// sizesOf gives each opener the spans that were seen, and its share of the others.
func sizesOf(openers []opener, count uint64) (times, counts []float64) {
	var seen, missed float64
	for _, o := range openers {
		seen += float64(o.seen)
		missed += o.missed
	}
	unseen := max(0, float64(count)-seen)
	for _, o := range openers {
		share := float64(o.seen) / seen
		if missed > 0 {
			share = o.missed / missed
		}
		times = append(times, float64(o.time))
		counts = append(counts, float64(o.seen)+share*unseen)
	}
	return times, counts
}

func (b *builder) addPart(call, under *rows.Call, p part) {
	b.steps++
	estimate := &rows.Estimate{IsPart: !p.isWhole()}
	added := under.Graft(call.Row(), call.Selected, estimate)
	self := time.Duration(p.time.of(uint64(call.Self)))
	estimate.Sampled = b.addFunctions(call, added, p, self)
	added.Self = self - estimate.Sampled
	added.Count = p.count.of(call.Count)
	for _, inner := range call.Children() {
		b.addCall(inner, added, p)
	}
}

// addFunctions returns the time that it has given them, which it scales down to the most if need be.
func (b *builder) addFunctions(call, under *rows.Call, p part, most time.Duration) (given time.Duration) {
	placed := b.placed[call]
	if len(placed) == 0 {
		return 0
	}
	b.steps += len(placed)
	times := b.timesIn(p, placed)
	var sampled float64
	for _, t := range times {
		sampled += t
	}
	given = most
	if sampled < float64(most) {
		given = min(most, time.Duration(math.Round(sampled)))
	}
	for i, share := range (interval{0, 1}).split(times) {
		if self := time.Duration(share.of(uint64(given))); self > 0 {
			b.graft(under, placed[i].path).Self += self
		}
	}
	return given
}

// timesIn returns how much of each placing belongs to a part. One whose opener was not seen goes where
// its function did when that was, or else to all parts alike.
func (b *builder) timesIn(p part, placed []placing) []float64 {
	isKnown := func(at placing) bool {
		return slices.ContainsFunc(p.openers, func(o opener) bool { return o.path == at.opener })
	}
	known, here := make(map[*function]float64), make(map[*function]float64)
	for _, at := range placed {
		if t := float64(b.placings.values[at].time); isKnown(at) {
			known[at.path.function] += t
			if at.opener == p.opener {
				here[at.path.function] += t
			}
		}
	}
	times := make([]float64, len(placed))
	for i, at := range placed {
		switch t, f := p.ofOuter*float64(b.placings.values[at].time), at.path.function; {
		case at.opener != nil && at.opener == p.opener:
			times[i] = t
		case isKnown(at):
		case known[f] > 0:
			times[i] = t * here[f] / known[f]
		default:
			times[i] = t * p.ofSplit
		}
	}
	return times
}

// graft returns the call at the end of a path from another.
func (b *builder) graft(under *rows.Call, p *path) *rows.Call {
	if p.function == nil {
		return under
	}
	key := graft{under, p}
	if b.grafts[key] == nil {
		b.steps++
		f := p.function
		if b.constructs[f] == nil {
			b.constructs[f] = &model.Construct{Place: b.place(f), Kind: model.KindFunction}
		}
		b.grafts[key] = b.graft(under, p.caller).Graft(nil, f.isSelected, &rows.Estimate{Function: b.constructs[f]})
	}
	return b.grafts[key]
}
