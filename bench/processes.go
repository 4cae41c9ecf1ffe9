//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// process is one of those that make up a running `weft record`.
type process struct {
	pid  int
	name string
}

const recorderName = "weft-recorder"

// ownProcesses returns front and those of its children that run the same file. The
// traced program is not one of them.
func ownProcesses(front int) (found []process) {
	file, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", front))
	if err != nil {
		return nil
	}
	for _, pid := range family(front) {
		folder := fmt.Sprint("/proc/", pid)
		if theirs, _ := os.Readlink(folder + "/exe"); theirs == file {
			name, _ := os.ReadFile(folder + "/comm") // if it has just ended, reading its memory says so
			found = append(found, process{pid, strings.TrimSpace(string(name))})
		}
	}
	return found
}

// family returns a process and its children.
func family(head int) []int {
	pids := []int{head}
	folders, _ := filepath.Glob("/proc/[0-9]*") // the pattern is valid
	for _, folder := range folders {
		pid, _ := strconv.Atoi(filepath.Base(folder))
		if parent, _ := procNumber(pid, "status", "PPid"); int(parent) == head { // one that has ended has none
			pids = append(pids, pid)
		}
	}
	return pids
}

func hasRecorder(processes []process) bool {
	return slices.ContainsFunc(processes, func(p process) bool { return p.name == recorderName })
}

// procNumber returns the number after "key:" in a file of /proc/PID.
func procNumber(pid int, file, key string) (n float64, err error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(text), "\n"+key+":")
	if _, err := fmt.Sscan(rest, &n); err != nil {
		return 0, fmt.Errorf("process %d has no %s: %w", pid, key, err)
	}
	return n, nil
}

// gauge is a kind of memory, as the sum of some fields in a file of /proc/PID.
type gauge struct {
	file string
	keys []string
}

var (
	resident     = gauge{"status", []string{"VmRSS"}}
	peakResident = gauge{"status", []string{"VmHWM"}}
	private      = gauge{"smaps_rollup", []string{"Private_Clean", "Private_Dirty"}}
)

// bytes adds up what the processes have.
func (g gauge) bytes(processes ...process) (total float64, err error) {
	for _, p := range processes {
		for _, key := range g.keys {
			kib, err := procNumber(p.pid, g.file, key)
			if err != nil {
				return 0, err
			}
			total += kib * 1024
		}
	}
	return total, nil
}
