//go:build linux

package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// libgomp measures one source on both runtimes, the worst case of small chunks, and the report's estimate.
func (s *suite) libgomp() error {
	built := make(map[string]string)
	for _, compiler := range []string{"gcc", "clang-19"} {
		for _, source := range []string{"regions", "chunks", "tasks"} {
			program, err := s.compile(compiler, source+"-"+compiler, "-fopenmp", "-DBATCHES", "native/"+source+".c")
			if err != nil {
				return err
			}
			built[source+" "+compiler] = program
		}
	}
	emptyTool, err := s.compile("clang-19", "empty.so", "-shared", "-fPIC", "native/empty_tool.c")
	if err != nil {
		return err
	}
	onLibgomp := openMP{suite: s, program: built["regions gcc"]}
	onLibomp := openMP{suite: s, program: built["regions clang-19"], emptyTool: emptyTool}
	for _, shape := range shapes {
		if err := s.compareRuntimes(onLibgomp, onLibomp, shape); err != nil {
			return err
		}
	}
	return cmp.Or(s.smallChunks(built["chunks gcc"]), s.estimates(built))
}

// compareRuntimes sets what tracing adds on each beside the other. On libomp that holds the runtime's
// own dispatch, whose work the interposer does on libgomp. A second row leaves that out of libomp's.
func (s *suite) compareRuntimes(onLibgomp, onLibomp openMP, of shape) error {
	above := func(o openMP, env ...string) measurement {
		return func(int) (sample, error) { return s.perNotification(of, o.command(of), o.command(of, env...)) }
	}
	all, err := s.takeTurns(0, above(onLibgomp), above(onLibomp), above(onLibomp, "OMP_TOOL_LIBRARIES="+onLibomp.emptyTool))
	if err != nil {
		return err
	}
	for i, peer := range []string{"weft on libomp", "the same, less any tool's cost"} {
		ours, theirs := medianRound(all[0], all[1+i])
		r := row{"An event on libgomp: CPU of the program", of.name, "ns", ours.ns, peer, theirs.ns, 0, ""}
		if of.judged && i == 0 {
			r.target = 1
		}
		s.table = append(s.table, r)
	}
	return nil
}

// perNotification compares fastest batches. libgomp makes a system call at every barrier, and over
// a whole run the time of those varies by more than tracing takes.
func (s *suite) perNotification(of shape, traced, baseline *exec.Cmd) (sample, error) {
	without, err := baseline.Output()
	if err != nil {
		return sample{}, err
	}
	var with strings.Builder
	traced.Stdout = &with
	c, err := s.runWeft(traced, uint64(of.regions))
	before, beforeErr := strconv.ParseFloat(strings.TrimSpace(string(without)), 64)
	after, afterErr := strconv.ParseFloat(strings.TrimSpace(with.String()), 64)
	perThreadAndRegion := c.notifications / float64(of.regions*of.starters*of.team)
	return sample{ns: (after - before) / perThreadAndRegion}, cmp.Or(err, beforeErr, afterErr)
}

func onThreads(threads int, command ...string) *exec.Cmd {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = append(os.Environ(), "OMP_NUM_THREADS="+strconv.Itoa(threads), "OMP_WAIT_POLICY=passive")
	return cmd
}

func (s *suite) smallChunks(program string) error {
	all, err := s.takeTurns(1,
		func(threads int) (sample, error) {
			c, err := s.runWeft(onThreads(threads, program), 3_000_000)
			return sample{ns: c.program}, err
		},
		func(threads int) (sample, error) {
			c, err := runPlain(onThreads(threads, program))
			return sample{ns: c.program}, err
		})
	if err != nil {
		return err
	}
	traced, plain := medianRound(all[0], all[1])
	s.table = append(s.table, row{"Chunks of one addition on libgomp: CPU of the program", "1", "ms", traced.ns / 1e6, "untraced", plain.ns / 1e6, 3, ""})
	return nil
}

// estimates sets the CPU time that tracing added beside what the report says that it took.
func (s *suite) estimates(built map[string]string) error {
	const mostTimesTheEstimate = 2
	sharesOutChunks := map[string]int{"gcc": 1, "clang-19": 2} // libomp gives a team of one the whole loop
	for _, compiler := range []string{"gcc", "clang-19"} {
		for _, work := range []struct {
			name    string
			threads int
			command []string
		}{
			{"small chunks", sharesOutChunks[compiler], []string{built["chunks "+compiler]}},
			{"small tasks", 1, []string{built["tasks "+compiler], "18", "10"}},
			{"mixed regions", 1, []string{built["regions "+compiler], "200000", "1", "1", "1"}},
		} {
			estimate, err := s.estimate(onThreads(work.threads, work.command...))
			if err != nil {
				return err
			}
			var added []float64
			for range s.rounds {
				plain, plainErr := runPlain(onThreads(work.threads, work.command...))
				traced, err := s.runWeft(onThreads(work.threads, work.command...), 1)
				if err = cmp.Or(plainErr, err); err != nil {
					return err
				}
				added = append(added, traced.program-plain.program)
			}
			r := row{"CPU added: " + work.name + ", " + compiler, strconv.Itoa(work.threads), "ms", median(added) / 1e6, "the estimate", estimate / 1e6, 0, ""}
			if work.threads == 1 { // threads that contend can even speed up
				r.target = mostTimesTheEstimate
			}
			s.table = append(s.table, r)
		}
	}
	return nil
}

func (s *suite) estimate(cmd *exec.Cmd) (nanoseconds float64, err error) {
	const name = "estimated.weft"
	defer os.Remove(filepath.Join(s.scratch, name))
	trace, err := s.keep(name, cmd)
	if err != nil {
		return 0, err
	}
	f, r := xpti.New(), report.New()
	f.Subscribe(r, subscriber.Options{})
	summary, err := recording.Replay(f, trace)
	return float64(r.Result(summary).Overhead), err
}
