package sampler

import (
	"os"

	"github.com/weft/weft/internal/capture/job"
	"github.com/weft/weft/internal/capture/sampler/perf"
)

// Try opens the events that a recording would, and closes them. The error is the kernel's refusal.
func Try(hz int) (perf.Room, error) {
	config := perf.Config{Hz: hz, Switches: true, Sharers: sharers(job.Find(os.Getenv), os.Getenv)}
	events, err := perf.Open(config, os.Getpid())
	if err != nil {
		return perf.Room{}, err
	}
	defer events.Close()
	return events.Room(), nil
}
