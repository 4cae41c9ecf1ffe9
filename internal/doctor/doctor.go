// Package doctor says what can be traced on this machine, or of one program, and how
// to fix what cannot. It tries things where it can, but never runs that program.
// What it knows of each runtime comes from that runtime's adapter.
package doctor

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/weft/weft/internal/capture/linkage"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/trace/safetext"
)

// Verdict is also the command's exit status.
type Verdict int

// The verdicts.
const (
	Traceable Verdict = iota
	Untraceable
	Undecided // only a run can tell
)

// Result holds the findings. Program is empty if no command was given.
type Result struct {
	Machine, Program []adapter.Finding
}

// Examine looks at this machine and, unless command is empty, at the program that it names.
// The options are as in a recording.
func Examine(ctx context.Context, command []string, options adapter.Values) (result Result, err error) {
	// The loader would run an audit library's code while it only lists the program's libraries.
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "LD_AUDIT=") })
	launch := &adapter.Launch{Env: env, Options: options}
	if len(command) > 0 {
		if launch.Program, err = findProgram(command[0]); err != nil {
			return result, err
		}
	}
	if err := checkOptions(options); err != nil {
		return result, err
	}
	dir, err := os.MkdirTemp("", "weft-doctor-")
	if err != nil {
		return result, fmt.Errorf("there is no room for trials: %w; set TMPDIR to a folder that you can write", err)
	}
	defer os.RemoveAll(dir)
	l := &lab{ctx: ctx, dir: dir, launch: launch, loader: linkage.Interpreter("/bin/sh")}

	machine := &adapter.Exam{Launch: launch, Lab: l}
	l.examineMachine(machine)
	result.Machine = machine.Findings
	if len(command) > 0 {
		program := &adapter.Exam{Launch: launch, Lab: l}
		l.examineProgram(program)
		result.Program = program.Findings
	}
	return result, ctx.Err()
}

// checkOptions also refuses what is no regular file, since opening a FIFO would never end.
func checkOptions(values adapter.Values) error {
	for _, option := range adapter.AllOptions() {
		if !option.IsFile {
			continue
		}
		path := values.Of(option)
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			return fmt.Errorf("cannot use %s as %s: it is not a regular file", path, option.Name)
		}
	}
	return values.Check()
}

// Verdict is on the program if there is one, since it may not need what the machine lacks.
func (r Result) Verdict() Verdict {
	findings := r.Program
	if len(findings) == 0 {
		findings = r.Machine
	}
	has := func(grade adapter.Grade) bool {
		return slices.ContainsFunc(findings, func(f adapter.Finding) bool { return f.Grade == grade })
	}
	switch {
	case has(adapter.Broken):
		return Untraceable
	case has(adapter.Undecided):
		return Undecided
	default:
		return Traceable
	}
}

var labels = map[adapter.Grade]string{adapter.Fine: "ok", adapter.Limited: "note", adapter.Broken: "FAIL", adapter.Undecided: "UNKNOWN"}

// WriteText prints a line for each finding. They may quote the program, so control characters are escaped.
func (r Result) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	for i, f := range slices.Concat(r.Machine, r.Program) {
		if i == len(r.Machine) {
			fmt.Fprintln(out)
		}
		fmt.Fprintf(out, "%-7s %-10s %s\n", labels[f.Grade], f.Subject, safetext.Escape(f.Text))
	}
	return out.Flush()
}
