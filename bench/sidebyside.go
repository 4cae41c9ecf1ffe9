//go:build linux

package main

// On a shared machine, two runs of a program that follow each other differ by several percent, because a core's
// speed changes from second to second. So these two run at the same time, each confined to one core with all
// that it starts, and swap cores many times a second. Both then see the same slow spells on the same cores.
// Neither is ever paused, so weft's timers fire as often as in any other run.

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// startTime is for how long the commands are left alone, so that they have started their children.
	startTime = 300 * time.Millisecond
	turnTime  = 50 * time.Millisecond
)

// runSideBySide returns the CPU time of each command and its descendants.
func runSideBySide(commands [2][]string) (cpu [2]float64, err error) {
	cores, err := twoCores()
	if err != nil {
		return cpu, err
	}
	var running []*exec.Cmd
	ended := make(chan error, len(commands))
	for _, command := range commands {
		cmd, messages := exec.Command(command[0], command[1:]...), new(strings.Builder)
		cmd.Env = append(os.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1")
		cmd.Stderr = messages
		if err := cmd.Start(); err != nil {
			return cpu, err
		}
		defer func() { _ = cmd.Process.Kill() }() // it has ended, unless the other could not start
		running = append(running, cmd)
		go func() {
			if err := cmd.Wait(); err != nil {
				ended <- fmt.Errorf("%s: %w\n%s", cmd, err, messages)
			} else {
				ended <- nil
			}
		}()
	}
	time.Sleep(startTime)
	families := [2][]int{family(running[0].Process.Pid), family(running[1].Process.Pid)}
	for turn := 0; len(ended) == 0; turn++ {
		confine(families[0], cores[turn%2])
		confine(families[1], cores[1-turn%2])
		for start := time.Now(); len(ended) == 0 && time.Since(start) < turnTime; {
			time.Sleep(turnTime / 5)
		}
	}
	// The two may be threads of one core, and the slower must not gain by being left alone on it.
	for len(ended) < len(commands) {
		continue
	}
	if err := cmp.Or(<-ended, <-ended); err != nil {
		return cpu, err
	}
	return [2]float64{cpuOf(running[0].ProcessState), cpuOf(running[1].ProcessState)}, nil
}

func twoCores() (cores []int, err error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return nil, err
	}
	if allowed.Count() < 2 {
		return nil, errors.New("two cores are needed to run programs side by side")
	}
	for core := 0; len(cores) < 2; core++ {
		if allowed.IsSet(core) {
			cores = append(cores, core)
		}
	}
	return cores, nil
}

// confine moves every thread of some processes to a core.
func confine(pids []int, core int) {
	var only unix.CPUSet
	only.Set(core)
	for _, pid := range pids {
		threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid)) // it may have ended
		for _, thread := range threads {
			if tid, err := strconv.Atoi(thread.Name()); err == nil {
				_ = unix.SchedSetaffinity(tid, &only) // and so may this
			}
		}
	}
}

// studentT has, by degrees of freedom, how many standard errors hold the true mean with 95% confidence.
var studentT = [...]float64{1: 12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306}

// meanInterval returns the mean of two to len(studentT) values, and half the width of its 95% interval.
func meanInterval(values []float64) (mean, margin float64) {
	n := float64(len(values))
	for _, value := range values {
		mean += value / n
	}
	var squares float64
	for _, value := range values {
		squares += (value - mean) * (value - mean)
	}
	return mean, studentT[len(values)-1] * math.Sqrt(squares/(n-1)/n)
}
