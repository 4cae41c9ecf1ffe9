//go:build linux

package main

// Two runs of a program differ by several percent, so their difference cannot show half of one. What
// a profiler adds is therefore measured in two parts, neither of which subtracts one time of the program's
// from another: the CPU of its own processes, and the pauses that a spinning thread sees.

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/internal/capture"
	"github.com/weft/weft/internal/capture/sampler/perf"
)

const (
	samplingTarget                 = 0.005     // of the program's CPU
	perfCPUTarget, perfBytesTarget = 0.5, 0.01 // of perf's

	// A round takes up to half a minute. Only the share of the program's CPU is near its target, and needs many.
	mostSamplingRounds, fewSamplingRounds = 7, 3
)

// sampling has the programs that are run at each rate.
type sampling struct {
	*suite
	weft, timed, pauses string
}

// profiler is weft or perf, at some rate.
type profiler struct {
	command []string // that the program's is appended to
	output  string

	// read returns how many samples the output has, and the CPU that it took to give them stacks.
	read func() (samples, cpu float64, err error)
}

// profiled is what a profiler added to one run of LAMMPS. Times are nanoseconds.
type profiled struct{ program, own, pauses, bytes float64 }

func (p profiled) added() float64 { return p.own + p.pauses }

// beyond returns the part that grows with the run, given a run of no steps.
func (p profiled) beyond(start profiled) profiled {
	return profiled{program: p.program - start.program, own: p.own - start.own, pauses: p.pauses}
}

func (s *suite) sampling() (err error) {
	m := sampling{suite: s}
	if m.weft, err = s.buildWeft(); err != nil {
		return err
	}
	if m.timed, err = s.compile("gcc", "timed", "native/timed.c"); err != nil {
		return err
	}
	if m.pauses, err = s.compile("gcc", "pauses", "native/pauses.c"); err != nil {
		return err
	}
	if err := buildProbes(m.weft); err != nil {
		return err
	}
	if err := m.measure(capture.DefaultSampleHz, 1000, mostSamplingRounds); err != nil {
		return err
	}
	return m.measure(1000, 300, fewSamplingRounds)
}

func (m sampling) measure(hz, steps, mostRounds int) error {
	program := m.lammps(steps)
	var ours, steady, theirs []profiled
	for round := range min(m.rounds, mostRounds) {
		background, err := printedNumber(exec.Command(m.pauses))
		if err != nil {
			return err
		}
		weft, weftErr := m.run(m.weftAt(hz), hz, program, background)
		start, startErr := m.time(m.weftAt(hz), m.lammps(0))
		if err := cmp.Or(weftErr, startErr); err != nil {
			return err
		}
		ours = append(ours, weft)
		steady = append(steady, weft.beyond(start))
		if round < fewSamplingRounds {
			peer, err := m.run(m.perfAt(hz), hz, program, background)
			if err != nil {
				return err
			}
			theirs = append(theirs, peer)
		}
	}
	work := fmt.Sprintf("Sampling LAMMPS at %d Hz: ", hz)
	running := share(work+"CPU, with the recorder", steady, profiled.added)
	if hz == capture.DefaultSampleHz {
		running.target = samplingTarget
	}
	paired := ours[:len(theirs)]
	cpu, theirCPU := medianRound(figures(paired, profiled.added), figures(theirs, profiled.added))
	size := func(p profiled) float64 { return p.bytes }
	bytes, theirBytes := medianRound(figures(paired, size), figures(theirs, size))

	_, mostPrivate, err := watchMemory(m.weftAt(hz).of(program...))
	if err != nil {
		return err
	}
	m.table = append(m.table, running,
		share(work+"of that, pauses", steady, func(p profiled) float64 { return p.pauses }),
		share(work+"with weft's start and exit", ours, profiled.added),
		row{work + "CPU added", "1", "ms", cpu.ns / 1e6, "perf record and script", theirCPU.ns / 1e6, perfCPUTarget, ""},
		row{work + "on disk", "1", "kB", bytes.ns / 1e3, "perf record", theirBytes.ns / 1e3, perfBytesTarget, ""},
		row{work + "most private memory", "1", "MB", mostPrivate / megabyte, "the limit", privateTarget, 1, ""})
	return nil
}

