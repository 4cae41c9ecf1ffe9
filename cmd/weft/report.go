package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/heap"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
)

// How many rows a list of text has, unless --top is given.
const summaryRows, viewRows = 10, 30

type reportFlags struct {
	selectionFlags
	attributes attributeFlags
	json       bool
	html       string
	source     string
	views      []string
	top        uint
	topGiven   bool
}

func (f *reportFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVar(&f.json, "json", false, "print the report as one JSON object, with every view")
	flags.StringVar(&f.html, "html", "", "write the report as one HTML page to `FILE`")
	flags.StringVar(&f.source, "source", "", "with --html, show the source lines of each finding, from the files under `DIR`")
	flags.StringSliceVar(&f.views, "view", nil, "print this `LIST` of views, or all: "+strings.Join(report.Views(), ", "))
	flags.UintVar(&f.top, "top", 0, "show at most `N` rows of each list; 0 shows all (default: 10, 30 in a view, and all in JSON)")
	f.selectionFlags.addTo(command)
	f.attributes.addTo(command)
	command.MarkFlagsMutuallyExclusive("json", "html")
	command.PreRunE = func(*cobra.Command, []string) error { return f.check(command) }
}

func (f *reportFlags) check(command *cobra.Command) error {
	f.topGiven = command.Flags().Changed("top")
	for _, view := range f.views {
		if view != "all" && !slices.Contains(report.Views(), view) {
			return fmt.Errorf("--view takes all or some of %s, not %q", strings.Join(report.Views(), ", "), view)
		}
	}
	if slices.Contains(f.views, "all") {
		f.views = report.Views()
	}
	if command.Flags().Changed("html") {
		if err := checkPage(f.html); err != nil {
			return err
		}
	}
	if command.Flags().Changed("source") {
		if err := f.checkSource(); err != nil {
			return err
		}
	}
	return cmp.Or(f.attributes.check(), f.selectionFlags.check(command))
}

func (f *reportFlags) checkSource() error {
	if f.html == "" {
		return errors.New("--source shows lines on the page, so it needs --html")
	}
	folder, err := os.OpenRoot(f.source)
	if err != nil {
		return fmt.Errorf("--source takes a folder that can be read, not %q", f.source)
	}
	return folder.Close()
}

// checkPage keeps `--html a.weft b.weft` from destroying a trace, and a long run from ending in a missing folder.
func checkPage(path string) error {
	if info, err := os.Stat(filepath.Dir(path)); path == "" || err != nil || !info.IsDir() {
		return fmt.Errorf("--html takes a file in a folder that exists, not %q", path)
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && recording.IsTrace(path) {
		return errors.New("--html takes the page to write, but " + path + " is a trace")
	}
	return nil
}

// rows returns how many rows of each list are shown, or 0 for all.
func (f *reportFlags) rows() int {
	switch {
	case f.topGiven:
		return int(min(f.top, math.MaxInt32))
	case f.json || f.html != "":
		return 0
	case len(f.views) > 0:
		return viewRows
	default:
		return summaryRows
	}
}

func (f *selectionFlags) replayInto(r *report.Report, paths ...string) (recording.Summary, error) {
	heap.Pace{GarbageBytes: 48 << 20, LeastPercent: 15, MostPercent: 400}.Keep()
	options, done := f.replayOptions()
	defer done()
	if f.within != "" {
		return r.ReplayWithin(f.within, options, paths...)
	}
	return r.Replay(options, paths...)
}

func (f *reportFlags) print(paths ...string) error {
	options := append(f.attributes.options(), report.Narrow(f.Selection))
	if f.html == "" {
		options = append(options, report.ForTop(f.rows()))
	} else { // the page makes a result of its own, so the one below need only show whether there are spans
		options = append(options, report.ForHTML(), report.WithSource(f.source), report.ForTop(1))
	}
	r := report.New(options...)
	summary, err := f.replayInto(r, paths...)
	if err != nil {
		return err
	}
	if err := f.checkAgainst(summary.Wall); err != nil {
		return err
	}
	result := r.Result(summary)
	if len(result.Spans)+len(result.Functions) == 0 && len(f.Streams)+len(f.Names) > 0 && len(result.Where) == 0 {
		say("no span is of the streams and names that were asked for; in --name, * stands for any text")
	}
	if !summary.Complete && (f.json || f.html != "") {
		sayNotes(summary)
	}
	switch {
	case f.json:
		return printJSON(result.Top(f.rows()))
	case f.html != "":
		return f.writePage(r, paths, summary)
	default:
		return result.WriteText(os.Stdout, f.rows(), f.views...)
	}
}

func (f *reportFlags) writePage(r *report.Report, paths []string, summary recording.Summary) error {
	title := filepath.Base(paths[0])
	if len(paths) > 1 {
		title += fmt.Sprintf(" and %d more", len(paths)-1)
	}
	var page bytes.Buffer
	if err := r.WriteHTML(&page, title, summary, f.rows()); err != nil {
		return err
	}
	if err := checkPage(f.html); err != nil { // `weft run` may have recorded into it since
		return err
	}
	return writeWhole(f.html, func(out io.Writer) error {
		_, err := page.WriteTo(out)
		return cannotWrite(f.html, err)
	})
}

func reportCommand() *cobra.Command {
	var flags reportFlags
	var with withFlags
	command := &cobra.Command{
		Use:   "report [flags] FILE...",
		Short: "Say what to fix, and where the time and memory went",
		Long: `Say what to fix, and where the time and memory went.
Each FILE is a trace, or a folder, which stands for the .weft files in and below it.
All files are added up as one run, such as the ranks of a job.
A truncated or damaged file is read as far as possible, and a note says what is missing.`,
		Example: "  weft report app.weft\n  weft report --view threads,blame --from 2s app.weft\n" +
			"  weft report --html app.html app.weft\n  weft report --json app.weft | jq '.findings[0]'",
		Args: needs("a trace file"),
		RunE: func(_ *cobra.Command, paths []string) error {
			if err := with.checkRereadable(paths); err != nil {
				return err
			}
			profilers, err := with.start(flags.json)
			if err != nil {
				return failed(err)
			}
			defer profilers.kill() // if the report failed
			if err := flags.print(paths...); err != nil {
				return failed(err)
			}
			return profilers.read(paths, flags.ranks)
		},
	}
	flags.addTo(command)
	with.addTo(command)
	return command
}
