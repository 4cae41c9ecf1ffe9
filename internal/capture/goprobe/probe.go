// Package goprobe writes the notifications of a Go program into rings, one for
// each P, from which a recorder drains them.
//
// Invariants:
//
//  1. A P's ring is written only while pinned to that P, so it has one producer.
//  2. Nothing blocks while pinned: that would hang the garbage collector. A
//     goroutine that must wait unpins first, and starts again on whatever P it
//     then has.
//  3. A point's definition is delivered before its first record, under defining. If it
//     cannot be, the notification is counted as lost and the next one tries again.
//  4. The time is read last, while pinned, so a ring is in order of time.
//  5. A goroutine waits only while the recorder's heartbeat goes on, and does not say
//     that its output is blocked.
//  6. Goroutines that record are not ordered for the race detector, as package race
//     says, except by making a ring. That happens under sharing.
package goprobe

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/puzpuzpuz/xsync/v3"

	"github.com/weft/weft/internal/capture/clock"
	"github.com/weft/weft/internal/capture/race"
	"github.com/weft/weft/internal/capture/ring"
	"github.com/weft/weft/internal/capture/sched"
	"github.com/weft/weft/internal/format/record"
)

// Transport connects a probe to a recorder.
type Transport interface {
	// Share returns zeroed memory that the recorder will drain as a ring. The
	// first is the ring of definitions.
	Share(size int, first bool) ([]byte, error)
	// Wake asks the recorder to drain now. It returns false if that is gone for good.
	Wake() bool
}

// Probe is one recording of a process.
type Probe struct {
	Only, Exclude []string // streams; set before the probe is used

	clock     clock.Source
	settings  ring.Settings
	transport Transport
	sites     *xsync.MapOf[Point, *Site]

	control   atomic.Pointer[ring.Writer] // nil until attached; written under sharing
	lostEarly atomic.Uint64               // before that
	stoppedAt atomic.Uint64               // the heartbeat at which patience ran out, xor ring.Closed
	gone      atomic.Bool
	napping   race.HiddenMutex

	defining race.HiddenMutex // guards lastID, and the writing of control
	lastID   uint32

	sharing    sync.Mutex
	complained bool

	lanes [4096]atomic.Pointer[lane] // by P, and written under sharing; what other Ps raise is counted as lost
}

// Handler lets a Probe be added to a stream registry as a listener, with N as
// stream.Notification. The registry knows the type, and calls Site.Write.
type Handler[N any] struct{ *Probe }

// Notify is never called.
func (Handler[N]) Notify(N) {}

// New returns a probe that attaches to the recorder at its first notification.
func New(settings ring.Settings, transport Transport) *Probe {
	if race.Enabled {
		sched.Goroutine() // whose first call synchronises
	}
	return &Probe{clock: settings.Clock, settings: settings, transport: transport, sites: xsync.NewMapOf[Point, *Site]()}
}

// Wants reports whether a stream is to be recorded.
func (p *Probe) Wants(stream string) bool {
	return (len(p.Only) == 0 || slices.Contains(p.Only, stream)) && !slices.Contains(p.Exclude, stream)
}

const definitionsSize = 1 << 20

// Attach connects to the recorder now. Under the race detector it makes the rings too.
func (p *Probe) Attach() {
	if p.attached() == nil || !race.Enabled {
		return
	}
	for index := range runtime.GOMAXPROCS(0) {
		p.addLane(index)
	}
}

// attached returns the ring of definitions, or nil if the recorder cannot be reached.
func (p *Probe) attached() *ring.Writer {
	if control := p.control.Load(); control != nil {
		return control
	}
	p.sharing.Lock()
	defer p.sharing.Unlock()
	if p.control.Load() == nil {
		if w, ok := p.share(definitionsSize, true); ok {
			p.control.Store(&w)
			p.reportEarlyLosses()
		}
	}
	return p.control.Load()
}

