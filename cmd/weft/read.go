package main

import (
	"cmp"
	"encoding/json"
	"os"

	"github.com/spf13/cobra"

	"github.com/weft/weft/export"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

func readCommands() []*cobra.Command { return []*cobra.Command{reportCommand(), dumpCommand()} }

func replay(s subscriber.Subscriber, paths []string) (recording.Summary, error) {
	f := xpti.New()
	subscription := f.Subscribe(s, subscriber.Options{})
	summary, err := recording.Replay(f, paths...)
	return summary, cmp.Or(err, subscription.Err())
}

type reportFlags struct {
	json bool
	top  uint
}

func (f *reportFlags) addTo(command *cobra.Command) {
	command.Flags().BoolVar(&f.json, "json", false, "print the report as one JSON object, with every row")
	command.Flags().UintVar(&f.top, "top", 40, "show at most `N` rows of text; 0 shows all")
}

func (f *reportFlags) print(paths ...string) error {
	r := report.New()
	summary, err := replay(r, paths)
	if err != nil {
		return err
	}
	if !f.json {
		return r.Result(summary).WriteText(os.Stdout, int(f.top))
	}
	if !summary.Complete {
		sayNotes(summary)
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r.Result(summary))
}

func sayNotes(summary recording.Summary) {
	for _, note := range summary.Notes {
		say(note)
	}
}

func reportCommand() *cobra.Command {
	var flags reportFlags
	command := &cobra.Command{
		Use:     "report [flags] FILE...",
		Short:   "Say where the time in a trace went",
		Example: "  weft report app.weft\n  weft report --json app.weft | jq '.spans[0]'",
		Args:    needs("a trace file"),
		RunE:    func(_ *cobra.Command, paths []string) error { return failed(flags.print(paths...)) },
	}
	flags.addTo(command)
	return command
}

func dumpCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "dump [flags] FILE...",
		Short:   "Print a trace, one notification a line",
		Example: "  weft dump app.weft | less\n  weft dump --json app.weft | jq 'select(.kind == \"idle\")'",
		Args:    needs("a trace file"),
		RunE: func(_ *cobra.Command, paths []string) error {
			lines := export.NewText(os.Stdout)
			if asJSON {
				lines = export.NewJSONLines(os.Stdout)
			}
			summary, err := replay(lines, paths)
			err = cmp.Or(err, lines.Flush())
			sayNotes(summary)
			return failed(err)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON Lines")
	return command
}
