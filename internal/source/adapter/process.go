package adapter

import (
	"time"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// Site is a code address as the recorder resolved it.
type Site struct {
	Payload *payload.Interned
	Module  string
	Named   bool // its function is known
}

// Replay is what the processes of a replay share.
type Replay struct {
	Streams  *stream.Registry
	Payloads *payload.Table
	Now      time.Duration
	Began    time.Duration     // when the file that is being replayed did
	Note     func(text string) // tells whoever reads the trace

	// Decoders see the times of their host's own clock, which agree with those inside records. A notification
	// gets Shift added, which is ShiftAt(Now). That function is nil unless the clock is corrected.
	Shift   time.Duration
	ShiftAt func(time.Duration) time.Duration

	Notifications uint64

	opened     []*stream.Stream
	occurrence stream.Occurrence
	copied     metadata.Set                 // room for the attributes of Notify
	built      [maxBuiltAttrs]metadata.Attr // and for those of NotifyWith
}

// Stream returns an initialised stream.
func (r *Replay) Stream(name, version string) *stream.Stream {
	for _, s := range r.opened {
		if s.Name() == name {
			return s
		}
	}
	Streams.Admit(len(r.opened))
	s := stream.Must(r.Streams.Register(name))
	s.Init(version)
	r.opened = append(r.opened, s)
	return s
}

// Finish finalises the streams.
func (r *Replay) Finish() {
	for _, s := range r.opened {
		s.Finish()
	}
}

// Unknown names a span whose begin, or whose site, is not in the trace.
const Unknown = "(unknown)"

// Named returns the payload that has only a name, which must not be empty.
func (r *Replay) Named(name string) *payload.Interned {
	return stream.Must(r.Payloads.Intern(payload.Payload{Name: name}))
}

// Process is a process that is being replayed.
type Process struct {
	*Replay
	Identity *stream.Process
	Sites    ByID[Site]
	Strings  Strings
	lastID   uint64
	// Resumed says that the trace holds only the end of the run, and the process began before that.
	Resumed bool
	// ReportsLate is set by a decoder once the process has a device whose records may come long
	// after the times that they tell of, or passes messages, whose other ends may come as late.
	// A replay of a window must then read to the end.
	ReportsLate bool

	// OwnDefinitions may be set by a source that has kinds of definition of its own, as it starts on the process.
	OwnDefinitions [record.Sources]func(r *record.Record)

	// AtEnd is called when the process has no more records, before its tracks are ended.
	AtEnd []func()
}

// NewID returns an ID for a span.
func (p *Process) NewID() uint64 {
	p.lastID++
	return p.lastID
}

// Track is a track that is being replayed.
type Track struct {
	*Process
	Track      stream.Track
	ThreadID   uint64 // the system's, or 0 if unknown
	LacksStart bool   // it began before a trace that holds only the end of the run
}
