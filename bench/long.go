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

// long records a billion events, once for each way to keep them, and sets weft's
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
		samples, mostPrivate, err := watchMemory(exec.Command(weft, args...))
		if err != nil {
			return err
		}
		tenth := len(samples)/10 + 1
		s.table = append(s.table, row{
			work: strings.Join(append([]string{"weft's memory after a billion events"}, flags[2:]...), " "), threads: "1", unit: "MiB",
			weft: slices.Max(samples[len(samples)-tenth:]), peer: "its first tenth", theirs: slices.Max(samples[:tenth]), target: longTarget,
		}, row{
			work: strings.Join(append([]string{"Most private memory of a rank meanwhile"}, flags[2:]...), " "), threads: "1", unit: "MB",
			weft: mostPrivate / megabyte, peer: "the limit", theirs: privateTarget, target: 1,
		})
	}
	summary, err := recording.Replay(xpti.New(), trace)
	if err == nil && (!summary.Complete || summary.Lost > 0 || summary.Discarded+summary.Notifications < longEvents) {
		err = fmt.Errorf("wanted a billion events, but the trace has %+v", summary)
	}
	return err
}

// watchMemory runs weft, and looks at all its own processes ten times a second. It
// returns each sum of their resident MiB, and the greatest of their private bytes.
func watchMemory(cmd *exec.Cmd) (samples []float64, mostPrivate float64, err error) {
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		return nil, 0, err
	}
	for ; ; time.Sleep(100 * time.Millisecond) {
		processes := ownProcesses(cmd.Process.Pid)
		if len(processes) == 0 { // it has exited
			break
		}
		// At either end of the run, there is no recorder or it is just going.
		if total, err := resident.bytes(processes...); err == nil && hasRecorder(processes) {
			samples = append(samples, total/(1<<20))
		}
		if total, err := private.bytes(processes...); err == nil {
			mostPrivate = max(mostPrivate, total)
		}
	}
	if err := cmd.Wait(); err != nil || len(samples) == 0 {
		return nil, 0, fmt.Errorf("%s gave %d samples: %w", cmd, len(samples), err)
	}
	return samples, mostPrivate, nil
}
