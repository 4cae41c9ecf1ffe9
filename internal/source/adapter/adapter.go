// Package adapter is the contract between package recording and the adapters of
// native runtimes. An adapter registers itself here, so that its own package
// exports nothing but its vocabulary.
package adapter

import (
	"github.com/weft/weft/internal/capture/probe"
	"github.com/weft/weft/internal/format/record"
)

// Adapter is all that weft needs to trace one runtime.
type Adapter struct {
	// Native is what runs inside the traced process.
	Native probe.Part

	// Prepare arranges for the runtime to load the probe.
	Prepare func(launch *Launch) error

	// Explain may say why the program raised no events.
	Explain func(launch *Launch) string

	// NewDecoder starts on a process, and returns what starts on each track.
	NewDecoder func(p *Process) func(t *Track) Decoder
}

// Decoder turns one source's records of one track into notifications. It gives
// every begin its end, and marks what it infers. It must survive any input.
type Decoder interface {
	Record(r *record.Record)
	// Gap says that records are missing here.
	Gap()
	// End says that the track has no more records.
	End()
}

// All holds the adapters by the source of their records. Each enters itself
// when its package is initialised.
var All [record.Sources]Adapter
