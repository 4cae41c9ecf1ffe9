//go:build linux

package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/weft/weft/recording"
)

const (
	// firstRelease is the commit of v1.0.0. Reading may take this share of the time that it takes.
	firstRelease, readingTarget = "7a34c51", 0.6
	// A window of the first windowShare of a trace may take this share of the time of the whole.
	windowShare, windowTarget = 0.02, 0.15
)

// buildWeft returns the path of the command.
func (s *suite) buildWeft() (string, error) { return buildIn("..", filepath.Join(s.scratch, "weft")) }

func buildIn(checkout, path string) (string, error) {
	build := exec.Command("go", "build", "-o", path, "./cmd/weft")
	build.Dir = checkout
	_, err := runPlain(build)
	return path, err
}

// buildFirstRelease returns the path of the command as it was then.
func (s *suite) buildFirstRelease() (string, error) {
	checkout := filepath.Join(s.scratch, "release")
	unpack := exec.Command("sh", "-ec", `mkdir -p "$1"; git -C .. archive -o "$1.tar" "$2"; tar -xf "$1.tar" -C "$1"`, "sh", checkout, firstRelease)
	if _, err := runPlain(unpack); err != nil {
		return "", err
	}
	return buildIn(checkout, filepath.Join(checkout, "weft"))
}

// keep records a command into a file in the scratch folder, with room for no thread to wait.
func (s *suite) keep(name string, cmd *exec.Cmd) (string, error) {
	return recordTo(cmd, recording.Options{Output: filepath.Join(s.scratch, name), BufferSize: 64 << 20})
}

// recordTo returns the path of the trace.
func recordTo(cmd *exec.Cmd, options recording.Options) (string, error) {
	command, err := startRecording(cmd, options)
	if err != nil {
		return "", err
	}
	if err = command.Wait(context.Background()); err == nil && !cmd.ProcessState.Success() {
		err = fmt.Errorf("%s: %v", cmd, cmd.ProcessState)
	}
	return command.Path(), err
}

// read is one run of `weft report --json`. Its times are in nanoseconds.
type read struct{ cpu, wall, traceWall, notifications, peakKiB float64 }

func readTrace(weft string, cores int, args ...string) (r read, err error) {
	cmd := exec.Command(weft, append([]string{"report", "--json"}, args...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), fmt.Sprint("GOMAXPROCS=", cores)), os.Stderr
	// A child's rusage includes the memory that this process had when it started it. So a
	// full pipe holds it at its output, when its work is done, while its own peak is read.
	out, in, err := os.Pipe()
	if err != nil {
		return r, err
	}
	defer out.Close()
	const page = 4096
	if _, _, errno := syscall.Syscall(syscall.SYS_FCNTL, in.Fd(), syscall.F_SETPIPE_SZ, page); errno != 0 {
		return r, errno
	}
	cmd.Stdout = in
	start := time.Now()
	err = cmd.Start()
	in.Close()
	if err != nil {
		return r, err
	}
	text := bufio.NewReaderSize(out, 16)
	_, _ = text.Peek(1) // an error comes again below
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(peak, &r.peakKiB) // a report that fits the pipe leaves it at 0

	var report struct {
		Notifications float64
		Wall          float64 `json:"wall_ns"`
	}
	decoding := json.NewDecoder(text).Decode(&report)
	if err := cmp.Or(cmd.Wait(), decoding); err != nil {
		return r, fmt.Errorf("%s: %w", cmd, err)
	}
	r.cpu, r.wall = cpuOf(cmd.ProcessState), float64(time.Since(start))
	r.notifications, r.traceWall = report.Notifications, report.Wall
	return r, nil
}

// kept is a trace, and the command that made it.
type kept struct {
	name, path string
	command    *exec.Cmd
}

