package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/weft/weft/export"
	"github.com/weft/weft/internal/goruntime"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// replayOptions reads the chosen ranks up to the end of the window, and shows its progress. done erases that.
func (f *selectionFlags) replayOptions() (options recording.ReplayOptions, done func()) {
	options = f.ranks.options()
	options.To = f.To
	return withMeter(options)
}

// withMeter shows the progress of a replay that takes long, if standard error is a terminal.
func withMeter(options recording.ReplayOptions) (_ recording.ReplayOptions, done func()) {
	m := &meter{next: time.Now().Add(500 * time.Millisecond)}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		options.Progress = m.show
	}
	return options, m.erase
}

func replay(s subscriber.Subscriber, ranks rankList, paths []string) (recording.Summary, error) {
	options, done := withMeter(ranks.options())
	defer done()
	return replayWith(s, options, paths)
}

func replayWith(s subscriber.Subscriber, options recording.ReplayOptions, paths []string) (recording.Summary, error) {
	f := xpti.New()
	subscription := f.Subscribe(s, subscriber.Options{})
	summary, err := recording.ReplayWith(f, options, paths...)
	return summary, cmp.Or(err, subscription.Err())
}

// meter is one line of a terminal, which it writes over.
type meter struct {
	next  time.Time
	shown bool
}

const eraseLine = "\r\x1b[K"

func (m *meter) show(read, size int64) {
	now := time.Now()
	if now.Before(m.next) {
		return
	}
	m.next, m.shown = now.Add(100*time.Millisecond), true
	if size < 0 {
		fmt.Fprintf(os.Stderr, "%sweft: reading, %s", eraseLine, humanize.IBytes(uint64(read)))
	} else {
		fmt.Fprintf(os.Stderr, "%sweft: reading, %d%% of %s", eraseLine, 100*read/max(size, read, 1), humanize.IBytes(uint64(size)))
	}
}

func (m *meter) erase() {
	if m.shown {
		fmt.Fprint(os.Stderr, eraseLine)
	}
}

func printJSON[T any](value *T) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func sayNotes(summary recording.Summary) {
	for _, note := range summary.Notes {
		say(note)
	}
}

type runtimeLines struct {
	*export.Lines
	goruntime.Hearer
}

func dumpCommand() *cobra.Command {
	var asJSON, withRuntime bool
	var ranks rankList
	command := &cobra.Command{
		Use:   "dump [flags] FILE...",
		Short: "Print a trace, one event on each line",
		Long: `Print a trace, one event on each line. Each FILE is a trace, or a folder of traces.

A line has the time, the process and track, the stream, type, kind and name, the location and the attributes.
The second word is PID/TRACK, or rRANK:PID/TRACK@HOST for a rank. A process with no rank has @HOST only
if its host is not that of the first line. A sample's line ends with its callers, as in "< solve < main".
Each file's events are in order of time, except for those of devices and MPI's polls.
Bytes that are not UTF-8 are escaped, or with --json replaced by U+FFFD.`,
		Example: "  weft dump app.weft | less\n  weft dump --json app.weft | jq 'select(.kind == \"idle\")'",
		Args:    needs("a trace file"),
		RunE: func(_ *cobra.Command, paths []string) error {
			lines := export.NewTextLines(os.Stdout)
			if asJSON {
				lines = export.NewJSONLines(os.Stdout)
			}
			var into subscriber.Subscriber = lines
			if withRuntime {
				into = runtimeLines{Lines: lines}
			}
			var summary recording.Summary
			info, err := os.Stdout.Stat()
			if err == nil && info.Mode().IsRegular() {
				summary, err = replay(into, ranks, paths)
			} else { // no meter: the lines may be on their way to the terminal
				summary, err = replayWith(into, ranks.options(), paths)
			}
			err = cmp.Or(err, lines.Flush())
			sayNotes(summary)
			return failed(err)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON Lines")
	command.Flags().BoolVar(&withRuntime, "go-runtime", false, "also print the counters and gauges of Go's runtime")
	ranks.addTo(command)
	return command
}
