package analysis

import (
	"github.com/weft/weft/internal/analysis/functions"
	"github.com/weft/weft/stream"
)

// observe takes what the system saw of a thread from outside. That moves neither the table's time nor the process's.
func (p *process) observe(source *stream.Point, o *stream.Occurrence) {
	if p.functions == nil {
		p.functions = functions.NewCollector(p.table, p.options.Selection)
		p.teams.Samples = p.functions
	}
	p.functions.Observe(source, p.table.Class(source).Role, o)
}
