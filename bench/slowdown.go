//go:build linux

package main

import (
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"
)

// slowdown measures whole programs from outside, with a thread on every core.
func (s *suite) slowdown() error {
	weft, err := s.buildWeft()
	if err != nil {
		return err
	}
	tasks, err := s.compile("clang-19", "tasks", "-fopenmp", "native/tasks.c")
	if err != nil {
		return err
	}
	cores := strconv.Itoa(runtime.NumCPU())
	lammps := func(steps int) []string { return append(s.lammps(steps), "-sf", "omp", "-pk", "omp", cores) }
	for _, program := range []struct {
		name    string
		command []string
		target  float64
	}{
		{"LAMMPS, 500 steps", lammps(500), 1.01},
		{"LAMMPS, no step", lammps(0), 0},
		{"131,070 tasks", []string{tasks, "16", "20000"}, 0},
		{"1,048,574 tasks", []string{tasks, "19", "2000"}, 0},
	} {
		traced, plain, err := s.wallTimes(weft, program.command)
		if err != nil {
			return err
		}
		c, err := s.runWeft(exec.Command(program.command[0], program.command[1:]...), 1)
		if err != nil {
			return err
		}
		ours, theirs := medianRound(traced, plain)
		low, high := medianInterval(traced, plain)
		s.table = append(s.table,
			row{fmt.Sprintf("%s: wall time (95%%: %.3f to %.3f)", program.name, low, high), cores, "ms", ours.ns / 1e6, "untraced", theirs.ns / 1e6, program.target, ""},
			row{program.name + ": the recorder's CPU", cores, "ms", c.recorder / 1e6, "the program's", c.program / 1e6, 0, ""})
	}
	return nil
}

// lammps returns a command that simulates a liquid.
func (s *suite) lammps(steps int) []string {
	return []string{
		filepath.Join(s.peers, "lammps/bin/lmp"), "-in", "native/liquid.lmp",
		"-log", "none", "-screen", "none", "-var", "steps", strconv.Itoa(steps),
	}
}

// wallTimes has the two take turns at going first.
func (s *suite) wallTimes(weft string, command []string) (traced, plain series, err error) {
	commands := [2][]string{slices.Concat([]string{weft, "record", "-o", filepath.Join(s.scratch, "whole.weft"), "--"}, command), command}
	var times [2]series
	for turn := range 2 * (s.rounds + 1) {
		which := (turn + 1) / 2 % 2
		start := time.Now()
		if _, err := runPlain(exec.Command(commands[which][0], commands[which][1:]...)); err != nil {
			return nil, nil, err
		}
		times[which] = append(times[which], sample{ns: float64(time.Since(start))})
	}
	return times[0][1:], times[1][1:], nil // the first round fills the caches
}

// medianInterval returns the ratios between which the true median lies, with about 95% confidence.
func medianInterval(ours, theirs series) (low, high float64) {
	ratios := make([]float64, len(ours))
	for i := range ratios {
		ratios[i] = ours[i].ns / theirs[i].ns
	}
	slices.Sort(ratios)
	n := float64(len(ratios))
	outside := max(0, int(math.Round(n/2-0.98*math.Sqrt(n)))-1)
	return ratios[outside], ratios[len(ratios)-1-outside]
}
