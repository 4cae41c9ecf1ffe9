package adapter

import (
	"time"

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

	Notifications uint64

	opened     []*stream.Stream
	occurrence stream.Occurrence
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
	// after the times that they tell of. A replay of a window must then read to the end.
	ReportsLate bool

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

// Certainty says how a notification came about.
type Certainty uint8

// The certainties, from most to least sure.
const (
	Signalled Certainty = iota
	Inferred
	Truncated
)

// Notify replays point on t, at the current time.
func (t *Track) Notify(point *stream.Point, id, parent uint64, certainty Certainty, attrs ...metadata.Attr) {
	t.Notifications++
	o := &t.occurrence
	o.ID, o.Parent, o.Time, o.Track = id, parent, t.Now, t.Track
	o.Inferred, o.Truncated = certainty >= Inferred, certainty == Truncated
	if cap(o.Attrs) < len(attrs) {
		o.Attrs = make(metadata.Set, len(attrs))
	}
	o.Attrs = o.Attrs[:len(attrs)]
	for i, to := 0, o.Attrs; i < len(attrs); i++ { // by field: a wider load of what was just stored would stall
		to[i].Key, to[i].Value = attrs[i].Key, attrs[i].Value
	}
	point.Replay(o)
}

// NotifyAt is [Track.Notify] for something that happened earlier, as on a device.
func (t *Track) NotifyAt(at time.Duration, point *stream.Point, id, parent uint64, certainty Certainty, attrs ...metadata.Attr) {
	now := t.Now
	t.Now = at
	t.Notify(point, id, parent, certainty, attrs...)
	t.Now = now
}
