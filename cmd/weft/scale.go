package main

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/weft/weft/report"
)

// mostThreads keeps a slip in --threads from overflowing a product.
const mostThreads = 1 << 20

type scaleFlags struct {
	selectionFlags
	json    bool
	html    string
	top     uint
	threads []int
}

func scaleCommand() *cobra.Command {
	var f scaleFlags
	command := &cobra.Command{
		Use:   "scale [flags] RUN...",
		Short: "Say how a program scales with threads or ranks, and what limits it",
		Long: `Compare runs of one problem on different numbers of threads or ranks.
Each RUN is a trace, or a folder with the traces of its ranks. They may come in any order.
Of several runs of one size, the median is used.`,
		Example: "  weft scale 1.weft 2.weft 4.weft 8.weft\n  weft scale --html scaling.html ranks-16 ranks-32 ranks-64",
		Args: func(_ *cobra.Command, paths []string) error {
			if len(paths) < 2 {
				return errors.New("name two runs or more, each a trace or a folder of ranks")
			}
			return nil
		},
		PreRunE: f.check,
		RunE:    func(_ *cobra.Command, paths []string) error { return failed(f.print(paths)) },
	}
	flags := command.Flags()
	flags.BoolVar(&f.json, "json", false, "print one JSON object, with everything that limits scaling")
	flags.StringVar(&f.html, "html", "", "write one page with plots to `FILE`")
	flags.UintVar(&f.top, "top", summaryRows, "show at most `N` constructs and functions; 0 shows all")
	flags.IntSliceVar(&f.threads, "threads", nil, "a `LIST` of the threads per rank of each RUN, if the traces do not show them")
	f.addTo(command)
	command.MarkFlagsMutuallyExclusive("json", "html")
	return command
}

func (f *scaleFlags) check(command *cobra.Command, paths []string) error {
	if command.Flags().Changed("threads") {
		if len(f.threads) != len(paths) {
			return fmt.Errorf("--threads takes a number for each of the %d runs, not %d", len(paths), len(f.threads))
		}
		if slices.Min(f.threads) < 1 || slices.Max(f.threads) > mostThreads {
			return fmt.Errorf("--threads takes numbers from 1 to %d", mostThreads)
		}
	}
	if command.Flags().Changed("html") {
		if err := checkPage(f.html); err != nil {
			return err
		}
	}
	return f.selectionFlags.check(command)
}

func (f *scaleFlags) print(paths []string) error {
	runs := make([]report.Run, len(paths))
	for i, path := range paths {
		result, err := f.readRun(path)
		if err != nil {
			return err
		}
		runs[i] = report.Run{Name: path, Result: result}
		if f.threads != nil {
			runs[i].Threads = f.threads[i]
		}
	}
	scaling, err := report.Scale(runs...)
	if err != nil {
		return err
	}
	top := int(min(f.top, math.MaxInt32))
	switch {
	case f.json:
		return printJSON(scaling)
	case f.html != "":
		var page bytes.Buffer
		if err := scaling.WriteHTML(&page, top); err != nil {
			return err
		}
		return cannotWrite(f.html, os.WriteFile(f.html, page.Bytes(), 0o666))
	default:
		return scaling.WriteText(os.Stdout, top)
	}
}
