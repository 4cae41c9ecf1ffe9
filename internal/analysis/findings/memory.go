package findings

import (
	"cmp"
	"fmt"

	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/model"
)

const (
	// Churn is so many frees, of so many bytes, and so many times what the label ever had live.
	leastFrees, leastChurn, churnFactor = 20, 16 << 20, 10
	// So many repeats of a copy are reported if they take leastShare, and leastCost or these bytes.
	leastRepeats, leastRepeatedBytes = 9, 16 << 20
)

type labelKey struct {
	model.Place
	space string
}

// labelSums adds up one label of all processes.
type labelSums struct {
	labelKey
	frees, freed, most   uint64
	leaked, leakedBlocks uint64
}

func (j *judge) labels() (all []*labelSums) {
	byKey := make(map[labelKey]*labelSums)
	for _, space := range j.Memory {
		for _, l := range space.Labels {
			if l.Scratch {
				continue
			}
			key := labelKey{l.Place, space.Name}
			if byKey[key] == nil {
				byKey[key] = &labelSums{labelKey: key}
				all = append(all, byKey[key])
			}
			byKey[key].add(&l)
		}
	}
	return all
}

func (sum *labelSums) add(l *model.Label) {
	sum.frees += l.Frees
	sum.freed += l.Freed
	sum.most += l.Most
	if l.Leaked {
		sum.leaked += l.Live
		sum.leakedBlocks += l.LiveBlocks
	}
}

func (j *judge) memory() {
	for _, l := range j.labels() {
		at := model.Construct{Place: l.Place}
		if l.leaked > 0 {
			j.add(Leak, at, 0, l.leaked,
				fmt.Sprintf("%s in %s, in %s, had not been freed when the runtime shut down",
					units.Bytes(l.leaked), l.space, units.Count(l.leakedBlocks, "block")),
				cmp.Or(remedies(l.Place).Leak, "free it"))
		}
		if l.frees >= leastFrees && l.freed >= leastChurn && l.freed/churnFactor >= l.most {
			j.add(Churn, at, 0, l.freed,
				fmt.Sprintf("%d blocks in %s were allocated and freed, %s in all, with at most %s live",
					l.frees, l.space, units.Bytes(l.freed), units.Bytes(l.most)),
				cmp.Or(remedies(l.Place).Churn, "allocate once, outside the loop, and use it again"))
		}
	}
}

func (j *judge) repeatedCopies() {
	for _, t := range j.Transfers {
		cost := j.wall(t.RepeatedTime)
		takesItsShare := float64(cost) >= leastShare*float64(j.evidence.Active)
		isLarge := cost >= leastCost || t.RepeatedBytes >= leastRepeatedBytes
		if t.Repeats < leastRepeats || !takesItsShare || !isLarge {
			continue
		}
		j.add(RepeatedCopy, t.Construct, cost, t.RepeatedBytes,
			fmt.Sprintf("%d of %d copies from %s to %s had the source and size of an earlier one, and moved %s",
				t.Repeats, t.Count, words.Source(t), words.Destination(t), units.Bytes(t.RepeatedBytes)),
			cmp.Or(remedies(t.Place).RepeatedCopy,
				"if the source does not change, copy it once; if it does, swap the buffers or work in place"))
	}
}
