//go:build linux

package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/weft/weft/recording"
)

// cost is what one run of the workload took.
type cost struct {
	program, recorder    float64 // nanoseconds of CPU, user and system
	bytes, notifications float64
}

// shape is a way to run native/regions.c.
type shape struct {
	name                    string
	regions, starters, team int
	mixed                   int
	judged                  bool
}

// In a team, threads spin while they wait for each other, so its CPU time also
// measures the scheduler. It is shown, and not held to a target.
var shapes = []shape{
	{"1", 400_000, 1, 1, 0, true},
	{"1, mixed", 200_000, 1, 1, 1, true},
	{"2 apart", 200_000, 2, 1, 0, true},
	{"team of 2", 150_000, 1, 2, 0, false},
}

func (s *suite) compile(compiler, output string, args ...string) (string, error) {
	output = filepath.Join(s.scratch, output)
	text, err := exec.Command(compiler, append(args, "-O2", "-g", "-Wall", "-Wextra", "-Werror", "-o", output)...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", compiler, err, text)
	}
	return output, nil
}

type openMP struct {
	*suite
	program, emptyTool, countingTool string
}

func (s *suite) openMP() (err error) {
	o := openMP{suite: s}
	if o.program, err = s.compile("clang-19", "regions", "-fopenmp", "native/regions.c"); err != nil {
		return err
	}
	if o.emptyTool, err = s.compile("clang-19", "empty.so", "-shared", "-fPIC", "native/empty_tool.c"); err != nil {
		return err
	}
	if o.countingTool, err = s.compile("clang-19", "count.so", "-shared", "-fPIC", "-DCOUNT", "native/empty_tool.c"); err != nil {
		return err
	}
	for _, shape := range shapes {
		if err := o.measure(shape); err != nil {
			return err
		}
	}
	return nil
}

func (o openMP) command(s shape, env ...string) *exec.Cmd {
	cmd := exec.Command(o.program, strconv.Itoa(s.regions), strconv.Itoa(s.starters), strconv.Itoa(s.team), strconv.Itoa(s.mixed))
	cmd.Env, cmd.Dir = append(os.Environ(), env...), o.scratch
	return cmd
}

func (o openMP) measure(s shape) error {
	counted, err := o.command(s, "OMP_TOOL_LIBRARIES="+o.countingTool).Output()
	if err != nil {
		return err
	}
	callbacks, err := strconv.ParseFloat(strings.TrimSpace(string(counted)), 64)
	if err != nil {
		return err
	}
	var dispatch, bytes, theirBytes []float64
	var program, together, theirCPU series
	for range o.rounds {
		var bare, empty, weft, peer cost
		if bare, err = runPlain(o.command(s)); err != nil {
			return err
		}
		if empty, err = runPlain(o.command(s, "OMP_TOOL_LIBRARIES="+o.emptyTool)); err != nil {
			return err
		}
		if weft, err = o.runWeft(o.command(s), uint64(callbacks)); err != nil {
			return err
		}
		if peer, err = o.runEZTrace(s); err != nil {
			return err
		}
		dispatch = append(dispatch, (empty.program-bare.program)/callbacks)
		program = append(program, sample{ns: (weft.program - empty.program) / callbacks})
		together = append(together, sample{ns: (weft.program + weft.recorder - empty.program) / callbacks})
		theirCPU = append(theirCPU, sample{ns: (peer.program - empty.program) / callbacks})
		bytes, theirBytes = append(bytes, weft.bytes/callbacks), append(theirBytes, peer.bytes/callbacks)
	}
	alone, besideAlone := medianRound(program, theirCPU)
	both, besideBoth := medianRound(together, theirCPU)
	rows := []row{
		{"OpenMP callback: CPU of the program", s.name, "ns", alone.ns, "EZTrace", besideAlone.ns, 0.4, ""},
		{"OpenMP callback: with the recorder", s.name, "ns", both.ns, "EZTrace", besideBoth.ns, 0.4, ""},
		{"OpenMP callback: on disk", s.name, "B", median(bytes), "EZTrace", median(theirBytes), 0.4, ""},
		{work: "OpenMP callback: any tool's, not in the above", threads: s.name, unit: "ns", weft: median(dispatch)},
	}
	if !s.judged {
		rows[0].target, rows[1].target = 0, 0
	}
	o.table = append(o.table, rows...)
	return nil
}

func cpuOf(state *os.ProcessState) float64 { return float64(state.UserTime() + state.SystemTime()) }

func runPlain(cmd *exec.Cmd) (cost, error) {
	if output, err := cmd.CombinedOutput(); err != nil {
		return cost{}, fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return cost{program: cpuOf(cmd.ProcessState)}, nil
}

// runWeft fails unless the trace holds at least so many notifications besides samples, with
// nothing lost. This process is the recorder, since only the command starts one apart.
func (s *suite) runWeft(cmd *exec.Cmd, notifications uint64) (cost, error) {
	path := filepath.Join(s.scratch, "trace.weft")
	defer os.Remove(path)
	before := ownCPU()
	command, err := startRecording(cmd, recording.Options{Output: path})
	if err != nil {
		return cost{}, err
	}
	if err := command.Wait(context.Background()); err != nil {
		return cost{}, err
	}
	c := cost{program: cpuOf(cmd.ProcessState), recorder: ownCPU() - before, bytes: sizeOf(path)}
	summary, err := countNotifications(path)
	c.notifications = float64(summary.events)
	if err == nil && (!cmd.ProcessState.Success() || !summary.isWhole() || summary.events < notifications) {
		err = fmt.Errorf("wanted %d notifications, but the program gave %v and the trace %+v", notifications, cmd.ProcessState, summary)
	}
	return c, err
}

// runEZTrace sets what the eztrace command would, which cannot run unpacked.
func (o openMP) runEZTrace(s shape) (cost, error) {
	found, _ := filepath.Glob(filepath.Join(o.peers, "eztrace/usr/lib/*/libeztrace-ompt.so"))
	if len(found) == 0 {
		return cost{}, fmt.Errorf("EZTrace is not under %q; run `make bench`", o.peers)
	}
	lib, traces := filepath.Dir(found[0]), filepath.Join(o.scratch, "eztrace")
	defer os.RemoveAll(traces)
	c, err := runPlain(o.command(s,
		"LD_LIBRARY_PATH="+lib, "EZTRACE_LIBRARY_PATH="+lib, "EZTRACE_TRACE=ompt", "EZTRACE_TRACE_DIR="+traces,
		"LD_PRELOAD="+filepath.Join(lib, "libeztrace-lib.so")+":"+found[0]))
	if c.bytes = sizeOf(traces); err == nil && c.bytes < float64(s.regions) {
		err = fmt.Errorf("EZTrace wrote only %.0f bytes", c.bytes)
	}
	return c, err
}

// sizeOf adds up the files at or under path.
func sizeOf(path string) (bytes float64) {
	_ = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			bytes += float64(info.Size())
		}
		return nil
	})
	return bytes
}
