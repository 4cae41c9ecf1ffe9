package words

import (
	"fmt"
	"strings"

	"github.com/weft/weft/report/model"
)

// RankList writes ranks that are in order, as in "2, 5-7".
func RankList[N int | int32](ranks []N) string {
	var runs []string
	for first := 0; first < len(ranks); {
		last := first
		for last+1 < len(ranks) && ranks[last+1] <= ranks[last]+1 {
			last++
		}
		if ranks[last] == ranks[first] {
			runs = append(runs, fmt.Sprint(ranks[first]))
		} else {
			runs = append(runs, fmt.Sprint(ranks[first], "-", ranks[last]))
		}
		first = last + 1
	}
	return strings.Join(runs, ", ")
}

// mostRuns is how many ranks, or runs of them, a sentence names.
const mostRuns = 8

// Ranks puts a [RankList] into a sentence, as "rank 2" or "ranks 2, 5-7".
func Ranks(list string) string {
	if !strings.ContainsAny(list, ",-") {
		return "rank " + list
	}
	if runs := strings.SplitN(list, ", ", mostRuns+1); len(runs) > mostRuns {
		return "ranks " + strings.Join(runs[:mostRuns], ", ") + " and more"
	}
	return "ranks " + list
}

// Doing says what code a rank was in, as in "the code after MPI_Send at app.c:12".
func Doing(d model.Doing) string {
	switch {
	case d.In != nil:
		return d.In.Label()
	case d.After != nil && d.Before != nil && *d.After == *d.Before:
		return "the code between one " + d.After.Label() + " and the next"
	case d.After != nil && d.Before != nil:
		return "the code between " + d.After.Label() + " and " + d.Before.Label()
	case d.After != nil:
		return "the code after " + d.After.Label()
	case d.Before != nil:
		return "the code before " + d.Before.Label()
	default:
		return "code that the trace does not show"
	}
}

// RankOn returns words such as "rank 3 on node7".
func RankOn(rank int, host string) string {
	if host == "" {
		return fmt.Sprint("rank ", rank)
	}
	return fmt.Sprint("rank ", rank, " on ", host)
}
