package analysis

import "github.com/weft/weft/stream"

// observe takes what the system saw of a thread from outside. That moves neither the table's time nor the process's.
func (p *process) observe(*stream.Point, *stream.Occurrence) {}
