//go:build linux

package main

import (
	"cmp"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"
)

const (
	lammpsTarget, tasksTarget = 1.01, 1.08

	// A pair of runs of LAMMPS takes about ten seconds.
	lammpsPairs, controlPairs = 9, 5
)

// slowdown measures whole programs from outside. The recorder never has a core to itself.
func (s *suite) slowdown() error {
	weft, err := s.buildWeft()
	if err != nil {
		return err
	}
	tasks, err := s.compile("clang-19", "tasks", "-fopenmp", "native/tasks.c")
	if err != nil {
		return err
	}
	if err := buildProbes(weft); err != nil {
		return err
	}
	cores := strconv.Itoa(runtime.NumCPU())
	for _, program := range []struct {
		name    string
		command []string
		rounds  int
		target  float64
	}{
		{"LAMMPS, no step", s.threadedLAMMPS(0, cores), s.rounds, 0},
		{"131,070 tasks", []string{tasks, "16", "20000"}, (s.rounds + 2) / 3, 0},
		{"1,048,574 tasks", []string{tasks, "19", "2000"}, s.rounds, tasksTarget},
	} {
		traced, plain, err := wallTimes(s.recordCommand(weft, program.command), program.command, program.rounds)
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
	return s.lammpsSlowdown(weft)
}

// lammpsSlowdown meets its target only if the whole interval does. The control shows that the method could tell.
func (s *suite) lammpsSlowdown(weft string) error {
	const work = "LAMMPS, 500 steps: "
	program := s.threadedLAMMPS(500, "1")
	traced, err := s.compareCPU(s.recordCommand(weft, program), program, lammpsPairs)
	if err != nil {
		return err
	}
	if counted, err := countNotifications(s.wholeTrace()); err != nil || !counted.isWhole() || counted.events == 0 {
		return cmp.Or(err, fmt.Errorf("the trace of LAMMPS is not whole: %+v", counted))
	}
	control, err := s.compareCPU(program, program, controlPairs)
	if err != nil {
		return err
	}
	s.table = append(s.table,
		traced.row(work+"CPU, with all of weft "+traced.interval(), traced.ratio, 0),
		traced.row(work+"the top of that interval", traced.ratio+traced.margin, lammpsTarget),
		control.row(work+"CPU, untraced again "+control.interval(), control.ratio, 0),
		control.row(work+"the most by which that may be off", 1+math.Abs(control.ratio-1)+control.margin, lammpsTarget))
	return nil
}

// cpuRatio is the mean CPU time of one command over that of another.
type cpuRatio struct {
	ratio, margin float64 // the 95% interval is their difference and their sum
	otherMS       float64
}

func (c cpuRatio) interval() string {
	return fmt.Sprintf("(95%%: %.4f to %.4f)", c.ratio-c.margin, c.ratio+c.margin)
}

func (c cpuRatio) row(work string, ratio, target float64) row {
	return row{work, "1", "ms", ratio * c.otherMS, "untraced", c.otherMS, target, ""}
}

// compareCPU has the two take turns at starting first.
func (s *suite) compareCPU(command, other []string, mostPairs int) (c cpuRatio, err error) {
	ratios := make([]float64, max(2, min(s.rounds, mostPairs)))
	for i := range ratios {
		ours, theirs := i%2, 1-i%2
		var commands [2][]string
		commands[ours] = command
		commands[theirs] = other
		cpu, err := runSideBySide(commands)
		if err != nil {
			return c, err
		}
		ratios[i] = cpu[ours] / cpu[theirs]
		c.otherMS += cpu[theirs] / 1e6 / float64(len(ratios))
	}
	c.ratio, c.margin = meanInterval(ratios)
	return c, nil
}

func (s *suite) wholeTrace() string { return filepath.Join(s.scratch, "whole.weft") }

func (s *suite) recordCommand(weft string, command []string) []string {
	return slices.Concat([]string{weft, "record", "-o", s.wholeTrace(), "--"}, command)
}

// threadedLAMMPS uses its OpenMP package.
func (s *suite) threadedLAMMPS(steps int, threads string) []string {
	return append(s.lammps(steps), "-sf", "omp", "-pk", "omp", threads)
}

// lammps returns a command that simulates a liquid.
func (s *suite) lammps(steps int) []string {
	return []string{
		filepath.Join(s.peers, "lammps/bin/lmp"), "-in", "native/liquid.lmp",
		"-log", "none", "-screen", "none", "-var", "steps", strconv.Itoa(steps),
	}
}

// wallTimes has the two take turns at going first.
func wallTimes(tracedCommand, plainCommand []string, rounds int) (traced, plain series, err error) {
	commands := [2][]string{tracedCommand, plainCommand}
	var times [2]series
	for turn := range 2 * (rounds + 1) {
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
