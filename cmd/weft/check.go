package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/weft/weft/export"
	"github.com/weft/weft/internal/capture/job"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/xptitest"
)

type checkFlags struct {
	recordFlags
	events bool
}

func checkCommand() *cobra.Command {
	var flags checkFlags
	command := &cobra.Command{
		Use:   "check [flags] RULES {FILE... | -- COMMAND [ARGUMENT...]}",
		Short: "Check that a trace, or a run of a program, follows a set of rules",
		Long: `Check traces, or a run of a program, against the rules in a YAML file.
A program is recorded as by "weft record", whose flags apply; its trace is kept only with -o.

Exit status: 0 if every rule holds, 1 if one is broken, and 2 if that could not be checked.`,
		Example: `  weft check rules.yaml -- ./app input.txt
  weft check rules.yaml app.weft

  # rules.yaml
  - name: resize runs no kernel
    inside: resize
    never: [{stream: kokkos, type: task_begin}]
  - name: the field is copied
    exists: [{stream: kokkos, kind: deep_copy, attrs: {dst: field, bytes: 4096}}]`,
		Args: func(command *cobra.Command, args []string) error {
			if dash := command.ArgsLenAtDash(); len(args) < 2 || dash == 0 || dash > 1 {
				return errors.New("name a file of rules, and then either traces, or -- and a command")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			rules, err := xptitest.ReadRules(args[0])
			if err != nil {
				return failed(err)
			}
			if command.ArgsLenAtDash() < 0 {
				return flags.checkFiles(command, rules, args[1:])
			}
			return flags.checkRun(rules, args[1:])
		},
	}
	flags.addTo(command)
	command.Flags().SetInterspersed(true) // the program comes after --
	command.Flags().Lookup("output").Usage = "keep the program's trace in `FILE`"
	command.Flags().BoolVar(&flags.events, "events", false, "first print every event, as weft dump does")
	return command
}

func (f *checkFlags) checkFiles(command *cobra.Command, rules []xptitest.Rule, paths []string) (err error) {
	command.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Name != "events" {
			err = fmt.Errorf("--%s is for recording a command, and these are traces", flag.Name)
		}
	})
	if err != nil {
		return err
	}
	return f.check(rules, sayNotes, paths...)
}

func (f *checkFlags) checkRun(rules []xptitest.Rule, args []string) error {
	if f.options.Output == "" {
		dir, err := os.MkdirTemp("", "weft-check-")
		if err != nil {
			return failed(err)
		}
		defer os.RemoveAll(dir)
		f.options.Output, f.temporary = filepath.Join(strings.ReplaceAll(dir, "%", "%%"), "trace.weft"), true
	}
	var verdict error
	err := f.record(args, func(path string) error {
		verdict = f.check(rules, func(recording.Summary) {}, path) // the recording has said its own
		return nil
	})
	run, recorded := errors.AsType[*exit](err)
	switch outcome, _ := errors.AsType[*exit](verdict); {
	case !recorded:
		return err
	case run.interrupted:
		return run
	case run.cause != nil:
		return failed(run.cause)
	case run.status == 0 || outcome != nil && outcome.cause != nil:
		return verdict
	default: // what it never got to do would pass for what it never does
		return failed(fmt.Errorf("%s ended with status %d, so these results are not those of a whole run", args[0], run.status))
	}
}

func (f *checkFlags) check(rules []xptitest.Rule, explain func(recording.Summary), paths ...string) error {
	if f.events {
		lines := export.NewTextLines(os.Stdout)
		_, err := replay(lines, nil, paths)
		if err = cmp.Or(err, lines.Flush()); err != nil {
			return failed(err)
		}
	}
	check, place := xptitest.Check, job.Find(os.Getenv)
	if place.IsOneOfMany() {
		check = xptitest.CheckRank
	}
	result, err := check(rules, paths...)
	if err != nil {
		return failed(err)
	}
	if result.Verdict() != xptitest.Holds {
		explain(result.Summary)
	}
	if err := printOutcomes(os.Stdout, result, place); err != nil {
		return failed(err)
	}
	return &exit{status: int(result.Verdict())}
}

// printOutcomes writes once, since the ranks of a job share their output. All but the first print only what does not hold.
func printOutcomes(w io.Writer, result *xptitest.Result, place job.Place) error {
	isQuiet := place.Rank > 0
	if isQuiet && result.Verdict() == xptitest.Holds {
		return nil
	}
	var out bytes.Buffer
	var ofRank string
	if place.IsOneOfMany() {
		ofRank = fmt.Sprint(" of rank ", place.Rank)
	}
	counts := make(map[xptitest.Verdict]int)
	for _, outcome := range result.Outcomes {
		counts[outcome.Verdict]++
		if !isQuiet || outcome.Verdict != xptitest.Holds {
			fmt.Fprintln(&out, outcome)
		}
	}
	fmt.Fprintf(&out, "%d ok, %d failed, %d unknown, on %d events%s\n",
		counts[xptitest.Holds], counts[xptitest.Fails], counts[xptitest.Unknown], result.Summary.Notifications, ofRank)
	_, err := out.WriteTo(w)
	return err
}
