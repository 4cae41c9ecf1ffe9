package replay

import (
	"fmt"
	"maps"
	"slices"

	"github.com/weft/weft/report/model"
)

// deaths has, for each signal, the ranks whose commands it killed. The summary's Exit tells
// of only one.
type deaths map[string][]int

// add takes a file's exit, which is a rank's only if the file has no other.
func (d deaths) add(exit *model.Exit, ranks map[int]int) {
	if exit != nil && exit.Signal != "" && len(ranks) == 1 {
		d[exit.Signal] = slices.AppendSeq(d[exit.Signal], maps.Keys(ranks))
	}
}

// significance orders the exits of a job's ranks. Once one rank fails, a launcher ends the rest.
func significance(exit *model.Exit) int {
	const unknown, succeeded, wasEnded, failed = 0, 1, 2, 3
	switch {
	case exit == nil:
		return unknown
	case exit.Status == 0:
		return succeeded
	case exit.Signal == "SIGTERM" || exit.Signal == "SIGKILL":
		return wasEnded
	default:
		return failed
	}
}

func (d deaths) notes() (notes []string) {
	for _, signal := range slices.Sorted(maps.Keys(d)) {
		ranks := d[signal]
		if len(ranks) == 1 {
			notes = append(notes, fmt.Sprintf("rank %d was killed by %s", ranks[0], signal))
		} else {
			notes = append(notes, fmt.Sprintf("rank %d and %d more were killed by %s", slices.Min(ranks), len(ranks)-1, signal))
		}
	}
	return notes
}
