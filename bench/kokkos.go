//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
)

func (s *suite) compileKokkos(name string) (string, error) {
	return s.compile("g++", name, "-isystem/usr/include/trilinos", "native/"+name+".cpp", "-ltrilinos_kokkoscore", "-ldl", "-pthread")
}

// kokkos measures a kernel's begin and end, less what they cost with a tool that does nothing.
func (s *suite) kokkos() error {
	program, err := s.compileKokkos("kernels")
	if err != nil {
		return err
	}
	emptyTool, err := s.compile("gcc", "kokkos_empty.so", "-shared", "-fPIC", "native/kokkos_tool.c")
	if err != nil {
		return err
	}
	timedTool, err := s.compile("gcc", "kokkos_timed.so", "-shared", "-fPIC", "-DTIMED", "native/kokkos_tool.c")
	if err != nil {
		return err
	}
	const kernels = 2_000_000
	for _, shape := range []struct{ threads, length, shuffled int }{{1, 20, 0}, {2, 20, 0}, {1, 120, 0}, {1, 20, 1}} {
		command := func(env ...string) *exec.Cmd {
			cmd := exec.Command(program, strconv.Itoa(kernels/shape.threads), strconv.Itoa(shape.threads), strconv.Itoa(shape.length), strconv.Itoa(shape.shuffled))
			cmd.Env = append(os.Environ(), env...)
			return cmd
		}
		var ours, together, theirs series
		var bytes []float64
		for range s.rounds {
			var empty, weft, peer cost
			if empty, err = runPlain(command("KOKKOS_PROFILE_LIBRARY=" + emptyTool)); err != nil {
				return err
			}
			if weft, err = s.runWeft(command(), 2*kernels); err != nil {
				return err
			}
			if peer, err = runPlain(command("KOKKOS_PROFILE_LIBRARY=" + timedTool)); err != nil {
				return err
			}
			ours = append(ours, sample{ns: (weft.program - empty.program) / kernels})
			together = append(together, sample{ns: (weft.program + weft.recorder - empty.program) / kernels})
			theirs = append(theirs, sample{ns: (peer.program - empty.program) / kernels})
			bytes = append(bytes, weft.bytes/kernels)
		}
		const peer = "two clock_gettime"
		work, threads := fmt.Sprintf("Kokkos kernel, name of %d bytes: ", shape.length), strconv.Itoa(shape.threads)
		target := 1.0
		if shape.shuffled == 1 { // the worst case: the probe's guess at the next name nearly always fails
			threads, target = "1, shuffled", 0
		}
		alone, besideAlone := medianRound(ours, theirs)
		both, besideBoth := medianRound(together, theirs)
		s.table = append(s.table,
			row{work + "CPU of the program", threads, "ns", alone.ns, peer, besideAlone.ns, target, ""},
			row{work + "with the recorder", threads, "ns", both.ns, peer, besideBoth.ns, 0, ""},
			row{work: work + "on disk", threads: threads, unit: "B", weft: median(bytes)})
	}
	return nil
}
