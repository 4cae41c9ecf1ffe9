package stream

import (
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"

	"github.com/weft/weft/internal/capture/goprobe"
	"github.com/weft/weft/internal/goruntime"
	"github.com/weft/weft/payload"
)

// Handler receives notifications.
type Handler interface {
	// Notify is called on the goroutine that notifies, so calls from different
	// goroutines run at the same time. n is valid until it returns.
	Notify(n Notification)
}

// Watcher is implemented by a [Handler] that wants to know when streams begin
// and end.
type Watcher interface {
	// StreamInit is called when s is initialised, or, if it already is, before
	// the handler gets its first notification.
	StreamInit(s *Stream)
	// StreamFinish is called when s is finalised.
	StreamFinish(s *Stream)
}

// Listener is a [Handler] with a statement of what it wants to receive.
type Listener struct {
	Handler Handler
	Streams []string // none means all but "go.runtime"
	Types   []Type   // none means all; a begin and its end are two

	// Accept, if set, narrows the choice further. It is asked when listeners
	// change or a point is made, not for each notification, and must not call
	// the registry.
	Accept func(kind Kind, place *payload.Interned) bool

	// Timed has the clock read before any handler runs. See [Notification.Time].
	Timed bool

	// Panicked, if set, is called once after Handler has panicked and been removed.
	Panicked func(err error)
}

type listener struct {
	Listener
	registry *Registry
	probe    *goprobe.Probe      // if Handler is a recorder's
	told     map[*Stream]*string // the initialisation of each stream that it takes to be live
	removed  atomic.Bool
}

func (l *listener) hearsStream(s *Stream) bool {
	goesUnnamed := len(l.Streams) == 0 && (s.name != goruntime.Stream || goruntime.IsHearer(l.Handler))
	return (goesUnnamed || slices.Contains(l.Streams, s.name)) && (l.probe == nil || l.probe.Wants(s.name))
}

func (l *listener) hearsType(t Type) bool {
	return len(l.Types) == 0 || slices.Contains(l.Types, t)
}

// Listen adds a listener, and returns a function that removes it.
//
// The handler gets every notification that begins after Listen returns and
// before stop is called, exactly once, and none that begins after stop returns.
// stop does not wait, so a handler may call it, and a notification that another
// goroutine had begun may still arrive afterwards.
func (r *Registry) Listen(config Listener) (stop func()) {
	config.Streams, config.Types = slices.Clone(config.Streams), slices.Clone(config.Types)
	l := &listener{Listener: config, registry: r, told: make(map[*Stream]*string)}
	if handler, ok := config.Handler.(goprobe.Handler[Notification]); ok {
		l.probe = handler.Probe
	}
	for s := r.join(l); s != nil; s = r.join(l) {
		l.catchUp(s)
	}
	return func() { l.remove() }
}

// join adds l if it knows the state of every stream. Otherwise it returns one that
// l must first be told of, which cannot be done under the lock.
func (r *Registry) join(l *listener) *Stream {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.streams, l.isBehind); i >= 0 {
		return r.streams[i]
	}
	if !l.removed.Load() {
		r.listeners = append(slices.Clip(r.listeners), l)
		r.reroute()
	}
	return nil
}

// isBehind needs Registry.mu.
func (l *listener) isBehind(s *Stream) bool {
	version, live := l.told[s]
	return live != s.live || live && version != s.version.Load()
}

func (l *listener) catchUp(s *Stream) {
	for news := l.nextNews(s); news != nil; news = l.nextNews(s) {
		l.tell(s, news)
	}
}

func (l *listener) nextNews(s *Stream) func(Watcher, *Stream) {
	l.registry.mu.Lock()
	defer l.registry.mu.Unlock()
	switch {
	case !l.isBehind(s):
		return nil
	case l.told[s] != nil:
		delete(l.told, s)
		return Watcher.StreamFinish
	default:
		l.told[s] = s.version.Load()
		return Watcher.StreamInit
	}
}

// remove reports whether this was the call that removed l.
func (l *listener) remove() bool {
	r := l.registry
	r.mu.Lock()
	defer r.mu.Unlock()
	if l.removed.Swap(true) {
		return false
	}
	r.listeners = slices.DeleteFunc(slices.Clone(r.listeners), func(other *listener) bool { return other == l })
	r.reroute()
	return true
}

func (l *listener) tell(s *Stream, news func(Watcher, *Stream)) {
	watcher, ok := l.Handler.(Watcher)
	if !ok || !l.hearsStream(s) || l.removed.Load() {
		return
	}
	defer func() { l.survive(recover()) }()
	news(watcher, s)
}

// survive takes the result of recover.
func (l *listener) survive(panicked any) {
	if panicked != nil && l.remove() && l.Panicked != nil {
		l.Panicked(fmt.Errorf("subscriber %T panicked and was detached: %v\n%s", l.Handler, panicked, debug.Stack()))
	}
}
