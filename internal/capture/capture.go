// Package capture takes a recording from the start of a program to a finished file, in this
// process or in one of its own, which outlives a job that is killed.
//
// Each traced thread has a ring in a sealed memfd, and hands the recorder its descriptor over an abstract
// socket that the environment names. Both sides check that the other is the same user. Modules, addresses
// and strings go through a ring of their own, and are never dropped. A module's open file goes along,
// since files vanish.
//
// The command stays in the job's process group as the program's parent, and only passes on signals and the
// exit status. The recorder is its other child. It opens perf events on the one thread that starts
// the program, so that every descendant inherits them.
package capture

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/weft/weft/internal/capture/clock"
	"github.com/weft/weft/internal/capture/recorder"
	"github.com/weft/weft/internal/capture/ring"
	"github.com/weft/weft/internal/capture/sampler"
	"github.com/weft/weft/internal/format/sampled"
)

// DefaultSampleHz is the rate at which the command samples unless it is told otherwise.
const DefaultSampleHz = 99

// Config is what the user chose. The fields are those of recording.Options.
type Config struct {
	Settings      ring.Settings
	Only, Exclude []string
	MaxSize       int64
	Last          time.Duration
	SampleHz      int // 0 records neither samples nor scheduling
}

// Sampling returns what the filters leave of samples and scheduling. It is zero if that is nothing.
func (c Config) Sampling() (s sampler.Config) {
	wants := func(stream string) bool {
		isChosen := len(c.Only) == 0 || slices.Contains(c.Only, stream)
		return c.SampleHz > 0 && isChosen && !slices.Contains(c.Exclude, stream)
	}
	if wants(sampled.Stream) {
		s.Hz = c.SampleHz
	}
	s.Sched = wants(sampled.SchedStream)
	return s
}

// NewRecorder tells log, on another goroutine, when the trace is full.
func (c Config) NewRecorder(out io.Writer, origin clock.Sample, log func(string)) *recorder.Recorder {
	full := "the trace has reached its limit of " + humanize.IBytes(uint64(c.MaxSize)) + ", so recording stops here"
	r := recorder.New(out, c.Settings.Clock, origin)
	r.Filtered(c.Only, c.Exclude)
	r.Limit(recorder.Limits{Size: c.MaxSize, Last: c.Last, Full: func() { log(full) }})
	return r
}

// LogMissed is for a recorder that has been closed.
func LogMissed(r *recorder.Recorder, log func(string)) {
	if n := r.Missed(); n > 0 {
		log(fmt.Sprintf("%d events came after the trace was full, and are left out; --last keeps the end of a run instead", n))
	}
}
