package messages

import (
	"iter"
	"strconv"
	"strings"
)

// MostRanks is the most that a job or a list may have.
const MostRanks = 1 << 24

// Ranks is a list of ranks of the world, whose size follows its text and not its length. The zero value is empty.
type Ranks struct {
	runs   []run
	length int
}

// run is first, first+step and so on. Its step is negative if it counts down.
type run struct{ first, step, count int }

// ParseRanks reads a list such as "0-3,8,20-10/2", or "".
func ParseRanks(text string) (ranks Ranks, ok bool) {
	if text == "" {
		return Ranks{}, true
	}
	for part := range strings.SplitSeq(text, ",") {
		r, isRun := parseRun(part)
		if !isRun || ranks.length+r.count > MostRanks {
			return Ranks{}, false
		}
		ranks.runs = append(ranks.runs, r)
		ranks.length += r.count
	}
	return ranks, true
}

func parseRun(text string) (_ run, ok bool) {
	ok = true
	number := func(digits string) int {
		n, err := strconv.ParseUint(digits, 10, 32)
		ok = ok && err == nil && n < MostRanks
		return int(n)
	}
	bounds, stepText, hasStep := strings.Cut(text, "/")
	firstText, lastText, hasLast := strings.Cut(bounds, "-")
	first := number(firstText)
	last, step := first, 1
	if hasLast {
		last = number(lastText)
	}
	if hasStep {
		step = number(stepText)
	}
	if !ok || step == 0 {
		return run{}, false
	}
	if last < first {
		step = -step
	}
	return run{first, step, (last-first)/step + 1}, true
}

// Len returns how many there are.
func (r Ranks) Len() int { return r.length }

// All yields them in order.
func (r Ranks) All() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for _, run := range r.runs {
			for i := range run.count {
				if !yield(int32(run.first + i*run.step)) {
					return
				}
			}
		}
	}
}

// Index returns where a rank is in the list, which is its rank in the communicator, or -1.
func (r Ranks) Index(rank int32) int {
	before := 0
	for _, run := range r.runs {
		distance := int(rank) - run.first
		if i := distance / run.step; distance%run.step == 0 && 0 <= i && i < run.count {
			return before + i
		}
		before += run.count
	}
	return -1
}
