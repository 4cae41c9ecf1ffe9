//go:build linux

package export_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/export"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

var everything subscriber.Selection

func finishOTF2(t require.TestingT, e *export.Export, dir string, summary recording.Summary) *otf2Archive {
	notes, err := e.Finish(summary)
	require.NoError(t, err)
	a := readOTF2(t, dir)
	a.notes = notes
	return a
}

// otf2Of exports traces as the command does.
func otf2Of(t *testing.T, selection subscriber.Selection, paths ...string) *otf2Archive {
	dir := t.TempDir()
	e := stream.Must(export.NewOTF2(dir, selection))
	summary, err := e.Replay(recording.ReplayOptions{To: selection.To}, paths...)
	require.NoError(t, err)
	return finishOTF2(t, e, dir, summary)
}

// script notifies an export of whatever a test makes up.
type script struct {
	framework *xpti.Framework
	streams   map[string]*stream.Stream
	payloads  *payload.Table
	lastID    uint64
}

func newScript() *script {
	return &script{framework: xpti.New(), streams: make(map[string]*stream.Stream), payloads: payload.NewTable()}
}

// scriptedOTF2 is otf2Of for a script.
func scriptedOTF2(t require.TestingT, dir string, selection subscriber.Selection, play func(*script)) *otf2Archive {
	s := newScript()
	e := stream.Must(export.NewOTF2(dir, selection))
	subscription := s.framework.Subscribe(e, subscriber.Options{})
	play(s)
	require.NoError(t, subscription.Err())
	return finishOTF2(t, e, dir, recording.Summary{Complete: true})
}

func (s *script) point(streamName, name string, origin stream.Origin) *stream.Point {
	if s.streams[streamName] == nil {
		s.streams[streamName] = stream.Must(s.framework.Streams().Register(streamName))
	}
	origin.Payload = stream.Must(s.payloads.Intern(payload.Payload{Name: name}))
	return s.streams[streamName].Point(origin)
}

// region returns a point of the stream "app".
func (s *script) region(name string) *stream.Point {
	return s.point("app", name, stream.Origin{Type: stream.Region})
}

type scriptedSpan struct {
	point *stream.Point
	track stream.Track
	id    uint64
}

func (s *script) begin(point *stream.Point, on stream.Track, now time.Duration, attrs ...metadata.Attr) scriptedSpan {
	return s.beginIn(0, point, on, now, attrs...)
}

func (s *script) beginIn(parent uint64, point *stream.Point, on stream.Track, now time.Duration, attrs ...metadata.Attr) scriptedSpan {
	s.lastID++
	point.Replay(&stream.Occurrence{ID: s.lastID, Parent: parent, Time: now, Track: on, Attrs: attrs})
	return scriptedSpan{point, on, s.lastID}
}

func (s scriptedSpan) end(now time.Duration, attrs ...metadata.Attr) {
	s.point.End().Replay(&stream.Occurrence{ID: s.id, Time: now, Track: s.track, Attrs: attrs})
}

func threadOf(p *stream.Process, id uint64) stream.Track {
	return stream.Track{Process: p, ID: id, Kind: stream.ThreadTrack}
}

func (a *otf2Archive) locationNames() (names []string) {
	for _, l := range a.locations {
		names = append(names, l.name)
	}
	return names
}

// lines returns those events of a location whose names have any of some words, or all, each after its time.
func (a *otf2Archive) lines(l *otf2Location, words ...string) (lines []string) {
	for _, e := range l.events {
		if len(words) == 0 || slices.ContainsFunc(words, func(word string) bool { return strings.Contains(e.name, word) }) {
			lines = append(lines, strings.Join(slices.Concat([]string{time.Duration(e.time).String(), e.name}, a.arguments(e), e.attributes), " "))
		}
	}
	return lines
}

func (a *otf2Archive) arguments(e otf2Event) (words []string) {
	switch e.name {
	case "ENTER", "LEAVE":
		return []string{a.regions[e.args[0]].name}
	case "PROGRAM_BEGIN":
		return []string{a.strings[e.args[0]]}
	case "PROGRAM_END":
		return nil
	}
	for _, n := range e.args {
		if n == undefined {
			words = append(words, "-")
		} else {
			words = append(words, fmt.Sprint(n))
		}
	}
	return words
}

func (a *otf2Archive) count(name string) (n int) {
	for _, l := range a.locations {
		for _, e := range l.events {
			if e.name == name {
				n++
			}
		}
	}
	return n
}

// otf2Visit is an enter and its leave.
type otf2Visit struct {
	location   *otf2Location
	region     otf2Region
	begin, end uint64
	attributes []string // of both
}

func (a *otf2Archive) visits() (visits []otf2Visit) {
	for _, l := range a.locations {
		var open []otf2Event
		for _, e := range l.events {
			switch e.name {
			case "ENTER":
				open = append(open, e)
			case "LEAVE":
				enter := open[len(open)-1]
				open = open[:len(open)-1]
				visits = append(visits, otf2Visit{l, a.regions[e.args[0]], enter.time, e.time, slices.Concat(enter.attributes, e.attributes)})
			}
		}
	}
	return visits
}

// peerOf returns the location that a rank of a communicator is, as seen from a process.
func (a *otf2Archive) peerOf(from *otf2Location, comm, rank uint64) *otf2Location {
	c := a.comms[comm]
	isInA := slices.ContainsFunc(c.a, func(l *otf2Location) bool { return l.process == from.process })
	switch {
	case c.a == nil:
		return []*otf2Location{from}[rank]
	case c.b != nil && isInA:
		return c.b[rank]
	default:
		return c.a[rank]
	}
}

// pairs matches sends with receives as a reader does: on each channel in the order in which they were posted.
// It returns "SENDER>RECEIVER BYTES" for each, if both have the same bytes, and how many are left over.
func (a *otf2Archive) pairs() (pairs []string, leftOver int) {
	type channel struct{ comm, from, to, tag uint64 }
	sent, received := make(map[channel][]uint64), make(map[channel][]uint64)
	for _, l := range a.locations {
		var receives []*otf2Event
		posted := make(map[uint64]*otf2Event)
		for _, e := range l.events {
			switch e.name {
			case "MPI_SEND", "MPI_ISEND":
				c := channel{e.args[1], l.process, a.peerOf(l, e.args[1], e.args[0]).process, e.args[2]}
				sent[c] = append(sent[c], e.args[3])
			case "MPI_RECV":
				receives = append(receives, &e)
			case "MPI_IRECV_REQUEST":
				posted[e.args[0]] = new(otf2Event)
				receives = append(receives, posted[e.args[0]])
			case "MPI_IRECV":
				*posted[e.args[4]] = e
			}
		}
		for _, e := range receives {
			if e.name != "" {
				c := channel{e.args[1], a.peerOf(l, e.args[1], e.args[0]).process, l.process, e.args[2]}
				received[c] = append(received[c], e.args[3])
				leftOver++
			}
		}
	}
	for c, sizes := range sent {
		both := min(len(sizes), len(received[c]))
		require.Equal(a.t, sizes[:both], append([]uint64{}, received[c][:both]...), "a reader would pair the wrong messages on %+v", c)
		for _, size := range sizes[:both] {
			pairs = append(pairs, fmt.Sprint(c.from, ">", c.to, " ", size))
		}
		leftOver += len(sizes) - 2*both
	}
	slices.Sort(pairs)
	return pairs, leftOver
}
