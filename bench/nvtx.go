//go:build linux

package main

import (
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/weft/weft/adapter/nvtx"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
)

// nvtx measures a push and its pop.
func (s *suite) nvtx() error {
	headers := filepath.Join(s.peers, "nvtx/targets/x86_64-linux/include")
	program, err := s.compile("gcc", "ranges", "-isystem", headers, "native/ranges.c", "-ldl")
	if err != nil {
		return err
	}
	const ranges = 2_000_000
	command := func(way string) *exec.Cmd { return exec.Command(program, way, strconv.Itoa(ranges)) }
	recorded := func(way string) func(int) (sample, error) {
		return func(int) (sample, error) {
			return s.reportedRecorded(command(way), recording.Options{}, stream.RegionEnd, nvtx.Range, ranges)
		}
	}
	got, err := s.takeTurns(1, recorded("plain"), recorded("domain"), func(int) (sample, error) { return reported(command("clocks")) })
	if err != nil {
		return err
	}
	for i, work := range []string{"NVTX range", "NVTX range in a domain"} {
		s.table.add(work, 1, got[i], "two clock_gettime", got[2], 0)
	}
	return nil
}
