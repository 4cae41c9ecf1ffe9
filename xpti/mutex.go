package xpti

// Invariants of a Mutex:
//
//  1. held is read and written only with mu locked.
//  2. A hold begins after mu is locked and ends before it is unlocked, so holds never overlap.
//  3. sites is replaced and never changed in place. If two goroutines add to it at once, one
//     addition is lost, and is made again at the next call from that line.

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/goplace"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// Mutex is a [sync.Mutex] that says who holds it and who waits for it, which gives the
// report its contention finding. Each hold is a span of type [stream.Lock], and each wait one of
// type [stream.Wait]. Both are at the line that locked, and have the mutex's own number as the
// attribute wait_id. While its stream has no subscriber, it costs a check more than a sync.Mutex.
// Otherwise each Lock also looks up its caller. A wait is named "wait for" and the mutex's name.
// A hold that began before a recording is not in it.
//
// Make one with [Stream.NewMutex].
type Mutex struct {
	mu     sync.Mutex
	held   Scope
	stream *Stream
	name   string
	id     uint64
	sites  atomic.Pointer[[]lockSite]
}

// lockSite is a line that locks a mutex. Declaring its two tracepoints at each Lock would take
// microseconds: see BenchmarkDeclareTracepoint beside BenchmarkMutex.
type lockSite struct {
	address    uintptr
	hold, wait *Tracepoint
}

var keyMutex = metadata.NewKey("wait_id")

// NewMutex returns an unlocked mutex whose spans are on s. Many may have one name.
func (s *Stream) NewMutex(name string) *Mutex { return &Mutex{stream: s, name: name, id: NewID()} }

// Lock is as [sync.Mutex.Lock].
func (m *Mutex) Lock() {
	if !m.stream.Enabled() {
		m.mu.Lock()
		return
	}
	site := m.site(goplace.Caller(1))
	if !m.mu.TryLock() {
		wait := site.wait.Begin(keyMutex.Uint(m.id))
		m.mu.Lock()
		wait.End()
	}
	m.held = site.hold.Begin(keyMutex.Uint(m.id))
}

// TryLock is as [sync.Mutex.TryLock].
func (m *Mutex) TryLock() bool {
	if !m.mu.TryLock() {
		return false
	}
	if m.stream.Enabled() {
		m.held = m.site(goplace.Caller(1)).hold.Begin(keyMutex.Uint(m.id))
	}
	return true
}

// Unlock is as [sync.Mutex.Unlock], so any goroutine may call it.
func (m *Mutex) Unlock() {
	if m.held.ID() != 0 {
		m.held.End()
		m.held = Scope{}
	}
	m.mu.Unlock()
}

func (m *Mutex) site(address uintptr) lockSite {
	var known []lockSite
	if sites := m.sites.Load(); sites != nil {
		known = *sites
	}
	for _, site := range known {
		if site.address == address {
			return site
		}
	}
	place, kind := At(goplace.Of(address)), WithKind(stream.KindLock)
	site := lockSite{
		address: address,
		hold:    m.stream.Tracepoint(stream.Lock, m.name, place, kind),
		wait:    m.stream.Tracepoint(stream.Wait, "wait for "+m.name, place, kind),
	}
	more := append(slices.Clip(known), site)
	m.sites.Store(&more)
	return site
}