// share sets a figure of weft's beside the program's own CPU.
func share(work string, runs []profiled, figure func(profiled) float64) row {
	all := figures(runs, figure)
	programs := figures(runs, func(p profiled) float64 { return p.program })
	ours, program := medianRound(all, programs)
	low, high := medianInterval(all, programs)
	work = fmt.Sprintf("%s (95%%: %.4f to %.4f)", work, low, high)
	return row{work, "1", "ms", ours.ns / 1e6, "the program's", program.ns / 1e6, 0, ""}
}

func figures(runs []profiled, figure func(profiled) float64) (all series) {
	for _, run := range runs {
		all = append(all, sample{ns: figure(run)})
	}
	return all
}

// run takes the share of the time that pauses have with no profiler. It fails unless the samples are nearly all there.
func (m sampling) run(p profiler, hz int, program []string, background float64) (got profiled, err error) {
	paused, err := printedNumber(p.of(m.pauses))
	if err != nil {
		return got, err
	}
	if got, err = m.time(p, program); err != nil {
		return got, err
	}
	samples, reading, err := p.read()
	if err != nil {
		return got, err
	}
	const leastShare = 0.9 // time in the kernel has none
	if due := got.program / float64(time.Second) * float64(hz); samples < leastShare*due {
		return got, fmt.Errorf("%s took %.0f of %.0f samples", p.command[0], samples, due)
	}
	got.own += reading
	got.pauses = max(paused-background, 0) * got.program
	return got, nil
}

// time leaves out the pauses, and the reading of the output.
func (m sampling) time(p profiler, program []string) (profiled, error) {
	cmd := p.of(append([]string{m.timed}, program...)...)
	cpu, err := printedNumber(cmd)
	if err != nil {
		return profiled{}, err
	}
	return profiled{program: cpu, own: cpuOf(cmd.ProcessState) - cpu, bytes: sizeOf(p.output)}, nil
}

// of removes the last output, which the profiler would otherwise spend time on.
func (p profiler) of(program ...string) *exec.Cmd {
	os.Remove(p.output)
	cmd := exec.Command(p.command[0], slices.Concat(p.command[1:], program)...)
	cmd.Env = append(os.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1")
	return cmd
}

func printedNumber(cmd *exec.Cmd) (float64, error) {
	var messages strings.Builder
	cmd.Stderr = &messages
	output, err := cmd.Output()
	if err != nil {
		return 0, fmt.Errorf("%s: %w\n%s", cmd, err, &messages)
	}
	return strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
}

// weftAt has nothing left to do once it has recorded.
func (m sampling) weftAt(hz int) profiler {
	output := filepath.Join(m.scratch, "sampled.weft")
	return profiler{
		command: []string{m.weft, "record", "--sample", strconv.Itoa(hz), "-o", output, "--"},
		output:  output,
		read: func() (samples, cpu float64, err error) {
			counted, err := countNotifications(output)
			if err == nil && !counted.isWhole() {
				err = fmt.Errorf("the trace is not whole: %+v", counted)
			}
			return float64(counted.wholeStacks), 0, err
		},
	}
}

// perfAt is spared what it does slowly, though weft does it: source lines and inlined functions.
func (m sampling) perfAt(hz int) profiler {
	output := filepath.Join(m.scratch, "perf.data")
	return profiler{
		command: []string{
			"perf", "record", "--no-buildid", "-o", output, "-e", "cpu-clock:u", "-c", strconv.Itoa(int(time.Second) / hz),
			"--user-callchains", "--call-graph", fmt.Sprint("dwarf,", perf.StackSize(hz)), "--",
		},
		output: output,
		read: func() (samples, cpu float64, err error) {
			script := exec.Command("perf", "script", "-i", output, "-F", "tid,time,ip,sym,dso", "--no-inline")
			script.Env = append(os.Environ(), "DEBUGINFOD_URLS=")
			stacks, err := script.Output()
			if err != nil {
				return 0, 0, fmt.Errorf("%s: %w", script, err)
			}
			return float64(strings.Count(string(stacks), "\n\n")), cpuOf(script.ProcessState), nil
		},
	}
}
