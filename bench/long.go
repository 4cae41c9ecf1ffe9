//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/recording"
	"github.com/weft/weft/xpti"
)

const (
	longEvents = 1_000_000_000
	// Each of native/regions.c's plain regions raises so many: itself, its task, and two barriers with their waits.
	eventsOfRegion = 12
	longTarget     = 1.25
)

// long records a billion events, once for each way to keep them, and sets the recorder's
// resident memory in the last tenth of the run beside that in the first.
func (s *suite) long() error {
	weft, err := s.buildWeft()
	if err != nil {
		return err
	}
	program, err := s.compile("clang-19", "regions", "-fopenmp", "native/regions.c")
	if err != nil {
		return err
	}
	trace := filepath.Join(s.scratch, "long.weft")
	defer os.Remove(trace)
	for _, flags := range [][]string{{"-o", os.DevNull}, {"-o", trace, "--last", "1s"}} {
		args := slices.Concat([]string{"record"}, flags, []string{"--", program, strconv.Itoa(longEvents/eventsOfRegion + 1), "1", "1", "0"})
		samples, err := residentMiB(exec.Command(weft, args...))
		if err != nil {
			return err
		}
		tenth := len(samples)/10 + 1
		s.table = append(s.table, row{
			work: strings.Join(append([]string{"Recorder's memory after a billion events"}, flags[2:]...), " "), threads: "1", unit: "MiB",
			weft: slices.Max(samples[len(samples)-tenth:]), peer: "its first tenth", theirs: slices.Max(samples[:tenth]), target: longTarget,
		})
	}
	summary, err := recording.Replay(xpti.New(), trace)
	if err == nil && (!summary.Complete || summary.Lost > 0 || summary.Discarded+summary.Notifications < longEvents) {
		err = fmt.Errorf("wanted a billion events, but the trace has %+v", summary)
	}
	return err
}

// residentMiB runs cmd, and returns its own resident memory ten times a second.
func residentMiB(cmd *exec.Cmd) (samples []float64, err error) {
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	for ; ; time.Sleep(100 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		_, resident, _ := strings.Cut(string(status), "VmRSS:")
		var kib float64
		if _, err := fmt.Sscan(resident, &kib); err != nil { // it has exited
			break
		}
		samples = append(samples, kib/1024)
	}
	if err := cmd.Wait(); err != nil || len(samples) == 0 {
		return nil, fmt.Errorf("%s gave %d samples: %w", cmd, len(samples), err)
	}
	return samples, nil
}
