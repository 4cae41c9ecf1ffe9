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
//  4. Each listener has, under mu, what it has been told of each stream. It is
//     only ever told the next step from there to the present, so it is told
//     nothing twice, and never of a finish before its initialisation.

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Registry holds streams and their listeners. It is safe for concurrent use.
type Registry struct {
	byName sync.Map    // of *Stream; added to under mu
	off    atomic.Bool // written under mu

	mu        sync.Mutex
	streams   []*Stream
	listeners []*listener // replaced, never changed in place
}

// NewRegistry returns an enabled registry with no streams.
func NewRegistry() *Registry { return new(Registry) }

// find returns the stream called name, even if it is unregistered, or nil.
func (r *Registry) find(name string) *Stream {
	found, _ := r.byName.Load(name)
	s, _ := found.(*Stream)
	return s
}

// Register returns the stream called name, adding it if need be. There is no
// limit on their number. It fails only for an empty name.
func (r *Registry) Register(name string) (*Stream, error) {
	if s, ok := r.Lookup(name); ok {
		return s, nil
	}
	if name == "" {
		return nil, errors.New("a stream needs a name")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.find(name); s != nil {
		s.unregistered.Store(false)
		s.reroute()
		return s, nil
	}
	s := &Stream{registry: r, name: strings.Clone(name)}
	s.reroute() // before Lookup can find it
	r.streams = append(r.streams, s)
	r.byName.Store(s.name, s)
	return s, nil
}

// Lookup returns the stream called name.
func (r *Registry) Lookup(name string) (*Stream, bool) {
	if s := r.find(name); s != nil && !s.unregistered.Load() {
		return s, true
	}
	return nil, false
}

// All returns the streams that are registered, in the order of their first registration.
func (r *Registry) All() []*Stream {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.streams), func(s *Stream) bool { return s.unregistered.Load() })
}

// ErrNotFound is wrapped by the error for a stream that is not registered.
var ErrNotFound = errors.New("no such stream")

// Unregister finalises the stream called name and silences it. Registering the
// name again gives the same stream back, with its points.
func (r *Registry) Unregister(name string) error {
	r.mu.Lock()
	s, ok := r.Lookup(name)
	if ok {
		s.unregistered.Store(true)
		s.reroute()
	}
	r.mu.Unlock()
	if !ok {
		return fmt.Errorf("%w: %q", ErrNotFound, name)
	}
	r.recordSwitchOff(name, 0)
	s.Finish()
	return nil
}

// Enabled reports the state of the master switch.
func (r *Registry) Enabled() bool { return !r.off.Load() }

// SetEnabled sets the master switch. While it is off, no notification is
// delivered; watchers still learn of streams.
func (r *Registry) SetEnabled(on bool) {
	if !on {
		defer r.recordSwitchOff("", 0)
	}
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
