package xpti

import (
	"path"
	"runtime"
	"strings"

	"github.com/weft/weft/internal/sched"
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

// Tracepoint is a place in the program that notifies.
type Tracepoint struct{ begin, end *stream.Point }

// Tracepoint declares a tracepoint at the caller's file and line.
func (s *Stream) Tracepoint(t stream.Type, name string) *Tracepoint {
	origin := stream.Origin{
		Type: t, Kind: stream.KindAlgorithm, Activity: stream.Active,
		Payload: stream.Must(s.framework.payloads.Intern(caller(name))),
	}
	begin := s.Point(origin)
	origin.Type = t.End()
	return &Tracepoint{begin: begin, end: s.Point(origin)}
}

// caller describes the caller's caller. The file is given under its package's
// import path, so that the payload's ID does not depend on where it was built.
func caller(name string) payload.Payload {
	pc, file, line, _ := runtime.Caller(2)
	folder, function := path.Split(runtime.FuncForPC(pc).Name())
	pkg, _, _ := strings.Cut(function, ".")
	return payload.Payload{Name: name, File: folder + pkg + "/" + path.Base(file), Line: line}
}

// Scope is an open span.
type Scope struct {
	tracepoint *Tracepoint
	id         uint64
}

// Begin opens a span.
func (t *Tracepoint) Begin(attrs ...metadata.Attr) Scope {
	if !t.begin.Enabled() && !t.end.Enabled() {
		return Scope{}
	}
	id := sched.NewID()
	t.begin.Notify(id, 0, attrs...)
	return Scope{t, id}
}

// End closes the span.
func (s Scope) End(attrs ...metadata.Attr) {
	if s.tracepoint != nil {
		s.tracepoint.end.Notify(s.id, 0, attrs...)
	}
}
