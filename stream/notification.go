package stream

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/internal/capture/clock"
	"github.com/weft/weft/internal/capture/job"
	"github.com/weft/weft/internal/capture/sched"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
)

// Process is a traced process. Compare processes by pointer: a PID can be
// reused, and stays the same across exec. Handlers must not change one.
type Process struct {
	PID  int
	Name string
	Host string

	// Ranked says that a launcher such as mpirun gave it Rank. Ranks is how many
	// the job has, or 0 if the launcher did not say.
	Ranked      bool
	Rank, Ranks int

	// Origin is the moment from which the times of its notifications count.
	Origin time.Time
	// RecordedFrom is when the recording that it is in began. It is 0 except in the later of several files.
	RecordedFrom time.Duration
	// RecordedUntil is when that recording ended. It is 0 until a replay has played all of its file.
	RecordedUntil time.Duration
	// Stopped is set by a replay that leaves out the rest of the process, before it ends what is open.
	Stopped bool
	// Ended is set by a replay after the last notification of the process.
	Ended bool
}

var thisProcess = sync.OnceValue(func() *Process {
	executable, _ := os.Executable()
	place := job.Find(os.Getenv)
	return &Process{
		PID: os.Getpid(), Name: filepath.Base(executable), Host: place.Host, Ranked: place.Ranked, Rank: place.Rank, Ranks: place.Ranks,
		Origin: clock.Origin(),
	}
})

// TrackKind says what sort of thing a [Track] is.
type TrackKind uint32

// The kinds of track.
const (
	ThreadTrack    TrackKind = iota + 1 // numbered from 1 in the order of their first events
	GoroutineTrack                      // numbered as in a stack trace
	DeviceTrack                         // its notifications arrive late: in order among themselves, but not with other tracks
	SystemTrack                         // what the system saw of a thread from outside, such as samples. It has no spans, and its ID is the system's
)

// Track is a sequence of things that happen one after another. Tracks are
// comparable.
type Track struct {
	Process *Process
	ID      uint64
	Kind    TrackKind
}

// Occurrence is the part of a notification that differs each time. Sources
// fill one in for [Point.Replay]; handlers read it through the methods of
// [Notification], which document the fields.
type Occurrence struct {
	ID, Parent uint64
	Time       time.Duration
	Track      Track
	Attrs      metadata.Set
	Stack      *payload.Frame
	Inferred   bool
	Truncated  bool
}

// Notification is one thing that happened. It is valid only during the call
// that it was passed to, and on that goroutine; [Notification.Clone] keeps it.
type Notification struct {
	// Four words are the most that the compiler keeps in registers.
	point  *Point
	detail *Occurrence // nil when there is nothing more to say
	id     uint64
	time   int64
}

const unstamped = math.MinInt64

// Point returns where n comes from. It suits as a map key.
func (n Notification) Point() *Point { return n.point }

// Stream returns the stream that n belongs to.
func (n Notification) Stream() *Stream { return n.point.stream }

// Type returns what happened.
func (n Notification) Type() Type { return n.point.origin.Type }

// Kind returns the runtime's own name for what happened.
func (n Notification) Kind() Kind { return n.point.origin.Kind }

// Activity returns how the time in the span counts.
func (n Notification) Activity() Activity { return n.point.origin.Activity }

// Payload returns the place in the program. It is never nil.
func (n Notification) Payload() *payload.Interned { return n.point.origin.Payload }

// Name returns the name of the payload.
func (n Notification) Name() string { return n.Payload().Name() }

// ID returns the number that the begin and the end of a span share, and that no
// other open span of that type in the process has. For a retained event, it is
// the event's ID. It is zero for an instant that has no need of one.
func (n Notification) ID() uint64 { return n.id }

// Parent returns the ID of the span that the source named as the cause of this
// one, or zero. That span may be on another track.
func (n Notification) Parent() uint64 {
	if n.detail == nil {
		return 0
	}
	return n.detail.Parent
}

// Time returns when it happened, counted from the start of the trace or, inside
// a running program, of the process.
//
// Inside a running program the clock is read before dispatch only if one of
// the listeners asked for that. Otherwise each call of Time reads it.
func (n Notification) Time() time.Duration {
	if n.time == unstamped {
		return time.Duration(clock.Now())
	}
	return time.Duration(n.time)
}

// Track returns where it happened.
func (n Notification) Track() Track {
	if n.detail == nil || n.detail.Track.Process == nil {
		return thisGoroutine()
	}
	return n.detail.Track
}

func thisGoroutine() Track {
	return Track{Process: thisProcess(), ID: sched.Goroutine(), Kind: GoroutineTrack}
}

// Attrs returns the attributes, which the caller must not change.
func (n Notification) Attrs() metadata.Set {
	if n.detail == nil {
		return nil
	}
	return n.detail.Attrs
}

// Stack returns the innermost frame of a sample's call stack, and nil for any other notification.
func (n Notification) Stack() *payload.Frame {
	if n.detail == nil {
		return nil
	}
	return n.detail.Stack
}

// Inferred reports that the runtime did not signal n at this time: weft derived
// it from other events.
func (n Notification) Inferred() bool { return n.detail != nil && n.detail.Inferred }

// Truncated reports that n stands in for a begin or an end that is not in the
// trace, because the program died or records were lost. The span's real extent
// is unknown. A truncated notification is also inferred.
func (n Notification) Truncated() bool { return n.detail != nil && n.detail.Truncated }

// Clone returns a copy of n that stays valid.
func (n Notification) Clone() Notification {
	o := &Occurrence{
		ID: n.id, Parent: n.Parent(), Time: n.Time(), Track: n.Track(),
		Attrs: slices.Clone(n.Attrs()), Stack: n.Stack(), Inferred: n.Inferred(), Truncated: n.Truncated(),
	}
	return Notification{point: n.point, detail: o, id: o.ID, time: int64(o.Time)}
}
