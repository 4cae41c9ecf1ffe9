// Package stream is the core of weft: named streams, the vocabulary of types
// that they share, and the dispatch of notifications to listeners.
//
// Instrumented code normally uses package xpti, and profilers package
// subscriber. Both are thin layers over this one.
package stream

// Invariants of a Registry:
//
//  1. All cost falls on configuration. Whatever changes who hears what holds
//     mu and recomputes the route of every Point that it affects.
//  2. A route is immutable and published through an atomic pointer, so
//     notifying takes no lock and writes no shared memory.
//  3. No Handler or Watcher is called with mu held, so they may call anything.
//  4. A listener is told of each initialisation of a stream once: by Listen if
//     it came before the listener joined Registry.listeners, else by Init.

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/puzpuzpuz/xsync/v3"
)

// Registry holds streams and their listeners. It is safe for concurrent use.
type Registry struct {
	byName *xsync.MapOf[string, *Stream]
	off    atomic.Bool // written under mu

	mu        sync.Mutex
	streams   []*Stream
	listeners []*listener // replaced, never changed in place
}

// NewRegistry returns an enabled registry with no streams.
func NewRegistry() *Registry { return &Registry{byName: xsync.NewMapOf[string, *Stream]()} }

// Register returns the stream called name, adding it if need be. It fails only
// for an empty name.
func (r *Registry) Register(name string) (*Stream, error) {
	if s, ok := r.byName.Load(name); ok {
		return s, nil
	}
	if name == "" {
		return nil, errors.New("a stream needs a name")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	s, ok := r.byName.Load(name)
	if !ok {
		s = &Stream{registry: r, name: strings.Clone(name), points: xsync.NewMapOf[Origin, *Point]()}
		s.reroute()
		r.streams = append(r.streams, s)
		r.byName.Store(s.name, s)
	}
	return s, nil
}

// Lookup returns the stream called name.
func (r *Registry) Lookup(name string) (*Stream, bool) { return r.byName.Load(name) }

// Enabled reports the state of the master switch.
func (r *Registry) Enabled() bool { return !r.off.Load() }

// SetEnabled sets the master switch. While it is off, no notification is
// delivered; watchers still learn of streams.
func (r *Registry) SetEnabled(on bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.off.Store(!on)
	r.reroute()
}

// reroute needs mu.
func (r *Registry) reroute() {
	for _, s := range r.streams {
		s.reroute()
	}
}

// Stream is a named source of notifications, usually one runtime.
type Stream struct {
	registry *Registry
	name     string
	points   *xsync.MapOf[Origin, *Point]

	// These are written under registry.mu.
	audience atomic.Pointer[audience]
	version  atomic.Pointer[string] // a fresh pointer for each initialisation
	live     bool                   // between Init and Finish
}

// Name returns the name that s was registered under.
func (s *Stream) Name() string { return s.name }

// Version returns what was last given to [Stream.Init].
func (s *Stream) Version() string {
	if version := s.version.Load(); version != nil {
		return *version
	}
	return ""
}

// Init announces s to watchers, present and future, and returns when the
// present ones have been told. It does nothing if s is already initialised.
func (s *Stream) Init(version string) {
	for _, l := range s.setLive(true, &version) {
		l.tell(s, Watcher.StreamInit)
	}
}

// Finish tells watchers that s has ended. It does nothing unless s is
// initialised, and s may be initialised again.
func (s *Stream) Finish() {
	for _, l := range s.setLive(false, nil) {
		l.tell(s, Watcher.StreamFinish)
	}
}

// setLive returns the listeners that must be told of the change.
func (s *Stream) setLive(live bool, version *string) []*listener {
	s.registry.mu.Lock()
	defer s.registry.mu.Unlock()
	if s.live == live {
		return nil
	}
	s.live = live
	if live {
		s.version.Store(version)
	}
	return s.registry.listeners
}

// Enabled reports whether anyone listens to s at all.
func (s *Stream) Enabled() bool { return len(s.audience.Load().listeners) > 0 }

// EnabledFor reports whether anyone listens to s for type t.
func (s *Stream) EnabledFor(t Type) bool {
	return slices.ContainsFunc(s.audience.Load().listeners, func(l *listener) bool { return l.hearsType(t) })
}

// reroute needs registry.mu.
func (s *Stream) reroute() {
	a := new(audience)
	if s.registry.Enabled() {
		for _, l := range s.registry.listeners {
			if l.hearsStream(s) {
				a.listeners = append(a.listeners, l)
			}
		}
	}
	if old := s.audience.Swap(a); old != nil && slices.Equal(old.listeners, a.listeners) {
		return
	}
	s.points.Range(func(_ Origin, p *Point) bool {
		p.route.Store(a.routeFor(p))
		return true
	})
}
