package timeline

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/stream"
)

// Where is a track, with its name in case it is not drawn. A track with no kind
// stands for the one on which its process called a library that passes messages.
type Where struct {
	stream.Track
	Name string
}

// NoLane is that of a stretch, and of a span whose depth is not known.
const NoLane = -1

// Instance is one span, or a stretch of a track. It is never changed.
type Instance struct {
	On Where
	// Lane is an index into a track's Spans.
	Lane       int
	Begin, End time.Duration
	// Row is nil for a stretch, and Detail may be.
	Row    *rows.Row
	Detail *Detail
}

// maxWorst is how many subjects of one sort have an instance.
const maxWorst = 1 << 15

// worst keeps the largest instance of each key. Once there are too many keys, it drops those whose instances are smallest.
type worst[K comparable] struct {
	byKey map[K]sized
	// least is the size that an instance must have since then.
	least time.Duration
}

type sized struct {
	*Instance
	size time.Duration
}

// wants reports whether an instance of some size would be kept. Of equals, the first is.
func (w *worst[K]) wants(key K, size time.Duration) bool {
	if size < w.least {
		return false
	}
	known, isKnown := w.byKey[key]
	return !isKnown || size > known.size
}

// offer makes the instance only if it is kept.
func (w *worst[K]) offer(key K, size time.Duration, instance func() *Instance) {
	if w.wants(key, size) {
		w.put(key, sized{instance(), size})
		w.prune()
	}
}

// gather is offer for instances that come in no fixed order. The caller must prune afterwards.
func (w *worst[K]) gather(key K, s sized) {
	known := w.byKey[key]
	isEarlierEqual := known.Instance != nil && s.size == known.size && compareInstances(s.Instance, known.Instance) < 0
	if isEarlierEqual || w.wants(key, s.size) {
		w.put(key, s)
	}
}

func compareInstances(a, b *Instance) int {
	return cmp.Or(cmp.Compare(a.Begin, b.Begin), CompareRanks(a.On.Process, b.On.Process), cmp.Compare(a.On.ID, b.On.ID),
		cmp.Compare(a.On.Kind, b.On.Kind), cmp.Compare(a.Lane, b.Lane), cmp.Compare(a.End, b.End))
}

func (w *worst[K]) put(key K, s sized) {
	if w.byKey == nil {
		w.byKey = make(map[K]sized)
	}
	w.byKey[key] = s
}

func (w *worst[K]) prune() {
	if len(w.byKey) <= maxWorst {
		return
	}
	sizes := make([]time.Duration, 0, len(w.byKey))
	for _, s := range w.byKey {
		sizes = append(sizes, s.size)
	}
	slices.Sort(sizes)
	w.least = sizes[len(sizes)-maxWorst/2] + 1
	maps.DeleteFunc(w.byKey, func(_ K, s sized) bool { return s.size < w.least })
}

// Instances has the worst of each subject. The zero value is empty.
type Instances struct {
	// Each sort has room of its own, so that very many of one push out none of another.
	bySort [sorts]worst[Subject]
}

const (
	longestSpans = iota
	longestByCallers
	longestByRank
	worstFaults
	longestRuns
	largestLeaks
	sorts
)

// Of returns nil if none is kept.
func (x *Instances) Of(s Subject) *Instance {
	for i := range x.bySort {
		if found := x.bySort[i].byKey[s].Instance; found != nil {
			return found
		}
	}
	return nil
}

func (x *Instances) merge(other *Instances, merged rows.Mapping) {
	copies := make(map[*Instance]*Instance)
	for i := range x.bySort {
		for subject, theirs := range other.bySort[i].byKey {
			if copies[theirs.Instance] == nil {
				ours := *theirs.Instance
				ours.Row = merged.Of(ours.Row)
				copies[theirs.Instance] = &ours
			}
			x.bySort[i].gather(subject, sized{copies[theirs.Instance], theirs.size})
		}
	}
	x.prune()
}

func (x *Instances) prune() {
	for i := range x.bySort {
		x.bySort[i].prune()
	}
}