// share needs sharing.
func (p *Probe) share(size int, first bool) (w ring.Writer, ok bool) {
	if p.heartbeat() == ring.Closed {
		return w, false
	}
	memory, err := p.transport.Share(ring.HeaderSize+size, first)
	if err == nil {
		w, err = ring.NewWriter(memory)
	}
	if err != nil {
		p.wake() // to learn whether trying again is any use
		// Until it has attached, the probe has no other way to say that it is losing events.
		if first && !p.complained && p.heartbeat() != ring.Closed {
			fmt.Fprintln(os.Stderr, "weft: events are being lost, because the recorder cannot be reached:", err)
			p.complained = true
		}
	}
	return w, err == nil
}

func (p *Probe) addLane(index int) bool {
	p.sharing.Lock()
	defer p.sharing.Unlock()
	if index < len(p.lanes) && p.lane(index) == nil {
		if w, ok := p.share(p.settings.Bytes, false); ok {
			p.lanes[index].Store(&lane{Writer: w})
		}
	}
	return p.lane(index) != nil
}

// define returns the ID of s, or 0.
//
//go:norace
func (p *Probe) define(s *Site) uint32 {
	control := p.attached()
	if control == nil {
		return 0
	}
	p.defining.Lock()
	defer p.defining.Unlock()
	if id := s.id.Load(); id != 0 {
		return id
	}
	blob := s.point.encode()
	for patience := p.newWait(); ; {
		ok, wake := control.MakeRoom(ring.Words(1, blob))
		if wake {
			p.wake()
		}
		if ok {
			break
		}
		if !patience.nap() {
			return 0
		}
	}
	p.lastID++
	control.Put(record.NewHeader(record.String, 1, 0)|record.HasBlob, 0, []uint64{uint64(p.lastID)}, blob)
	race.Hide()
	s.id.Store(p.lastID)
	race.Show()
	return p.lastID
}

// lose counts a notification that has no ring to be counted in.
func (p *Probe) lose() {
	p.lostEarly.Add(1)
	p.reportEarlyLosses()
}

func (p *Probe) reportEarlyLosses() {
	if control := p.control.Load(); control != nil {
		control.LoseMany(p.lostEarly.Swap(0))
	}
}

func (p *Probe) wake() {
	if p.heartbeat() == ring.Closed {
		return
	}
	race.Hide()
	defer race.Show()
	if !p.transport.Wake() {
		p.gone.Store(true)
	}
}

func (p *Probe) heartbeat() uint64 {
	switch control := p.control.Load(); {
	case p.gone.Load():
		return ring.Closed
	case control == nil:
		return 0
	default:
		return control.Heartbeat()
	}
}

// As in the native probe. Patience is counted in naps and not by the clock, so
// that it does not run out while the whole job is suspended.
const (
	firstNap   = 50 * time.Microsecond
	longestNap = 2 * time.Millisecond
	patience   = 5 * time.Second
)

// wait is one goroutine's wait for room.
type wait struct {
	probe        *Probe
	beat         uint64
	next, silent time.Duration
	total        time.Duration
}

func (p *Probe) newWait() wait { return wait{probe: p, next: firstNap} }

// nap sleeps a little, or returns false if the recorder has stopped or is blocked.
func (w *wait) nap() bool {
	if beat := w.probe.heartbeat(); beat != w.beat {
		w.beat, w.silent = beat, 0
	}
	if w.silent >= patience {
		w.probe.stoppedAt.Store(w.beat ^ ring.Closed)
	}
	if w.beat == ring.Closed || w.beat == ring.Blocked || w.probe.stoppedAt.Load() == w.beat^ring.Closed {
		return false
	}
	// Package time is avoided: in a testing/synctest bubble it would not wait, and
	// would move the program's clock. Goroutines sleep in turn, since each that
	// sleeps in the system takes a thread.
	start := clock.Monotonic()
	w.probe.napping.Lock()
	for clock.Monotonic()-start < int64(w.next) {
		runtime.Gosched()
		sleep(int64(w.next) - (clock.Monotonic() - start))
	}
	w.probe.napping.Unlock()
	w.total, w.silent, w.next = w.total+time.Duration(clock.Monotonic()-start), w.silent+w.next, min(2*w.next, longestNap)
	return true
}
