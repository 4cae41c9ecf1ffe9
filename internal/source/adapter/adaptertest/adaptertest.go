// Package adaptertest runs a decoder on written records, and gives its notifications as text.
package adaptertest

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// Process is a process whose notifications and notes are kept.
type Process struct {
	*adapter.Process
	Notes []string
	lines []string
}

// New returns a process with no tracks, at time 0.
func New(t testing.TB) *Process {
	f := xpti.New()
	p := new(Process)
	p.Process = &adapter.Process{
		Replay:   &adapter.Replay{Streams: f.Streams(), Payloads: f.Payloads(), Note: func(text string) { p.Notes = append(p.Notes, text) }},
		Identity: new(stream.Process),
	}
	subscription := f.Subscribe(subscriber.Func(func(n stream.Notification) { p.lines = append(p.lines, line(n)) }), subscriber.Options{})
	t.Cleanup(func() {
		if err := subscription.Err(); err != nil {
			t.Error(err)
		}
	})
	return p
}

// NewTrack returns the track of a thread.
func (p *Process) NewTrack(id uint64) *adapter.Track {
	return &adapter.Track{Process: p.Process, Track: stream.Track{Process: p.Identity, ID: id, Kind: stream.ThreadTrack}}
}

// Take returns the notifications since the last call. Each reads like
//
//	5 on 1: stream task_begin name #7 parent=3 key=value truncated
//
// for time 5, track 1 and ID 7. An ID or a parent of 0 is left out.
func (p *Process) Take() []string {
	lines := p.lines
	p.lines = nil
	return lines
}

func line(n stream.Notification) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%d on %d: %s %v %s", n.Time(), n.Track().ID, n.Stream().Name(), n.Type(), n.Name())
	if n.ID() != 0 {
		fmt.Fprintf(&b, " #%d", n.ID())
	}
	if n.Parent() != 0 {
		fmt.Fprintf(&b, " parent=%d", n.Parent())
	}
	for _, attr := range n.Attrs() {
		fmt.Fprintf(&b, " %s=%v", attr.Key.Name(), attr.Value)
	}
	if n.Truncated() {
		b.WriteString(" truncated")
	} else if n.Inferred() {
		b.WriteString(" inferred")
	}
	return b.String()
}

// BytesPerName returns how much memory a decoder and its process's definitions keep for each
// distinct name, beside the name's payload and points. The function use defines a name and
// writes a span with it. The names are numbered from 1.
func BytesPerName(t testing.TB, newDecoder func(*adapter.Process) func(*adapter.Track) adapter.Decoder,
	use func(p *adapter.Process, d adapter.Decoder, number uint32, name string),
) int {
	const names = 100_000
	f := xpti.New()
	replay := &adapter.Replay{Streams: f.Streams(), Payloads: f.Payloads(), Note: func(text string) { t.Error(text) }}
	p := &adapter.Process{Replay: replay, Identity: new(stream.Process)}
	d := newDecoder(p)(&adapter.Track{Process: p, Track: stream.Track{Process: p.Identity, ID: 1, Kind: stream.ThreadTrack}})
	for number := uint32(1); number <= names; number++ {
		use(p, d, number, fmt.Sprintf("a name that is long enough to be noticed if it is kept twice, %d", number))
	}
	if replay.Notifications != 2*names {
		t.Errorf("%d names made %d notifications", names, replay.Notifications)
	}
	with := liveBytes()
	runtime.KeepAlive(d)
	runtime.KeepAlive(p)
	without := liveBytes()
	runtime.KeepAlive(f)
	return (with - without) / names
}

func liveBytes() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}
