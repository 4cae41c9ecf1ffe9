package findings

import (
	"fmt"
	"slices"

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

type labelIn struct {
	model.Label
	space string
}

// labels adds up the labels of all processes. Only what has leaked is left live.
func (j *judge) labels() (all []labelIn) {
	indexes := make(map[labelIn]int)
	for _, space := range j.Memory {
		for _, l := range slices.DeleteFunc(slices.Clone(space.Labels), func(l model.Label) bool { return l.Scratch }) {
			key := labelIn{model.Label{Place: l.Place}, space.Name}
			if _, known := indexes[key]; !known {
				indexes[key], all = len(all), append(all, key)
			}
			sum := &all[indexes[key]]
			sum.Allocations, sum.Frees, sum.Freed, sum.Most = sum.Allocations+l.Allocations, sum.Frees+l.Frees, sum.Freed+l.Freed, sum.Most+l.Most
			if l.Leaked {
				sum.Live, sum.LiveBlocks = sum.Live+l.Live, sum.LiveBlocks+l.LiveBlocks
			}
		}
	}
	return all
}

func (j *judge) memory() {
	for _, l := range j.labels() {
		at := model.Construct{Place: l.Place}
		if l.Live > 0 {
			j.add(Leak, at, 0, l.Live,
				fmt.Sprintf("%s in %s, in %s, had not been freed when the runtime shut down",
					units.Bytes(l.Live), l.space, units.Count(l.LiveBlocks, "block")),
				byStream(l.Place, "pair each target enter data with an exit data, and each omp_target_alloc with a free",
					"let every copy of the View go out of scope before Kokkos::finalize, or call kokkos_free", "free it"))
		}
		if l.Frees >= leastFrees && l.Freed >= leastChurn && l.Freed/churnFactor >= l.Most {
			j.add(Churn, at, 0, l.Freed,
				fmt.Sprintf("%d blocks in %s were allocated and freed, %s in all, with at most %s live",
					l.Frees, l.space, units.Bytes(l.Freed), units.Bytes(l.Most)),
				byStream(l.Place, "keep the data on the device, with target data around the loop",
					"make the View once, outside the loop, and use it again", "allocate once, outside the loop, and use it again"))
		}
	}
}

func (j *judge) repeatedCopies() {
	for _, t := range j.Transfers {
		cost := j.wall(t.RepeatedTime)
		if t.Repeats < leastRepeats || float64(cost) < leastShare*float64(j.Active) || cost < leastCost && t.RepeatedBytes < leastRepeatedBytes {
			continue
		}
		j.add(RepeatedCopy, t.Construct, cost, t.RepeatedBytes,
			fmt.Sprintf("%d of %d copies from %s to %s had the source and size of an earlier one, and moved %s",
				t.Repeats, t.Count, words.Source(t), words.Destination(t), units.Bytes(t.RepeatedBytes)),
			byStream(t.Place, "keep the data on the device with target data, and update only what changes",
				"if the source does not change, copy it once; if it does, swap the Views or work in place",
				"if the source does not change, copy it once; if it does, swap the buffers or work in place"))
	}
}
