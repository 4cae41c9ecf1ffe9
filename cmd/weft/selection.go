package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/quantity"
	"github.com/weft/weft/subscriber"
)

// selectionFlags are those of every command that reads part of a trace.
type selectionFlags struct {
	subscriber.Selection
	ranks rankList
	// within is only for the commands that make a report.
	within string
}

// addForExportTo leaves out --within.
func (f *selectionFlags) addForExportTo(command *cobra.Command) {
	flags := command.Flags()
	flags.Var((*moment)(&f.From), "from", "start at this `TIME` in the trace, such as 1.5s or 200ms")
	flags.Var((*moment)(&f.To), "to", "end at this `TIME`")
	flags.StringSliceVar(&f.Streams, "stream", nil, "include only this `LIST` of streams, separated by commas")
	flags.StringArrayVar(&f.Names, "name", nil, "include only what has this `NAME`, in which * matches any text; may be repeated")
	f.ranks.addTo(command)
}

// addTo is for a command that reads through [selectionFlags.replayInto].
func (f *selectionFlags) addTo(command *cobra.Command) {
	f.addForExportTo(command)
	command.Flags().StringVar(&f.within, "within", "", "include only the time in which a span of this `NAME` or FILE:LINE is open, on all threads; * matches any text")
}

// check finds mistakes before any work is done.
func (f *selectionFlags) check(command *cobra.Command) error {
	if command.Flags().Changed("to") && f.To <= f.From {
		return errors.New("--to must be later than --from, and than the start of the trace")
	}
	if command.Flags().Changed("within") && f.within == "" {
		return errors.New("--within takes the name of a span, such as a region or a range")
	}
	return nil
}

// checkAgainst finds those that show only once the length of the trace is known.
func (f *selectionFlags) checkAgainst(wall time.Duration) error {
	if f.From > wall {
		return fmt.Errorf("--from %v is after the end of the trace, which lasts %v", f.From, wall)
	}
	return nil
}

// moment is a time from the start of a trace. With no unit it is in seconds, as `weft dump` prints it.
type moment time.Duration

func (m *moment) Set(text string) error {
	d, err := quantity.DurationOrSeconds(text)
	if err != nil {
		return fmt.Errorf("it takes a time from the start of the trace, such as 1.5s or 200ms: %w", err)
	}
	*m = moment(d)
	return nil
}

func (m *moment) String() string {
	if *m == 0 {
		return ""
	}
	return time.Duration(*m).String()
}

func (*moment) Type() string { return "time" }
