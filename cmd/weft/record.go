package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/capture/job"
	"github.com/weft/weft/internal/capture/sampler/perf"
	"github.com/weft/weft/recording"
)

// speaks is false on all ranks of a job but the first. Their notes are in their traces.
func speaks() bool { return job.Find(os.Getenv).Rank == 0 }

// record runs the program, and then calls after with the trace. The result
// carries the program's exit status, whatever became of the trace.
func (f *recordFlags) record(args []string, after func(path string) error) error {
	options, err := f.parse()
	if err != nil {
		return err
	}
	if err := checkStrayValue(options.AdapterFlags, args[0]); err != nil {
		return err
	}
	if options.SampleHz > 0 {
		go perf.Warm() // while the witness and the recorder start
	}
	signals := catchSignals()
	defer signals.release()
	program := signals.command(args)
	program.Stdin, program.Stdout, program.Stderr = os.Stdin, os.Stdout, os.Stderr
	if errors.Is(program.Err, exec.ErrDot) { // as a shell would, follow PATH
		program.Err = nil
	}
	began := time.Now()
	command, err := recording.Start(program, options)
	if err != nil {
		return cmp.Or[error](context.Cause(signals.asked), &exit{status: startStatus(err), cause: err})
	}
	if options.Last > 0 { // the file is rewritten as it grows
		began = time.Time{}
	}
	finishProfilers := f.profilers.follow(command.Path(), began)
	err = command.Wait(signals.forwardTo(program.Process))
	signals.release() // the report can be interrupted
	sayFatalSignal(program)
	if !f.temporary {
		sayWhere(command.Path(), options.Output)
	}
	finishProfilers()
	if err == nil && after != nil {
		err = after(command.Path())
	}
	return &exit{status: exitStatus(program.ProcessState), cause: err, interrupted: signals.wasInterrupted(program.ProcessState)}
}

// sayFatalSignal speaks on any rank, since launchers and shells see only weft's status. Outside
// a job it passes over the two signals that a shell does.
func sayFatalSignal(program *exec.Cmd) {
	fatal := fatalSignal(program.ProcessState)
	if fatal == 0 {
		return
	}
	text := program.Args[0] + " was killed by " + signalName(fatal)
	if place := job.Find(os.Getenv); place.Ranked {
		say(fmt.Sprintf("rank %d on %s: %s", place.Rank, place.Host, text))
	} else if fatal != syscall.SIGINT && fatal != syscall.SIGPIPE {
		say(text)
	}
}

// sayWhere names the trace, unless the user has.
func sayWhere(path, pattern string) {
	place := job.Find(os.Getenv)
	switch {
	case path == pattern:
	case !speaks():
		if named := place.FileName(pattern); pattern != "" && path != named {
			say(fmt.Sprintf("another recorder has %s, so the trace of rank %d is in %s", named, place.Rank, path))
		}
	case place.IsOneOfMany():
		say("the trace of rank 0 is in " + path + ", and each rank has its own; `weft report` takes them all, or their folder")
	default:
		say("the trace is in " + path)
	}
}

func startStatus(err error) int {
	if _, ok := errors.AsType[*recording.StartError](err); !ok {
		return statusCannotRecord
	}
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return statusCommandMissing
	}
	return statusCannotExecute
}

func exitStatus(state *os.ProcessState) int {
	if state == nil {
		return statusCannotRecord
	}
	if fatal := fatalSignal(state); fatal != 0 {
		return 128 + int(fatal)
	}
	return state.ExitCode()
}

func recordCommand() *cobra.Command {
	var flags recordFlags
	command := &cobra.Command{
		Use:   "record [flags] -- COMMAND [ARGUMENT...]",
		Short: "Record a program, and the processes that it starts",
		Long: `Record a program, and the processes that it starts, in a trace file.
Standard input, output and error, and signals, are passed on. weft's own messages go to standard error.
Without -o the trace is COMMAND.weft, or COMMAND-2.weft and so on if that exists.

Exit status: that of COMMAND, or 128+N if signal N ended it, even if the recording fails midway.
It is 127 if COMMAND was not found, 126 if it could not be executed, and 125 if recording could not start.

Environment:
  CC                  the compiler that builds the probes on first use (default: cc)
  WEFT_CFLAGS         more flags for that compiler
  WEFT_CACHE          the folder in which built probes are kept (default: ~/.cache/weft)
  WEFT_PROBES         a folder that "weft probes" filled, to use before any other
  WEFT_CLOCK=system   read CLOCK_MONOTONIC instead of the CPU's counter`,
		Example: "  weft record -- ./app input.txt\n  weft record -o job.weft -- sh job.sh\n  weft record --last 30s --max-size 1GiB -- ./server",
		Args:    needs("a command to record"),
		RunE:    func(_ *cobra.Command, args []string) error { return flags.record(args, nil) },
	}
	flags.addTo(command)
	return command
}

func runCommand() *cobra.Command {
	var flags recordFlags
	var report reportFlags
	var with withFlags
	command := &cobra.Command{
		Use:   "run [flags] -- COMMAND [ARGUMENT...]",
		Short: "Record a program, then print its report",
		Long: `Record a program, then print its report. The trace is kept.
This is "weft record" followed by "weft report", and takes the flags of both.
See "weft record --help" for the exit status and the environment.`,
		Example: "  weft run -- ./app input.txt\n  weft run --sample 999 -- ./short-program",
		Args:    needs("a command to run"),
		RunE: func(_ *cobra.Command, args []string) error {
			if info, err := os.Stat(flags.options.Output); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
				return fmt.Errorf("run reads the trace back, so %s must be a regular file", flags.options.Output)
			}
			if speaks() && job.Find(os.Getenv).Ranks > 1 && report.ranks == nil { // the others are not missing, but elsewhere
				report.ranks = rankList{{0, 0}}
			}
			if isReporter() {
				return report.serveAsReporter()
			}
			var err error
			if flags.profilers, err = with.start(report.json); err != nil {
				return &exit{status: statusCannotRecord, cause: err}
			}
			defer flags.profilers.kill() // if the program did not start
			if !speaks() {
				return flags.record(args, nil)
			}
			return flags.record(args, report.printApart)
		},
	}
	flags.addTo(command)
	report.addTo(command)
	with.addTo(command)
	return command
}

func probesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "probes DIR",
		Short: "Build the native libraries, and write weft.h, into a folder",
		Long: "Build the native libraries into a folder, with the compiler that CC names. Among them is\n" +
			"libxptifw.so, the XPTI dispatcher, and beside them goes weft.h, the header for C and C++.\n" +
			"Recording does not need this: it builds them into a cache on first use.",
		Args: cobra.MatchAll(needs("a folder"), cobra.MaximumNArgs(1)),
		RunE: func(_ *cobra.Command, args []string) error { return failed(recording.BuildProbes(args[0])) },
	}
}
