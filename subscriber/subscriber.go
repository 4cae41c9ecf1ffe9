// Package subscriber is what a profiler is written against. A subscriber is
// written once, and runs unchanged inside a Go program or over a recording.
package subscriber

import (
	"fmt"
	"os"
	"slices"
	"sync/atomic"

	"github.com/weft/weft/internal/trace/glob"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// Subscriber receives notifications. One that also implements [stream.Watcher]
// learns when streams begin and end.
//
// Inside a Go program, it is called on whichever goroutines notify, at the same
// time. A replay calls it from one goroutine, each file in order of time, though the spans of
// devices and of MPI's polls may come late. It may call the framework. If it panics it is
// detached, and the program and the other subscribers carry on.
type Subscriber = stream.Handler

// Func makes a function a [Subscriber].
type Func func(n stream.Notification)

// Notify calls f.
func (f Func) Notify(n stream.Notification) { f(n) }

// Options say what a subscriber receives. The zero value takes everything but the stream
// "go.runtime", which must be named. A notification must match every list that is not empty.
// Matching is done when subscribing, so what is left out costs nothing.
type Options struct {
	Streams []string
	// Types are single: to receive whole spans, list both the begin and the end.
	Types []stream.Type
	Kinds []stream.Kind
	// Names match the name of the payload. In them, * stands for any text.
	Names []string

	// Timed has the clock read once, before any subscriber runs, so that all
	// see the same time. See [stream.Notification.Time].
	Timed bool
}

// Subscription is a subscriber's attachment to a registry.
type Subscription struct {
	stop func()
	err  atomic.Pointer[error]
}

// Attach subscribes s to the streams of r, present and future. s gets each
// matching notification that begins after Attach returns, exactly once.
func Attach(r *stream.Registry, s Subscriber, options Options) *Subscription {
	sub := new(Subscription)
	kinds, names := slices.Clone(options.Kinds), slices.Clone(options.Names)
	sub.stop = r.Listen(stream.Listener{
		Handler: s,
		Streams: options.Streams,
		Types:   options.Types,
		Timed:   options.Timed,
		Accept: func(kind stream.Kind, place *payload.Interned) bool {
			return (len(kinds) == 0 || slices.Contains(kinds, kind)) &&
				(len(names) == 0 || slices.ContainsFunc(names, func(pattern string) bool { return glob.Match(pattern, place.Name()) }))
		},
		Panicked: func(err error) {
			sub.err.Store(&err)
			fmt.Fprintln(os.Stderr, "weft:", err)
		},
	})
	return sub
}

// Detach ends the subscription. No notification that begins after it returns
// is delivered. It does not wait, so the subscriber itself may call it, and a
// notification that had already begun may still arrive, as may a call of
// StreamInit or StreamFinish. A span that is open gets no end.
func (s *Subscription) Detach() { s.stop() }

// Err returns nil, unless the subscriber was detached because it panicked.
func (s *Subscription) Err() error {
	if err := s.err.Load(); err != nil {
		return *err
	}
	return nil
}
