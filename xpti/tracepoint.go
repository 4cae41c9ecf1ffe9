package xpti

import (
	"cmp"

	"github.com/weft/weft/internal/goplace"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// Stream is a stream as its source sees it.
type Stream struct {
	*stream.Stream
	framework *Framework
}

// NewStream registers and initialises a stream of the default framework.
func NewStream(name, version string) *Stream { return Default().NewStream(name, version) }

// NewStream registers and initialises a stream. It panics if name is empty.
func (f *Framework) NewStream(name, version string) *Stream {
	s := stream.Must(f.streams.Register(name))
	s.Init(version)
	return &Stream{Stream: s, framework: f}
}

// Tracepoint is a place in the program that notifies. Declaring one costs about a
// microsecond, so keep it in a variable.
type Tracepoint stream.Point

// Option changes a tracepoint as it is declared.
type Option func(*declaration)

type declaration struct {
	stream.Origin
	place *payload.Payload
}

// WithKind gives a tracepoint a kind other than the default.
func WithKind(k stream.Kind) Option { return func(d *declaration) { d.Kind = k } }

// WithActivity says how time in a tracepoint's spans counts. By default it is
// sleep for the types Wait and Barrier, and otherwise active.
func WithActivity(a stream.Activity) Option { return func(d *declaration) { d.Activity = a } }

// At puts a tracepoint somewhere other than the line that declares it, such as in
// a script that the program interprets. The name that was given replaces p.Name,
// unless it is empty.
func At(p payload.Payload) Option { return func(d *declaration) { d.place = &p } }

// Tracepoint declares a tracepoint at the caller's file and line. An empty name
// stands for the calling function's.
func (s *Stream) Tracepoint(t stream.Type, name string, options ...Option) *Tracepoint {
	return s.declare(t, name, options)
}

// Tracepoint is like [Stream.Tracepoint], with the default stream and type.
func (f *Framework) Tracepoint(name string, options ...Option) *Tracepoint {
	d := f.Defaults()
	return f.NewStream(d.Stream, "").declare(d.Type, name, options)
}

func (s *Stream) declare(t stream.Type, name string, options []Option) *Tracepoint {
	d := declaration{Origin: stream.Origin{Type: t, Kind: s.framework.Defaults().Kind, Activity: stream.Active}}
	if t == stream.Wait || t == stream.Barrier {
		d.Activity = stream.Sleep
	}
	for _, option := range options {
		option(&d)
	}
	var place payload.Payload
	if d.place != nil {
		place = *d.place
	} else {
		place = goplace.Of(goplace.Caller(2))
	}
	place.Name = cmp.Or(name, place.Name)
	d.Payload, _ = s.framework.payloads.Intern(place) // nil stands for the empty one
	return (*Tracepoint)(s.Point(d.Origin))
}

// Here returns a payload with the caller's file and line. An empty name stands
// for the calling function's.
func Here(name string) payload.Payload {
	place := goplace.Of(goplace.Caller(1))
	place.Name = cmp.Or(name, place.Name)
	return place
}

// Enabled reports whether anyone subscribes to t. It saves working out attributes in vain.
func (t *Tracepoint) Enabled() bool { return (*stream.Point)(t).Enabled() }

// Notify says that something has happened at t that takes no time. If t's type
// opens a span, use Begin: to subscribers, this one would never end.
func (t *Tracepoint) Notify(attrs ...metadata.Attr) {
	if (*stream.Point)(t).Enabled() {
		(*stream.Point)(t).Notify(0, 0, attrs...)
	}
}
