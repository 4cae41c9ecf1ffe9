package main

// For `weft diff` and `weft scale`, each argument is a run: a trace, or a folder of the traces of its ranks.

import (
	"errors"
	"fmt"
	"strings"

	"github.com/weft/weft/report"
)

// readRun returns the report on one run, and says the notes of its replay under the run's name.
func (f *selectionFlags) readRun(path string) (*report.Result, error) {
	r := report.New(report.Narrow(f.Selection))
	summary, err := f.replayInto(r, path)
	if err != nil {
		return nil, err
	}
	for _, note := range summary.Notes {
		if !strings.Contains(note, path) {
			note = path + ": " + note
		}
		say(note)
	}
	if err := f.checkAgainst(summary.Wall); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r.Result(summary), nil
}

// doubtAbout says why a run could look faster than it was.
func doubtAbout(path string, r *report.Result) error {
	switch {
	case r.Exit != nil && r.Exit.Status != 0:
		return fmt.Errorf("the command in %s ended with %v", path, r.Exit)
	case r.Skipped > 0:
		return errors.New(path + " holds only the end of a run")
	case !r.Complete || r.Unfinished || r.Lost > 0:
		return errors.New(path + " is missing events")
	case len(r.Spans) == 0:
		return errors.New(path + " has no spans to compare")
	default:
		return nil
	}
}
