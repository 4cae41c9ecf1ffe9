package analysis

import (
	"time"

	"github.com/weft/weft/internal/analysis/functions"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

// observe takes what the system saw of a thread from outside. That moves neither the table's time nor the process's.
func (p *process) observe(source *stream.Point, o *stream.Occurrence) {
	if p.functions == nil {
		p.functions = functions.NewCollector(p.table, p.options.Selection)
		p.teams.Samples = p.functions
	}
	class := p.table.Class(source)
	if class.Role == traits.Sample || class.Role == traits.FaultSample {
		p.overhead += class.Cost
	}
	p.functions.Observe(source, class.Role, o)
	p.meter.Observe(source, class.Role, o)
	if p.timeline != nil {
		p.timeline.Observe(source, class.Role, o)
	}
}

// queued takes a wait for a CPU that came after the last event of a track.
func (p *process) queued(k *spans.Track, from, to time.Duration) {
	p.wasQueued = true
	p.locks.Queued(k, from, to)
}
