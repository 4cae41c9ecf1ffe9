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

func (j *judge) memory() {
	for _, l := range j.evidence.Labels {
		at := model.Construct{Place: l.Place}
		if l.Leaked > 0 {
			j.add(Leak, at, 0, l.Leaked,
				fmt.Sprintf("%s in %s, in %s, had not been freed when the runtime shut down",
					units.Bytes(l.Leaked), l.Space, units.Count(l.LeakedBlocks, "block")),
				cmp.Or(remedies(l.Place).Leak, "free it"))
		}
		if l.Frees >= leastFrees && l.Freed >= leastChurn && l.Freed/churnFactor >= l.Most {
			j.add(Churn, at, 0, l.Freed,
				fmt.Sprintf("%d blocks in %s were allocated and freed, %s in all, with at most %s live",
					l.Frees, l.Space, units.Bytes(l.Freed), units.Bytes(l.Most)),
				cmp.Or(remedies(l.Place).Churn, "allocate once, outside the loop, and use it again"))
		}
	}
}

func (j *judge) repeatedCopies() {
	for _, t := range j.Transfers {
		cost := j.wall(t.RepeatedTime)
		takesItsShare := float64(cost) >= leastShare*float64(j.ownTime)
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
