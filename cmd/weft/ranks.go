package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/recording"
)

// rankList is ranks and ranges of them, such as 0,4-7.
type rankList [][2]int

func (l *rankList) addTo(command *cobra.Command) {
	command.Flags().Var(l, "rank", "read only this `LIST` of ranks, such as 0,4-7")
}

func (l *rankList) Set(text string) error {
	for item := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(strings.TrimSpace(from))
		last, lastErr := strconv.Atoi(strings.TrimSpace(to))
		if firstErr != nil || lastErr != nil || last < first {
			return errors.New("it takes ranks and ranges of them, such as 0,4-7")
		}
		*l = append(*l, [2]int{first, last})
	}
	return nil
}

func (*rankList) String() string { return "" }
func (*rankList) Type() string   { return "list" }

func (l rankList) options() (options recording.ReplayOptions) {
	if len(l) > 0 {
		options.Ranks = l.contains
	}
	return options
}

func (l rankList) contains(rank int) bool {
	for _, span := range l {
		if span[0] <= rank && rank <= span[1] {
			return true
		}
	}
	return false
}
