// Package adapter is the contract between weft and the adapters of native runtimes.
// An adapter registers itself here, so that its own package exports nothing but its
// vocabulary, and no other package has to know of it.
package adapter

import (
	"github.com/weft/weft/internal/capture/probe"
	"github.com/weft/weft/internal/format/record"
)

// Adapter is all that weft needs to trace one runtime. Any field may be left out.
type Adapter struct {
	// Name is what users call the runtime. The sources of instrumented code have none.
	Name string

	// Source is that of the probe's records. Several adapters may share one, if only one has a decoder.
	Source record.Source

	// Native is what runs inside the traced process.
	Native probe.Part

	// Linked must be given unless the runtime loads its tool with dlopen. It lets a first recording compile less.
	Linked Linked

	// Groups are what --only and --exclude take, for each stream whose vocabulary is fixed.
	Groups []*Groups

	// Options are the adapter's flags of `weft record`.
	Options []*Option

	// Prepare arranges for the runtime to load the probe. The filters and the options have been checked.
	Prepare func(launch *Launch) error

	// Explain may say why the program raised no events. Later adapters are asked first.
	Explain func(launch *Launch) string

	// NewDecoder starts on a process.
	NewDecoder NewDecoder

	// AnnouncesMessages is set if the runtime passes messages. It reports whether a string of a trace is one
	// that only its probe defines, and that every generation with messages has. So a replay need not decode to find out.
	AnnouncesMessages func(text []byte) bool

	// ExamineMachine tells `weft doctor` whether the runtime can be traced here.
	ExamineMachine func(e *Exam)

	// ExamineProgram tells whether e.Program can be. It finds nothing if that does not use the runtime.
	ExamineProgram func(e *Exam)

	// NeedLines names the events that get their source lines from debug information, in the plural.
	NeedLines string
}

// NewDecoder starts on a process, and returns what starts on each of its tracks.
type NewDecoder func(p *Process) func(t *Track) Decoder

// Decoder turns one source's records of one track into notifications. It gives
// every begin its end, and marks what it infers. It must survive any input.
type Decoder interface {
	Record(r *record.Record)
	// Gap says that records are missing here.
	Gap()
	// End says that the track has no more records.
	End()
}

// CutDecoder is a [Decoder] that has something to say of a track's last state.
type CutDecoder interface {
	// Cut comes before a Gap at which the file may stop, as when the recorder was killed.
	Cut()
}
