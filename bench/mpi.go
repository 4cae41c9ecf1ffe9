//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/weft/weft/adapter/mpi"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// mpiCalls is how many each loop of native/calls.c makes.
const mpiCalls = 1_200_000

var mpiLoops = []struct{ argument, name string }{{"messages", "Irecv, Send, Wait"}, {"polls", "Iprobe"}, {"collectives", "Allreduce"}}

// mpiSettings keep each MPI on this machine.
var mpiSettings = []string{
	"UCX_TLS=self,sm", "MPIR_CVAR_CH4_NETMOD=ucx",
	"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self",
	"OMPI_MCA_mpi_yield_when_idle=0", // or else a poll is a system call
}

// mpiProgram is native/calls.c on one library. It runs as a single rank with no launcher, and times only
// its loop, since starting MPI takes longer than that and varies more.
type mpiProgram struct {
	*suite
	library, home, program string
}

func (s *suite) mpi() (err error) {
	for _, library := range []string{"mpich", "openmpi"} {
		m := mpiProgram{suite: s, library: library, home: filepath.Join(s.peers, library)}
		m.program, err = s.compile("gcc", "calls-"+library, "native/calls.c", "-isystem", m.home+"/include",
			m.home+"/lib/libmpi.so", "-Wl,--allow-shlib-undefined", "-Wl,-rpath,"+m.home+"/lib")
		if err != nil {
			return err
		}
		for _, loop := range mpiLoops {
			if err := m.measure(loop.argument, library+": "+loop.name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m mpiProgram) measure(loop, name string) (err error) {
	var bytes, theirBytes []float64
	var program, together, theirCPU series
	for range m.rounds {
		var bare, weft, peer cost
		if bare, err = m.run(loop, (*exec.Cmd).Run); err != nil {
			return err
		}
		if weft, err = m.runWeft(loop); err != nil {
			return err
		}
		if peer, err = m.runEZTrace(loop); err != nil {
			return err
		}
		program = append(program, sample{ns: (weft.program - bare.program) / mpiCalls})
		together = append(together, sample{ns: (weft.program + weft.recorder - bare.program) / mpiCalls})
		theirCPU = append(theirCPU, sample{ns: (peer.program - bare.program) / mpiCalls})
		bytes = append(bytes, weft.bytes/mpiCalls)
		theirBytes = append(theirBytes, peer.bytes/mpiCalls)
	}
	alone, besideAlone := medianRound(program, theirCPU)
	both, besideBoth := medianRound(together, theirCPU)
	m.table = append(m.table,
		row{"MPI call: CPU of the program", name, "ns", alone.ns, "EZTrace", besideAlone.ns, 0.3, ""},
		row{"MPI call: with the recorder", name, "ns", both.ns, "EZTrace", besideBoth.ns, 0, ""},
		row{"MPI call: on disk", name, "B", median(bytes), "EZTrace", median(theirBytes), 0.15, ""})
	return nil
}

// run returns the CPU time that the program reports.
func (m mpiProgram) run(loop string, run func(*exec.Cmd) error, env ...string) (c cost, err error) {
	var output bytes.Buffer
	cmd := exec.Command(m.program, loop, strconv.Itoa(mpiCalls))
	cmd.Env = append(append(os.Environ(), mpiSettings...), env...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = m.scratch, &output, &output
	if err = run(cmd); err == nil {
		_, reported, _ := strings.Cut(output.String(), "loop ")
		_, err = fmt.Sscan(reported, &c.program)
	}
	if err != nil {
		return c, fmt.Errorf("%s: %w\n%s", cmd, err, &output)
	}
	return c, nil
}

// runWeft fails unless the trace counts every call.
func (m mpiProgram) runWeft(loop string) (cost, error) {
	path := filepath.Join(m.scratch, "trace.weft")
	defer os.Remove(path)
	before := ownCPU()
	c, err := m.run(loop, func(cmd *exec.Cmd) error {
		command, err := startRecording(cmd, recording.Options{Output: path})
		if err != nil {
			return err
		}
		return command.Wait(context.Background())
	})
	if err != nil {
		return c, err
	}
	c.recorder = ownCPU() - before
	c.bytes = sizeOf(path)

	const initAndFinalize = 2
	var calls uint64
	f := xpti.New()
	f.Subscribe(subscriber.Func(func(n stream.Notification) { calls += max(1, n.Attrs().Get(mpi.KeyCalls).Unsigned()) }),
		subscriber.Options{Streams: []string{mpi.Stream}, Types: []stream.Type{stream.Function.End()}})
	summary, err := recording.Replay(f, path)
	if err == nil && (!summary.Complete || summary.Lost > 0 || calls != mpiCalls+initAndFinalize) {
		err = fmt.Errorf("wanted %d calls, but the trace has %d: %+v", mpiCalls+initAndFinalize, calls, summary)
	}
	return c, err
}

// runEZTrace sets what the eztrace command would, which cannot run unpacked.
func (m mpiProgram) runEZTrace(loop string) (cost, error) {
	found, _ := filepath.Glob(filepath.Join(m.peers, "eztrace/usr/lib/*/libeztrace-"+m.library+".so"))
	if len(found) == 0 {
		return cost{}, fmt.Errorf("EZTrace is not under %q; run `make bench`", m.peers)
	}
	lib, traces, sonames := filepath.Dir(found[0]), filepath.Join(m.scratch, "eztrace"), filepath.Join(m.scratch, "sonames")
	defer os.RemoveAll(traces)
	defer os.RemoveAll(sonames)
	if err := os.Mkdir(sonames, 0o777); err != nil {
		return cost{}, err
	}
	if err := os.Symlink(m.home+"/lib/libmpi.so", sonames+"/libmpich.so.12"); err != nil { // Debian's name for MPICH
		return cost{}, err
	}
	c, err := m.run(loop, (*exec.Cmd).Run,
		"LD_LIBRARY_PATH="+lib+":"+sonames+":"+m.home+"/lib", "EZTRACE_LIBRARY_PATH="+lib, "EZTRACE_TRACE="+m.library, "EZTRACE_TRACE_DIR="+traces,
		"LD_PRELOAD="+filepath.Join(lib, "libeztrace-lib.so")+":"+found[0])
	c.bytes = sizeOf(traces)
	if err == nil && c.bytes < mpiCalls {
		err = fmt.Errorf("EZTrace wrote only %.0f bytes", c.bytes)
	}
	return c, err
}