func (s *suite) tracesToRead() (traces []kept, err error) {
	o := openMP{suite: s}
	if o.program, err = s.compile("clang-19", "regions", "-fopenmp", "native/regions.c"); err != nil {
		return nil, err
	}
	kernels, err := s.compileKokkos("kernels")
	if err != nil {
		return nil, err
	}
	traces = []kept{
		{name: "OpenMP", command: o.command(shapes[0])},
		{name: "OpenMP, mixed", command: o.command(shapes[1])},
		{name: "OpenMP, a team", command: o.command(shapes[3])},
		{name: "Kokkos", command: exec.Command(kernels, "2000000", "1", "20", "0")},
		{name: "Go", command: exec.Command("/proc/self/exe", "worker", "weft", "2", "")},
	}
	for i := range traces {
		if traces[i].path, err = s.keep(fmt.Sprint("read", i), traces[i].command); err != nil {
			return nil, err
		}
	}
	return traces, nil
}

func (s *suite) reading() error {
	weft, err := s.buildWeft()
	if err != nil {
		return err
	}
	traces, err := s.tracesToRead()
	if err != nil {
		return err
	}
	released, err := s.buildFirstRelease()
	if err != nil {
		return err
	}
	for _, trace := range traces {
		counted, err := countNotifications(trace.path) // the release knows no samples, so they only add to the time
		if err != nil {
			return err
		}
		with := func(command string) measurement {
			return func(int) (sample, error) {
				r, err := readTrace(command, 1, trace.path)
				if err == nil && r.notifications < float64(counted.events) {
					err = fmt.Errorf("%s read %.0f of %d notifications", command, r.notifications, counted.events)
				}
				return sample{ns: r.cpu / float64(counted.events)}, err
			}
		}
		all, err := s.takeTurns(1, with(weft), with(released))
		if err != nil {
			return err
		}
		now, then := medianRound(all[0], all[1])
		s.table = append(s.table, row{"Reading a notification: " + trace.name, "1", "ns", now.ns, "weft 1.0", then.ns, readingTarget, ""})
	}
	mixed, longer := traces[1], shapes[1]
	longer.regions *= 10
	long, err := s.keep("long", openMP{suite: s, program: mixed.command.Path}.command(longer))
	if err != nil {
		return err
	}
	if err := s.readingWindow(weft, long); err != nil {
		return err
	}
	return s.readingScale(weft, mixed.path, long)
}

func (s *suite) readingWindow(weft, long string) error {
	var windows, wholes series
	for range min(s.rounds, 5) {
		whole, err := readTrace(weft, 1, long)
		if err != nil {
			return err
		}
		window, err := readTrace(weft, 1, "--to", fmt.Sprintf("%.0fns", windowShare*whole.traceWall), long)
		if err != nil {
			return err
		}
		windows, wholes = append(windows, sample{ns: window.cpu}), append(wholes, sample{ns: whole.cpu})
	}
	window, whole := medianRound(windows, wholes)
	s.table = append(s.table, row{"Reading the first 2% of a trace", "1", "s", window.ns / 1e9, "all of it", whole.ns / 1e9, windowTarget, ""})
	return nil
}

// readingScale sets one reading of the long trace beside ten of the short, half before and half after.
func (s *suite) readingScale(weft, short, long string) error {
	var longTimes, shortTimes series
	var longPeaks, shortPeaks []float64
	for range min(s.rounds, 5) {
		var mean float64
		for i := range 11 {
			trace := short
			if i == 5 {
				trace = long
			}
			r, err := readTrace(weft, 1, trace)
			if err != nil {
				return err
			}
			if trace == long {
				longTimes, longPeaks = append(longTimes, sample{ns: r.cpu}), append(longPeaks, r.peakKiB)
			} else {
				mean, shortPeaks = mean+r.cpu/10, append(shortPeaks, r.peakKiB)
			}
		}
		shortTimes = append(shortTimes, sample{ns: mean})
	}
	ten, one := medianRound(longTimes, shortTimes)
	page := filepath.Join(s.scratch, "page.html")
	if _, err := runPlain(exec.Command(weft, "report", "--html", page, long)); err != nil {
		return err
	}
	s.table = append(s.table,
		row{"Reading ten times the trace: time", "1", "s", ten.ns / 1e9, "the trace", one.ns / 1e9, 11, ""},
		row{"Reading ten times the trace: memory", "1", "MiB", median(longPeaks) / 1024, "the trace", median(shortPeaks) / 1024, 1.5, ""},
		row{"Its page", "1", "MB", sizeOf(page) / 1e6, "the limit", 10, 1, ""})
	return nil
}
