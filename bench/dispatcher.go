//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// probes returns a folder with what `weft probes` makes.
func (s *suite) probes() (string, error) {
	folder := filepath.Join(s.scratch, "probes")
	if _, err := os.Stat(folder); err == nil {
		return folder, nil
	}
	return folder, recording.BuildProbes(folder)
}

// dispatcher runs the same programs on weft's libxptifw.so and on Intel's.
func (s *suite) dispatcher() error {
	probes, err := s.probes()
	if err != nil {
		return err
	}
	program, err := s.compile("gcc", "xpti", "native/xpti.c", "-pthread", "-ldl")
	if err != nil {
		return err
	}
	for _, c := range []struct {
		work, operation string
		calls           int
	}{
		{"XPTI check", "check", 2_000_000},
		{"XPTI notify", "notify", 1_000_000},
		{"XPTI known string", "intern", 500_000},
		{"XPTI create+delete", "tracepoint", 150_000},
		{"XPTI add metadata", "metadata", 500_000},
	} {
		in := func(folder string) measurement {
			return func(threads int) (sample, error) {
				return reported(exec.Command(program,
					filepath.Join(folder, "libxptifw.so"), c.operation, strconv.Itoa(threads), strconv.Itoa(c.calls)))
			}
		}
		for _, threads := range threadCounts() {
			got, err := s.takeTurns(threads, in(probes), in(filepath.Join(s.peers, "xpti/lib")))
			if err != nil {
				return err
			}
			s.table.add(c.work, threads, got[0], "libxptifw", got[1], 0.5)
		}
	}
	return s.header(probes)
}

func (s *suite) header(probes string) error {
	program, err := s.compile("gcc", "header", "-I", probes, "native/header.c")
	if err != nil {
		return err
	}
	const scopes = 500_000
	got, err := s.takeTurns(1,
		func(int) (sample, error) { return reported(exec.Command(program, "50000000")) },
		func(int) (sample, error) {
			return s.reportedRecorded(exec.Command(program, strconv.Itoa(scopes)), recording.Options{}, stream.RegionEnd, stream.KindAlgorithm, scopes)
		})
	if err != nil {
		return err
	}
	for i, work := range []string{"weft.h scope, unheard", "weft.h scope, recorded"} {
		var ns []float64
		for _, one := range got[i] {
			ns = append(ns, one.ns)
		}
		s.table = append(s.table, row{work: work, threads: "1", unit: "ns", weft: median(ns)})
	}
	return nil
}

// reportedRecorded records a program that prints its own sample. It fails unless the
// trace is whole, and has so many real notifications of a type and a kind.
func (s *suite) reportedRecorded(cmd *exec.Cmd, options recording.Options, t stream.Type, kind stream.Kind, want int) (got sample, err error) {
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr, options.Output = &output, os.Stderr, filepath.Join(s.scratch, "trace.weft")
	defer os.Remove(options.Output)
	command, err := startRecording(cmd, options)
	if err != nil {
		return got, err
	}
	if err := command.Wait(context.Background()); err != nil {
		return got, err
	}
	f, count := xpti.New(), 0
	f.Subscribe(subscriber.Func(func(n stream.Notification) {
		if !n.Truncated() {
			count++
		}
	}), subscriber.Options{Types: []stream.Type{t}, Kinds: []stream.Kind{kind}})
	summary, err := recording.Replay(f, options.Output)
	if err != nil {
		return got, err
	}
	if !cmd.ProcessState.Success() || !summary.Complete || summary.Lost > 0 || count != want {
		return got, fmt.Errorf("wanted %d of %v, but the program gave %v and the trace %d: %+v", want, t, cmd.ProcessState, count, summary)
	}
	_, err = fmt.Fscan(&output, &got.ns, &got.allocs)
	return got, err
}
