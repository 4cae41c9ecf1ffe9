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

	"github.com/weft/weft/internal/analysis/units"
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
		Use:   "diff [flags] {OLD... -- NEW... | OLD NEW}",
		Short: "Compare old runs with new ones, and say what changed",
		Long: `Compare old runs with new ones, and say what changed, even if a rebuild has moved lines.
Each argument is one run: a trace, or a folder with the traces of its ranks. Flags go before the --.
A permutation test tells changes from noise, so record five runs of each, alternating old and new.

Exit status, with --fail-over: 1 if something is slower by more than that, and 2 if the runs
cannot be compared.`,
		Example: "  weft diff --fail-over 10% main-*.weft -- branch-*.weft\n  weft diff --name 'solve*' main.weft branch.weft",
		Args: func(command *cobra.Command, args []string) error {
			_, _, err := sidesOf(args, command.ArgsLenAtDash())
			return err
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

// sidesOf takes the number of arguments before the --, or -1 if there is none.
func sidesOf(args []string, dash int) (oldPaths, newPaths []string, err error) {
	switch {
	case len(args) == 2 && dash <= 0: // in `-- OLD NEW`, it only ends the flags
		return args[:1], args[1:], nil
	case len(args) < 2:
		return nil, nil, errors.New("name two trace files, the old and the new, or several of each with -- between them")
	case dash < 0:
		return nil, nil, fmt.Errorf("put -- between the old runs and the new, to tell which of these %d are which", len(args))
	case dash == 0:
		return nil, nil, errors.New("name the old runs before the --")
	case dash == len(args):
		return nil, nil, errors.New("name the new runs after the --")
	}
	for _, arg := range args[dash:] {
		if _, err := os.Stat(arg); err != nil && strings.HasPrefix(arg, "-") {
			return nil, nil, fmt.Errorf("%s is not a run; flags go before the --, of which there is one", arg)
		}
	}
	return args[:dash], args[dash:], nil
}

func (f *diffFlags) run(command *cobra.Command, args []string) error {
	judging := command.Flags().Changed("fail-over")
	number, marked := strings.CutSuffix(f.failOver, "%")
	percent, err := strconv.ParseFloat(number, 64)
	if judging && (err != nil || !marked || percent < 0 || math.IsNaN(percent)) {
		return fmt.Errorf("--fail-over takes a percentage such as 10%%, not %q", f.failOver)
	}
	if err := f.check(command); err != nil {
		return err
	}
	oldPaths, newPaths, err := sidesOf(args, command.ArgsLenAtDash())
	if err != nil {
		return err
	}
	d, doubt, err := f.compare(withoutRepeats(oldPaths), withoutRepeats(newPaths))
	if err != nil {
		return failed(err)
	}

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
	case judging && d.Test != nil && d.Test.Resolution > percent/100:
		say("these runs vary so much that the wall time could have grown by " + units.Percent(d.Test.Resolution) + " unseen; record more of them")
	}
	return nil
}

// compare also returns a doubt, if the runs are not fit to be judged.
func (f *diffFlags) compare(oldPaths, newPaths []string) (d *report.Difference, doubt, err error) {
	var before, after side
	if err := before.read(&f.selectionFlags, oldPaths); err != nil {
		return nil, nil, err
	}
	if err := after.read(&f.selectionFlags, newPaths); err != nil {
		return nil, nil, err
	}
	if len(oldPaths)+len(newPaths) > 2 {
		sayShared(oldPaths, newPaths)
	}
	doubt = cmp.Or(before.doubt, after.doubt, before.first.checkFilters(after.first))
	return report.DiffRuns(&before.runs, &after.runs), doubt, nil
}

// withoutRepeats keeps a run that is named twice from passing for two that agree.
func withoutRepeats(paths []string) (distinct []string) {
	for _, path := range paths {
		if hasRun(distinct, path) {
			say(path + " is named more than once on its side, and counts as one run")
		} else {
			distinct = append(distinct, path)
		}
	}
	return distinct
}

func sayShared(oldPaths, newPaths []string) {
	for _, path := range newPaths {
		if hasRun(oldPaths, path) {
			say(path + " is both an old run and a new one, which hides changes")
		}
	}
}

// hasRun leaves it to the reading to say that a path is missing.
func hasRun(paths []string, path string) bool {
	info, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(paths, func(other string) bool {
		otherInfo, err := os.Stat(other)
		return err == nil && os.SameFile(info, otherInfo)
	})
}

// side is the old runs or the new. Only one report is in memory at a time.
type side struct {
	runs  report.Runs
	first setup
	doubt error
}

func (s *side) read(f *selectionFlags, paths []string) error {
	for i, path := range paths {
		r, err := f.readRun(path)
		if err != nil {
			return err
		}
		s.runs.Add(r)
		latest := setupOf(path, r)
		if i == 0 {
			s.first = latest
		}
		s.doubt = cmp.Or(s.doubt, doubtAbout(path, r), s.first.checkFilters(latest), s.first.checkRanks(latest))
		s.first.sayIfWidthDiffers(latest)
	}
	return nil
}

// setup is what repeats of a run should have in common.
type setup struct {
	path string
	// The filters leave out samples and scheduling, which are not compared.
	only, exclude []string
	ranks         int
	missingRanks  string
	widestTeam    int
}

func setupOf(path string, r *report.Result) setup {
	s := setup{path: path, ranks: 1, widestTeam: 1}
	s.only, s.exclude = traits.FiltersOfEvents(r.Only, r.Exclude)
	if r.Job != nil {
		s.ranks, s.missingRanks = r.Job.Ranks, r.Job.Missing
	}
	for _, team := range r.Teams {
		s.widestTeam = max(s.widestTeam, team.Threads)
	}
	return s
}

func (s setup) checkFilters(other setup) error {
	if slices.Equal(s.only, other.only) && slices.Equal(s.exclude, other.exclude) {
		return nil
	}
	return fmt.Errorf("the runs were recorded with different --only or --exclude: %s and %s", s.path, other.path)
}

func (s setup) checkRanks(other setup) error {
	switch {
	case s.ranks != other.ranks:
		return fmt.Errorf("%s and %s are on one side, but have %d and %d ranks", s.path, other.path, s.ranks, other.ranks)
	case s.missingRanks != other.missingRanks:
		return fmt.Errorf("%s and %s have different ranks; each argument is a whole run, so name the folder of a job's traces", s.path, other.path)
	default:
		return nil
	}
}

// sayIfWidthDiffers raises no doubt, since a runtime may choose the sizes of teams.
func (s setup) sayIfWidthDiffers(other setup) {
	if s.widestTeam != other.widestTeam {
		say(fmt.Sprintf("%s and %s are on one side, but have teams of %d and %d threads, which widens the spread",
			s.path, other.path, s.widestTeam, other.widestTeam))
	}
}
