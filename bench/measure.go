//go:build linux

package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"syscall"
)

// sample is the cost of one operation.
type sample struct{ ns, allocs float64 }

// measurement takes one sample on so many threads.
type measurement func(threads int) (sample, error)

func ownCPU() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // cannot fail for oneself
	return float64(usage.Utime.Nano() + usage.Stime.Nano())
}

// timeLoop has each goroutine run loop(n), then calls finish, and divides the
// CPU time and allocations of the whole process by the operations.
func timeLoop(threads, n int, loop func(n int), finish func()) sample {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	start := ownCPU()
	var group sync.WaitGroup
	for range threads {
		group.Go(func() { loop(n) })
	}
	group.Wait()
	finish()
	ns := ownCPU() - start
	runtime.ReadMemStats(&after)
	return sample{ns / float64(n*threads), float64(after.Mallocs-before.Mallocs) / float64(n*threads)}
}

func inProcess(n int, loop func(n int)) measurement {
	return func(threads int) (sample, error) { return timeLoop(threads, n, loop, func() {}), nil }
}

// reported runs a program that prints its own sample.
func reported(cmd *exec.Cmd) (s sample, err error) {
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return s, fmt.Errorf("%s: %w", cmd, err)
	}
	_, err = fmt.Sscan(string(output), &s.ns, &s.allocs)
	return s, err
}

// threadCounts returns one, two and all.
func threadCounts() []int { return slices.Compact([]int{1, 2, max(2, runtime.NumCPU())}) }

// series is the samples of one measurement, by round.
type series []sample

// takeTurns runs the measurements one after another, round after round.
func (s *suite) takeTurns(threads int, measurements ...measurement) ([]series, error) {
	all := make([]series, len(measurements))
	for range s.rounds {
		for i, measure := range measurements {
			got, err := measure(threads)
			if err != nil {
				return nil, err
			}
			all[i] = append(all[i], got)
		}
	}
	return all, nil
}

// medianRound returns the round in which ours/theirs is the median. A shared
// machine has fast and slow spells, so only figures of one round are comparable.
func medianRound(ours, theirs series) (our, their sample) {
	rounds := make([]int, len(ours))
	for i := range rounds {
		rounds[i] = i
	}
	slices.SortFunc(rounds, func(a, b int) int { return cmp.Compare(ours[a].ns/theirs[a].ns, ours[b].ns/theirs[b].ns) })
	middle := rounds[len(rounds)/2]
	return ours[middle], theirs[middle]
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
