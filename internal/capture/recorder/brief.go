package recorder

import (
	"fmt"
	"time"

	"github.com/weft/weft/internal/capture/sampler"
)

const (
	// A process is brief if it ends before it is in the file, with no sample, and has run for less than briefRun.
	briefRun = 10 * time.Millisecond
	// keptBrief is how many of those a trace has. A script can start millions, and each takes 300 bytes.
	keptBrief = 100
)

// brief counts such processes.
type brief struct {
	count   int
	running time.Duration // of those past keptBrief
}

// leavesOut takes a process that is not in the file, and has no more records to come.
func (b *brief) leavesOut(p *sampler.Process) bool {
	hasOnlyScheduling := p.HasRecords() && !p.HasSamples()
	isBrief := p.HasEnded && hasOnlyScheduling && p.Running < briefRun
	if !isBrief {
		return false
	}
	if p.IsExeced { // most have only just been forked for that, and are no programs of their own
		return true
	}
	b.count++
	if b.count <= keptBrief {
		return false
	}
	b.running += p.Running
	return true
}

// note is empty if none was left out.
func (b *brief) note() string {
	if b.count <= keptBrief {
		return ""
	}
	return fmt.Sprintf("%d brief processes with no samples are left out, after the first %d; together they ran for %v",
		b.count-keptBrief, keptBrief, b.running.Round(time.Millisecond))
}
