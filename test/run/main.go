// Command run runs the tests for `make test` and `make test-all`, and says what was skipped.
//
// Two runs can share the tests so that each runs once. The first lists every test that it
// skips, for whatever reason. The second runs that list, and fails unless each test on it ran.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/weft/weft/internal/native"
)

type options struct {
	small, race bool
	skipped     string // the file to list the skipped tests in
	only        string // the file that lists the tests to run
}

func main() {
	var o options
	flag.BoolVar(&o.small, "small", false, "skip the tests that are slow, or need more than Go and gcc")
	flag.BoolVar(&o.race, "race", false, "use the race detector")
	flag.StringVar(&o.skipped, "skipped", "", "list the skipped tests in this `file`")
	flag.StringVar(&o.only, "only", "", "run only the tests that this `file` lists")
	flag.Parse()
	if err := run(o, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "FAIL:", err)
		os.Exit(1)
	}
}

func run(o options, out io.Writer) error {
	r := newResults(out)
	var err error
	if o.only == "" {
		err = o.goTest(r, "./...")
	} else {
		err = o.runListed(r)
	}
	r.summarize()
	if o.small && len(r.skipped) > 0 {
		fmt.Fprintln(out, "`make test-all` installs what these need, and runs every test.")
	}
	if o.skipped != "" {
		err = errors.Join(err, r.checkSkippedWhole(), writeList(o.skipped, r.skippedTests()))
	}
	return err
}

// runListed starts `go test` for one package at a time, since it takes only one pattern of names.
func (o options) runListed(r *results) error {
	listed, err := readList(o.only)
	if err != nil {
		return err
	}
	var errs []error
	for _, pkg := range packagesOf(listed) {
		errs = append(errs, o.goTest(r, "-run", patternFor(pkg, listed), pkg))
	}
	for _, t := range listed {
		if r.outcomes[t] == "" {
			errs = append(errs, fmt.Errorf("%v is listed in %s, but did not run; its name must be the same in every run", t, o.only))
		}
	}
	return errors.Join(errs...)
}

func (o options) goTest(r *results, args ...string) error {
	// `make lint` runs vet, which would take a good part of a first run's time here.
	cmd := exec.Command("go", "test", "-json", "-count=1", "-vet=off", "-timeout=30m")
	if o.race {
		cmd.Args = append(cmd.Args, "-race")
	}
	cmd.Args = append(cmd.Args, args...)
	cmd.Stderr = os.Stderr
	cmd.Env = append(os.Environ(), native.SizeVariable+"=")
	if o.small {
		// With its profile, building the command would compile every package a second time.
		flags, err := exec.Command("go", "env", "GOFLAGS").Output()
		if err != nil {
			return fmt.Errorf("go env: %w", err)
		}
		cmd.Env = append(cmd.Env, native.SizeVariable+"=small", "GOFLAGS="+strings.TrimSpace(string(flags))+" -pgo=off")
	}
	events, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	readErr := r.read(events)
	events.Close() // or a writer that has more to say would wait for ever
	if err := cmd.Wait(); err != nil {
		return errors.Join(readErr, fmt.Errorf("go test: %w", err))
	}
	return readErr
}
