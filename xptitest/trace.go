// Package xptitest asserts that code raises the events that it should. The events
// come from a function, a command or a file, and may be of any stream:
//
//	trace := xptitest.Command(t, exec.Command("./resize"))
//	copies := xptitest.On(kokkos.Stream).Kind(kokkos.DeepCopy)
//	trace.Assert(
//		xptitest.Count(copies, xptitest.Exactly(1)),
//		xptitest.Never(xptitest.On(kokkos.Stream).Type(stream.TaskBegin)).Inside(xptitest.Region("resize")),
//	)
//
// No rule passes by accident: if the trace lacks events that could break it, its
// verdict is [Unknown], which fails a test too. docs/asserting.md is the manual.
package xptitest

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/weft/weft/export"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
	"github.com/weft/weft/xptitest/internal/engine"
)

// Trace is the events that a test asserts on. It lasts as long as the test.
type Trace struct {
	t       testing.TB
	paths   []string
	streams []streamState // of a capture
}

// File returns the events in trace files.
func File(t testing.TB, paths ...string) *Trace { return &Trace{t: t, paths: paths} }

// Command runs cmd and returns the events of it and its descendants, from start-up
// to shutdown. The test ends unless cmd succeeds.
//
// Neither it nor [Capture] takes samples. For those, record with [recording.Options.SampleHz] and use [File].
func Command(t testing.TB, cmd *exec.Cmd) *Trace {
	t.Helper()
	if cmd.Stderr == nil {
		cmd.Stderr = t.Output()
	}
	command, err := recording.Start(cmd, recording.Options{
		Output: filepath.Join(t.TempDir(), "command.weft"), Log: func(message string) { t.Logf("weft: %q", message) },
	})
	if err == nil {
		err = command.Wait(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	if !cmd.ProcessState.Success() {
		t.Fatalf("%s: %v", cmd, cmd.ProcessState)
	}
	return File(t, command.Path())
}

// defaultTurn is held while the default framework is captured.
var defaultTurn sync.Mutex

// Capture runs code and returns what any goroutine raised on f meanwhile.
//
// Tests that each have their own framework can run in parallel. Captures of
// [xpti.Default] take turns, so they must not nest, and they get the events of whatever else uses it.
func Capture(t testing.TB, f *xpti.Framework, code func()) *Trace {
	t.Helper()
	if f == xpti.Default() {
		defaultTurn.Lock()
		defer defaultTurn.Unlock()
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "capture.weft"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	stop, err := recording.Self(f, file, recording.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = stop() }() // should code not return
	trace := File(t, file.Name())
	trace.streams = streamStates(f)
	code()
	trace.streams = append(trace.streams, streamStates(f)...)
	if err := stop(); err != nil {
		t.Fatal(err)
	}
	return trace
}

// streamState is what a recording does not show of a stream that is silent.
type streamState struct {
	name string
	on   bool
}

// streamStates must be called while f is recorded.
func streamStates(f *xpti.Framework) (states []streamState) {
	types := engine.AllTypes()
	for _, s := range f.Streams().All() {
		on := true
		for _, t := range types {
			on = on && s.EnabledFor(t)
		}
		states = append(states, streamState{s.Name(), on})
	}
	return states
}

func (tr *Trace) prepare(c *engine.Checker) {
	for _, s := range tr.streams {
		if c.Listening(s.name); !s.on {
			c.SwitchedOff(s.name)
		}
	}
}

// Error is the result of rules that do not all hold.
type Error struct{ *Result }

func (e *Error) Error() string {
	var failures []string
	for _, o := range e.Outcomes {
		if o.Verdict != Holds {
			failures = append(failures, o.String())
		}
	}
	return strings.Join(failures, "\n")
}

// Check returns nil if all the rules hold, and otherwise an [*Error], or the mistake
// in them. It does not touch the test, so it suits require.NoError. Where a failure is
// expected, require the verdict [Fails] of that error.
func (tr *Trace) Check(rules ...Rule) error {
	result, err := check(rules, tr.paths, tr.prepare)
	if err != nil || result.Verdict() == Holds {
		return err
	}
	return &Error{result}
}

// Assert fails the test, which goes on, unless all the rules hold. It reports whether they do.
func (tr *Trace) Assert(rules ...Rule) bool {
	tr.t.Helper()
	err := tr.Check(rules...)
	if err != nil {
		tr.t.Errorf("\n%v", err)
	}
	return err == nil
}

// Require ends the test unless all the rules hold.
func (tr *Trace) Require(rules ...Rule) {
	tr.t.Helper()
	if !tr.Assert(rules...) {
		tr.t.FailNow()
	}
}

// Events returns the events that m selects, of those that toggles leave on. Nil
// leaves all on. To get the ends of spans as well, name their types. The test ends if the trace may lack any of them.
func (tr *Trace) Events(m Matcher, toggles Toggles) (events []stream.Notification) {
	tr.t.Helper()
	all := Count(m, AtMost(engine.Unbounded-1)).Named("events").Listen(toggles)
	all.spec.Budgets[0].Each = func(n stream.Notification) { events = append(events, n.Clone()) }
	tr.Require(all)
	return events
}

// Log writes every event to the test's output, as `weft dump` does.
func (tr *Trace) Log() {
	tr.t.Helper()
	lines := export.NewTextLines(tr.t.Output())
	_, err := replay(lines, tr.paths)
	if err = errors.Join(err, lines.Flush()); err != nil {
		tr.t.Fatal(err)
	}
}
