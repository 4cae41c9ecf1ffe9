package main

// --with runs users' profilers beside the report.

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/profilers"
)

type withFlags struct{ names []string }

func (f *withFlags) addTo(command *cobra.Command) {
	command.Flags().StringArrayVar(&f.names, "with", nil, "also run this `PROGRAM`, or folder with a Go program, as a profiler over the trace; may be repeated")
}

// start returns profilers that wait for a trace. Where weft prints JSON, they print to standard error.
func (f *withFlags) start(besideJSON bool) (started running, err error) {
	if len(f.names) == 0 {
		return nil, nil
	}
	scratch, err := os.MkdirTemp("", "weft-profilers-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch) // a program that has started does not need its file
	out := os.Stdout
	if besideJSON {
		out = os.Stderr
	}
	for _, name := range f.names {
		process, err := startProfiler(name, scratch, out)
		if err != nil {
			started.kill()
			return nil, fmt.Errorf("--with: %w", err)
		}
		started = append(started, process)
	}
	return started, nil
}

func startProfiler(name, scratch string, out *os.File) (*profilers.Process, error) {
	program, err := profilers.Find(name, scratch)
	if failure, isOfBuild := errors.AsType[*profilers.BuildError](err); isOfBuild {
		for line := range strings.Lines(failure.Output) {
			say(strings.TrimSpace(line))
		}
	}
	if err != nil {
		return nil, err
	}
	return program.Start(out)
}

type running []*profilers.Process

func (all running) kill() {
	for _, p := range all {
		p.Kill()
	}
}

// checkRereadable keeps a profiler from waiting on a pipe that the report has drained.
func (f *withFlags) checkRereadable(paths []string) error {
	for _, path := range paths {
		if info, err := os.Stat(path); len(f.names) > 0 && err == nil && !info.Mode().IsRegular() && !info.IsDir() {
			return fmt.Errorf("--with reads the trace again, so %s must be a file or a folder", path)
		}
	}
	return nil
}

// read has one profiler after another read files, so that their output does not mix.
func (all running) read(paths []string, ranks rankList) error {
	var failures int
	for _, p := range all {
		p.Read(profilers.Request{Paths: paths, Ranks: ranks})
		if err := p.Wait(); err != nil {
			say(err.Error())
			failures++
		}
	}
	if failures > 0 {
		return &exit{status: statusFailed}
	}
	return nil
}

// follow has all of them read a trace that is being recorded, or only the finished one if began is zero.
// Call finish once the trace is whole. Their failures change no exit status.
func (all running) follow(path string, began time.Time) (finish func()) {
	var finishers []func()
	for _, p := range all {
		isWhole := make(chan struct{})
		trace, err := profilers.NewTail(path, began, isWhole)
		if err != nil {
			p.Kill()
			say("a profiler cannot read the trace: " + err.Error())
			continue
		}
		p.Follow(trace)
		finishers = append(finishers, func() {
			close(isWhole)
			if err := p.Wait(); err != nil {
				say(err.Error() + "; the trace is not affected")
			}
		})
	}
	return func() {
		for _, finishOne := range finishers {
			finishOne()
		}
	}
}
