package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report"
)

const statusRegressed = 1

type diffFlags struct {
	selectionFlags
	json     bool
	top      uint
	failOver string
}

func diffCommand() *cobra.Command {
	var f diffFlags
	command := &cobra.Command{
		Use:   "diff [flags] OLD NEW",
		Short: "Say what changed between two runs",
		Long: "Say what changed between two runs, even if a rebuild has moved lines. With --fail-over, the status\n" +
			"is 1 if something is slower by more than that, and 2 if the traces cannot be compared.",
		Example: "  weft diff main.weft branch.weft\n  weft diff --fail-over 10% --name 'solve*' main.weft branch.weft",
		Args: func(_ *cobra.Command, paths []string) error {
			if len(paths) != 2 {
				return errors.New("name two trace files, the old and the new")
			}
			return nil
		},
		RunE: f.run,
	}
	flags := command.Flags()
	flags.BoolVar(&f.json, "json", false, "print one JSON object, with every construct")
	flags.UintVar(&f.top, "top", viewRows, "show at most `N` changes; 0 shows every construct")
	flags.StringVar(&f.failOver, "fail-over", "", "exit with status 1 if something is slower by more than this `PERCENTAGE`, such as 10%")
	f.addTo(command)
	return command
}

func (f *diffFlags) run(command *cobra.Command, paths []string) error {
	judging := command.Flags().Changed("fail-over")
	number, marked := strings.CutSuffix(f.failOver, "%")
	percent, err := strconv.ParseFloat(number, 64)
	if judging && (err != nil || !marked || percent < 0 || math.IsNaN(percent)) {
		return fmt.Errorf("--fail-over takes a percentage such as 10%%, not %q", f.failOver)
	}
	if err := f.check(command); err != nil {
		return err
	}
	var results [2]*report.Result
	var doubt error
	for i, path := range paths {
		if results[i], err = f.readRun(path); err != nil {
			return failed(err)
		}
		doubt = cmp.Or(doubt, doubtAbout(path, results[i]))
	}
	if !haveSameFilters(results[0], results[1]) {
		doubt = cmp.Or(doubt, errors.New("the runs were recorded with different --only or --exclude"))
	}

	d := report.Diff(results[0], results[1])
	if f.json {
		err = printJSON(d)
	} else {
		err = d.WriteText(os.Stdout, int(min(f.top, math.MaxInt32)))
	}
	switch slower := d.Regressions(percent / 100); {
	case err != nil:
		return failed(err)
	case judging && doubt != nil:
		return failed(fmt.Errorf("cannot judge: %w", doubt))
	case judging && len(slower) > 0:
		return &exit{status: statusRegressed, cause: fmt.Errorf("slower by more than %s: %s", f.failOver, strings.Join(slower, "; "))}
	case doubt != nil:
		say(doubt.Error())
	}
	return nil
}

// haveSameFilters leaves out samples and scheduling, which are not compared.
func haveSameFilters(a, b *report.Result) bool {
	onlyOfA, excludeOfA := traits.FiltersOfEvents(a.Only, a.Exclude)
	onlyOfB, excludeOfB := traits.FiltersOfEvents(b.Only, b.Exclude)
	return slices.Equal(onlyOfA, onlyOfB) && slices.Equal(excludeOfA, excludeOfB)
}
