package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// event is a line of `go test -json`.
type event struct {
	Action, Package, Test, Output string
	Elapsed                       float64
}

// results follows runs of `go test`. It prints a line for each package, and the output of what failed.
type results struct {
	out      io.Writer
	output   map[test][]string // of the tests and packages that have not ended
	outcomes map[test]string   // pass, fail or skip
	skipped  map[test]string   // the reasons
}

func newResults(out io.Writer) *results {
	return &results{
		out:      out,
		output:   make(map[test][]string),
		outcomes: make(map[test]string),
		skipped:  make(map[test]string),
	}
}

func (r *results) read(events io.Reader) error {
	decoder := json.NewDecoder(events)
	for {
		var e event
		err := decoder.Decode(&e)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("cannot read the output of go test: %w", err)
		}
		r.add(e)
	}
}

func (r *results) add(e event) {
	t := test{e.Package, e.Test}
	switch e.Action {
	case "build-output":
		fmt.Fprint(r.out, e.Output)
	case "output":
		if !strings.HasPrefix(e.Output, "=== ") { // RUN, PAUSE and the like
			r.output[t] = append(r.output[t], e.Output)
		}
	case "pass", "fail", "skip":
		if t.name == "" {
			r.endPackage(e)
		} else {
			r.endTest(t, e.Action)
		}
		delete(r.output, t)
	}
}

func (r *results) endTest(t test, outcome string) {
	r.outcomes[t] = outcome
	switch outcome {
	case "fail":
		r.printOutput(t)
	case "skip":
		r.skipped[t] = skipReason(r.output[t])
	}
}

func (r *results) endPackage(e event) {
	switch e.Action {
	case "pass":
		fmt.Fprintf(r.out, "ok  \t%s\t%.1fs\n", e.Package, e.Elapsed)
	case "fail":
		// A panic or a timeout is in the output of a test that never ended.
		for _, t := range sorted(r.output) {
			if t.pkg == e.Package && t.name != "" {
				r.printOutput(t)
			}
		}
		r.printOutput(test{pkg: e.Package})
	}
}

func (r *results) printOutput(t test) { fmt.Fprint(r.out, strings.Join(r.output[t], "")) }

var logLine = regexp.MustCompile(`^\s+\S+\.go:\d+: (.*)`)

// skipReason returns the last thing that a test logged.
func skipReason(output []string) string {
	reason := ""
	for _, line := range output {
		if match := logLine.FindStringSubmatch(line); match != nil {
			reason = match[1]
		}
	}
	return cmp.Or(reason, "no reason given")
}

func sorted[V any](tests map[test]V) []test {
	return slices.SortedFunc(maps.Keys(tests), func(a, b test) int { return cmp.Compare(a.String(), b.String()) })
}

func (r *results) skippedTests() []test { return sorted(r.skipped) }

// checkSkippedWhole finds the tests that were skipped after they had started subtests, which a second run would repeat.
func (r *results) checkSkippedWhole() error {
	var errs []error
	for _, t := range r.skippedTests() {
		for other := range r.outcomes {
			if other.pkg == t.pkg && strings.HasPrefix(other.name, t.name+"/") {
				errs = append(errs, fmt.Errorf("%v was skipped after it had started subtests; call its gates first", t))
				break
			}
		}
	}
	return errors.Join(errs...)
}

func (r *results) summarize() {
	byOutcome, byReason := make(map[string]int), make(map[string]int)
	for _, outcome := range r.outcomes {
		byOutcome[outcome]++
	}
	for _, reason := range r.skipped {
		byReason[reason]++
	}
	fmt.Fprintf(r.out, "\nTests and subtests: %d passed, %d failed, %d skipped\n", byOutcome["pass"], byOutcome["fail"], byOutcome["skip"])
	commonestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(byReason[b], byReason[a]), cmp.Compare(a, b)) }
	for _, reason := range slices.SortedFunc(maps.Keys(byReason), commonestFirst) {
		fmt.Fprintf(r.out, "%5d skipped: %s\n", byReason[reason], reason)
	}
}
