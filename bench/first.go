//go:build linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const (
	// A first recording may take this share of the CPU time that it takes with release 1.0.
	firstRecordingTarget = 0.25

	// A round takes half a minute.
	mostFirstRounds = 3
)

// firstRecording measures `weft record` of a short program with an empty cache, compilers included.
func (s *suite) firstRecording() error {
	weft, err := s.buildWeft()
	if err != nil {
		return err
	}
	release, err := s.buildFirstRelease()
	if err != nil {
		return err
	}
	byClang, err := s.compile("clang-19", "tasks", "-fopenmp", "native/tasks.c")
	if err != nil {
		return err
	}
	byGCC, err := s.compile("gcc", "gcc-tasks", "-fopenmp", "native/tasks.c")
	if err != nil {
		return err
	}
	for _, program := range []struct {
		name    string
		command []string
	}{
		{"a plain program", []string{"true"}},
		{"OpenMP on libomp", []string{byClang, "1", "1"}},
		{"OpenMP on libgomp", []string{byGCC, "1", "1"}},
		{"a script, which needs every probe", []string{"sh", "-c", ":"}},
	} {
		var cpu [2]series
		for range min(s.rounds, mostFirstRounds) {
			for i, recorder := range []string{weft, release} {
				ns, err := s.recordCold(recorder, program.command)
				if err != nil {
					return err
				}
				cpu[i] = append(cpu[i], sample{ns: ns})
			}
		}
		ours, theirs := medianRound(cpu[0], cpu[1])
		s.table = append(s.table, row{"First recording: " + program.name, "", "ms", ours.ns / 1e6, "release 1.0", theirs.ns / 1e6, firstRecordingTarget, ""})
	}
	return nil
}

// recordCold returns the CPU time of a recording with an empty cache.
func (s *suite) recordCold(weft string, command []string) (float64, error) {
	cache := filepath.Join(s.scratch, "empty-cache")
	defer os.RemoveAll(cache)
	cmd := exec.Command(weft, slices.Concat([]string{"record", "-o", os.DevNull, "--"}, command)...)
	cmd.Env = append(os.Environ(), "WEFT_CACHE="+cache, "WEFT_PROBES=")
	c, err := runPlain(cmd)
	return c.program, err
}

// buildProbes fills the cache, since that is paid for once. A shell needs every probe.
func buildProbes(weft string) error {
	_, err := runPlain(exec.Command(weft, "record", "-o", os.DevNull, "sh", "-c", ":"))
	return err
}
