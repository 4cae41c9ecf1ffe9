//go:build linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/weft/weft/adapter/sycl"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
)

// The program warms up with one more batch. In its samples, allocs holds bytes.
const submits, submitBatch = 20_000, 100

// sycl sets what recording adds to a submit beside what Intel's dispatcher adds with a
// subscriber that does nothing.
func (s *suite) sycl() error {
	lib := filepath.Join(s.peers, "sycl/lib")
	intels := filepath.Join(lib, "libxptifw.so")
	program, err := s.compile(filepath.Join(s.peers, "sycl/bin/icpx"), "submits", "-fsycl", "native/submits.cpp")
	if err != nil {
		return err
	}
	empty, err := s.compile("gcc", "empty_subscriber.so", "-shared", "-fPIC", "native/empty_subscriber.c", intels)
	if err != nil {
		return err
	}
	for _, data := range []string{"usm", "buffer"} {
		command := func(env ...string) *exec.Cmd {
			cmd := exec.Command(program, data, strconv.Itoa(submits))
			cmd.Env = append(append(os.Environ(), "LD_LIBRARY_PATH="+lib), env...)
			return cmd
		}
		got, err := s.takeTurns(1,
			func(int) (sample, error) { return reported(command()) },
			func(int) (sample, error) {
				return reported(command("XPTI_FRAMEWORK_DISPATCHER="+intels, "XPTI_SUBSCRIBERS="+empty))
			},
			func(int) (sample, error) {
				return s.reportedRecorded(command(), recording.Options{Exclude: []string{"sycl.device"}}, stream.NodeCreate, sycl.Kernel, submits+submitBatch)
			},
			func(int) (sample, error) {
				return s.reportedRecorded(command(), recording.Options{}, stream.TaskEnd, sycl.Kernel, submits+submitBatch)
			})
		if err != nil {
			return err
		}
		s.addSubmits("SYCL submit, "+data+": ", got[0], got[1], got[2], got[3])
	}
	return nil
}

func (s *suite) addSubmits(work string, bare, peer, untimed, timed series) {
	ns, bytes := func(s sample) float64 { return s.ns }, func(s sample) float64 { return s.allocs }
	// Medians are subtracted, and not rounds: what a round adds can be less than its noise.
	middle := func(all series, figure func(sample) float64) float64 {
		var figures []float64
		for _, one := range all {
			figures = append(figures, figure(one))
		}
		return median(figures)
	}
	added := func(name, unit string, figure func(sample) float64, ours series, target float64) row {
		base := middle(bare, figure)
		return row{work + name, "1", unit, middle(ours, figure) - base, "libxptifw", middle(peer, figure) - base, target, ""}
	}
	s.table = append(s.table,
		row{work: work + "untraced", threads: "1", unit: "ns", weft: middle(bare, ns)},
		added("time added", "ns", ns, untimed, 1), added("memory added", "B", bytes, untimed, 1),
		added("time added, with device timing", "ns", ns, timed, 0), added("memory added, with device timing", "B", bytes, timed, 0))
}
