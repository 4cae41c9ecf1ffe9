package stream

import (
	"slices"
	"sync/atomic"

	"github.com/weft/weft/internal/hashset"
)

// Stream is a named source of notifications, usually one runtime.
type Stream struct {
	registry *Registry
	name     string

	// Each point is in one of these, which are added to under registry.mu. An end is found through its begin.
	// Most payloads have one point, and lead to it with no hashing: see BenchmarkPoint.
	firstPoints hashset.List[Point]
	otherPoints hashset.Set[Point]

	// These are written under registry.mu.
	audience     atomic.Pointer[audience]
	enabled      atomic.Bool            // the audience has a listener
	version      atomic.Pointer[string] // a fresh pointer for each initialisation
	live         bool                   // between Init and Finish
	unregistered atomic.Bool
	off          bool
	offTypes     []Type // replaced, never changed in place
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
// present ones have been told. It does nothing if s is already initialised,
// or is not registered.
func (s *Stream) Init(version string) { s.setLive(true, &version) }

// Finish tells watchers that s has ended. It does nothing unless s is
// initialised, and s may be initialised again.
func (s *Stream) Finish() { s.setLive(false, nil) }

func (s *Stream) setLive(live bool, version *string) {
	r := s.registry
	r.mu.Lock()
	if s.live != live && (!live || !s.unregistered.Load()) {
		if s.live = live; live {
			s.version.Store(version)
			s.reroutePoints() // recorders keep the version with each
		}
	}
	listeners := r.listeners
	r.mu.Unlock()
	for _, l := range listeners {
		l.catchUp(s)
	}
}

// Enabled reports whether anyone subscribes to s at all.
func (s *Stream) Enabled() bool { return s.enabled.Load() }

// EnabledFor reports whether anyone subscribes to s for type t.
func (s *Stream) EnabledFor(t Type) bool {
	a := s.audience.Load()
	return slices.ContainsFunc(a.listeners, func(l *listener) bool { return a.hears(l, t) })
}

// SetEnabled switches the given types of s on or off, or s as a whole if none is
// given. A notification needs its type, its stream and the master switch all on,
// as they are at first. The begin and the end of a span are switched together.
func (s *Stream) SetEnabled(on bool, types ...Type) {
	s.setEnabled(on, types)
	if on {
		return
	}
	if len(types) == 0 {
		s.registry.recordSwitchOff(s.name, 0)
	}
	for _, t := range types {
		s.registry.recordSwitchOff(s.name, t)
	}
}

func (s *Stream) setEnabled(on bool, types []Type) {
	s.registry.mu.Lock()
	defer s.registry.mu.Unlock()
	if len(types) == 0 {
		s.off = !on
	}
	for _, t := range types {
		s.offTypes = slices.DeleteFunc(slices.Clone(s.offTypes), func(off Type) bool { return off == t.End() })
		if !on {
			s.offTypes = append(s.offTypes, t.End())
		}
	}
	s.reroute()
}

// reroute needs registry.mu.
func (s *Stream) reroute() {
	a := &audience{offTypes: s.offTypes}
	if s.registry.Enabled() && !s.off && !s.unregistered.Load() {
		for _, l := range s.registry.listeners {
			if l.hearsStream(s) {
				a.listeners = append(a.listeners, l)
			}
		}
	}
	old := s.audience.Swap(a)
	s.enabled.Store(len(a.listeners) > 0)
	if old != nil && slices.Equal(old.listeners, a.listeners) && slices.Equal(old.offTypes, a.offTypes) {
		return
	}
	s.reroutePoints()
}

func (s *Stream) reroutePoints() {
	a := s.audience.Load()
	for _, p := range append(s.firstPoints.All(), s.otherPoints.All()...) {
		p.reroute(a)
	}
}
