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
	return nil
}

// header sets a recorded scope beside its floor, which the same program measures in turns with it.
func (s *suite) header() error {
	program, err := s.compile("gcc", "header", "-I", "../include", "native/header.c")
	if err != nil {
		return err
	}
	const scopes, mostTimesTheFloor = 2_000_000, 1.4
	var unrecorded []float64
	var recorded, floor series
	for range s.rounds {
		alone, err := reported(exec.Command(program, strconv.Itoa(scopes)))
		if err != nil {
			return err
		}
		output, err := s.recordedOutput(exec.Command(program, strconv.Itoa(scopes)), recording.Options{}, stream.RegionEnd, stream.KindAlgorithm, scopes)
		if err != nil {
			return err
		}
		var scope, reads sample
		if _, err := fmt.Sscan(output, &scope.ns, &scope.allocs, &reads.ns); err != nil {
			return err
		}
		unrecorded, recorded, floor = append(unrecorded, alone.ns), append(recorded, scope), append(floor, reads)
	}
	s.table = append(s.table, row{work: "weft.h scope, not recorded", threads: "1", unit: "ns", weft: median(unrecorded)})
	s.table.add("weft.h scope, recorded", 1, recorded, "two reads of the counter", floor, mostTimesTheFloor)
	return nil
}

// reportedRecorded is recordedOutput for a program that prints its own sample.
func (s *suite) reportedRecorded(cmd *exec.Cmd, options recording.Options, t stream.Type, kind stream.Kind, want int) (got sample, err error) {
	output, err := s.recordedOutput(cmd, options, t, kind, want)
	if err == nil {
		_, err = fmt.Sscan(output, &got.ns, &got.allocs)
	}
	return got, err
}

// recordedOutput records a program, and returns what it prints. It fails unless the
// trace is whole, and has so many real notifications of a type and a kind.
func (s *suite) recordedOutput(cmd *exec.Cmd, options recording.Options, t stream.Type, kind stream.Kind, want int) (string, error) {
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr, options.Output = &output, os.Stderr, filepath.Join(s.scratch, "trace.weft")
	defer os.Remove(options.Output)
	command, err := startRecording(cmd, options)
	if err != nil {
		return "", err
	}
	if err := command.Wait(context.Background()); err != nil {
		return "", err
	}
	f, count := xpti.New(), 0
	f.Subscribe(subscriber.Func(func(n stream.Notification) {
		if !n.Truncated() {
			count++
		}
	}), subscriber.Options{Types: []stream.Type{t}, Kinds: []stream.Kind{kind}})
	summary, err := recording.Replay(f, options.Output)
	if err != nil {
		return "", err
	}
	if !cmd.ProcessState.Success() || !summary.Complete || summary.Lost > 0 || count != want {
		return "", fmt.Errorf("wanted %d of %v, but the program gave %v and the trace %d: %+v", want, t, cmd.ProcessState, count, summary)
	}
	return output.String(), nil
}
