package report_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/kokkos"
	"github.com/weft/weft/adapter/ompt"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

const us, ms, mib = time.Microsecond, time.Millisecond, 1 << 20

// sort is a type, a kind and an activity on a stream.
type sort struct {
	stream string
	stream.Origin
}

func sortOf(on string, t stream.Type, k stream.Kind, a stream.Activity) sort {
	return sort{on, stream.Origin{Type: t, Kind: k, Activity: a}}
}

var (
	initialTask  = sortOf(ompt.Stream, stream.Task, ompt.InitialTask, stream.Active)
	parallel     = sortOf(ompt.Stream, stream.Region, ompt.Parallel, stream.Overhead)
	implicitTask = sortOf(ompt.Stream, stream.Task, ompt.ImplicitTask, stream.Active)
	loop         = sortOf(ompt.Stream, stream.Region, ompt.Loop, stream.Active)
	single       = sortOf(ompt.Stream, stream.Region, ompt.Single, stream.Active)
	barrier      = sortOf(ompt.Stream, stream.Barrier, ompt.Barrier, stream.Overhead)
	wait         = sortOf(ompt.Stream, stream.Wait, ompt.Wait, stream.Sleep)
	idle         = sortOf(ompt.Stream, stream.Wait, ompt.Idle, stream.Sleep)
	critical     = sortOf(ompt.Stream, stream.Lock, ompt.Critical, stream.Active)
	spawn        = sortOf(ompt.Stream, stream.NodeCreate, ompt.Task, stream.Active)
	task         = sortOf(ompt.Stream, stream.Task, ompt.Task, stream.Active)
	taskwait     = sortOf(ompt.Stream, stream.Region, ompt.Taskwait, stream.Overhead)
	taskgroup    = sortOf(ompt.Stream, stream.Region, ompt.Taskgroup, stream.Active)

	kernel     = sortOf(kokkos.Stream, stream.Task, kokkos.ParallelFor, stream.Active)
	section    = sortOf(kokkos.Stream, stream.Region, kokkos.Section, stream.Background)
	allocate   = sortOf(kokkos.Stream, stream.MemAllocBegin, kokkos.Allocate, stream.Overhead)
	deallocate = sortOf(kokkos.Stream, stream.MemReleaseBegin, kokkos.Deallocate, stream.Overhead)
	deepCopy   = sortOf(kokkos.Stream, stream.Transfer, kokkos.DeepCopy, stream.Active)
	finalize   = sortOf(kokkos.Stream, stream.Signal, kokkos.Finalize, stream.Background)

	region   = sortOf("app", stream.Region, 0, stream.Active)
	job      = sortOf("app", stream.Task, 0, stream.Active)
	node     = sortOf("app", stream.NodeCreate, 0, stream.Active)
	edge     = sortOf("app", stream.EdgeCreate, 0, stream.Active)
	starving = sortOf("app", stream.Wait, stream.KindScheduler, stream.Sleep)
	locking  = sortOf("app", stream.Wait, stream.KindLock, stream.Sleep)
	holding  = sortOf("app", stream.Lock, 0, stream.Active)

	lost  = sortOf(recording.Stream, stream.Diagnostics, recording.Lost, stream.Overhead)
	stall = sortOf(recording.Stream, stream.Diagnostics, recording.Stall, stream.Overhead)
)

// script is a made-up trace. It is replayed in order of time, and then of writing.
type script struct {
	events  []event
	process *stream.Process
	tracks  stream.TrackKind
	line    int // of what is written next
	lastID  uint64
}

type event struct {
	sort
	place payload.Payload
	stream.Occurrence
}

func newScript(tracks stream.TrackKind) *script {
	return &script{process: &stream.Process{PID: 1, Name: "app"}, tracks: tracks}
}

func (s *script) add(of sort, name string, track uint64, at time.Duration, id, parent uint64, attrs ...metadata.Attr) {
	place := payload.Payload{Name: name, Line: s.line}
	if s.line != 0 {
		place.File = "src/app.c"
	}
	s.events = append(s.events, event{of, place, stream.Occurrence{
		ID: id, Parent: parent, Time: at, Track: stream.Track{Process: s.process, ID: track, Kind: s.tracks}, Attrs: attrs,
	}})
}

func (s *script) newID() uint64 {
	s.lastID++
	return s.lastID
}

// open begins a span, and returns what ends it.
func (s *script) open(of sort, name string, track uint64, at time.Duration, id, parent uint64, attrs ...metadata.Attr) func(time.Duration) {
	s.add(of, name, track, at, id, parent, attrs...)
	of.Type = of.Type.End()
	return func(at time.Duration) { s.add(of, name, track, at, id, 0, attrs...) }
}

func (s *script) span(of sort, name string, track uint64, from, to time.Duration, attrs ...metadata.Attr) {
	s.open(of, name, track, from, s.newID(), 0, attrs...)(to)
}

// team is a parallel region of two threads, whose body writes what they do and returns when it ends.
func (s *script) team(name string, at time.Duration, body func() time.Duration) time.Duration {
	id := s.newID()
	ends := []func(time.Duration){s.open(parallel, name, 1, at, id, 0)}
	ends = append(ends, s.open(implicitTask, name, 1, at, s.newID(), id), s.open(implicitTask, name, 2, at, s.newID(), id))
	at = body()
	for _, end := range slices.Backward(ends) {
		end(at)
	}
	return at
}

// meet has each thread wait at a barrier, from its arrival until the last.
func (s *script) meet(name string, arrivals ...time.Duration) time.Duration {
	var ends []func(time.Duration)
	for i, at := range arrivals {
		outer := s.open(barrier, name, uint64(i+1), at, s.newID(), 0)
		ends = append(ends, s.open(wait, name, uint64(i+1), at, s.newID(), 0), outer)
	}
	for _, end := range ends {
		end(slices.Max(arrivals))
	}
	return slices.Max(arrivals)
}

// share is a region in which the threads work for so long.
func (s *script) share(name string, at, first, second time.Duration) time.Duration {
	return s.team(name, at, func() time.Duration { return s.meet(name, at+first, at+second) })
}

// openMP puts an initial task around a body that starts at 0.
func (s *script) openMP(body func() time.Duration) *script {
	end := s.open(initialTask, "initial task", 1, 0, s.newID(), 0)
	end(body())
	return s
}

func (s *script) replay(options ...report.Option) (*report.Report, recording.Summary) {
	r := report.New(options...)
	return r, s.play(r)
}

func (s *script) play(to subscriber.Subscriber) recording.Summary {
	f := xpti.New()
	subscription := f.Subscribe(to, subscriber.Options{})
	slices.SortStableFunc(s.events, func(a, b event) int { return cmp.Compare(a.Time, b.Time) })
	s.linkTracks()
	for _, e := range s.events {
		e.Payload = stream.Must(f.Payloads().Intern(e.place))
		stream.Must(f.Streams().Register(e.stream)).Point(e.Origin).Replay(&e.Occurrence)
	}
	if err := subscription.Err(); err != nil {
		panic(err)
	}
	return recording.Summary{Complete: true, Wall: s.events[len(s.events)-1].Time, Notifications: uint64(len(s.events))}
}

func (s *script) result(selection ...subscriber.Selection) *report.Result {
	r, summary := s.replay(report.Narrow(append(selection, subscriber.Selection{})[0]))
	return r.Result(summary)
}

// found is the gist of a finding: its cost is in nanoseconds, or else in bytes.
type found struct {
	kind, name string
	cost       time.Duration
}

func findingsOf(r *report.Result) (all []found) {
	for _, f := range r.Findings {
		all = append(all, found{f.Kind, f.Name, cmp.Or(f.Cost, time.Duration(f.Bytes))})
	}
	return all
}

func rowOf(t *testing.T, r *report.Result, kind, name string) model.Span {
	t.Helper()
	i := slices.IndexFunc(r.Spans, func(s model.Span) bool { return s.Kind == kind && s.Name == name })
	require.GreaterOrEqual(t, i, 0, "no row for %s %s", kind, name)
	return r.Spans[i]
}

func textOf(t *testing.T, r *report.Result, top int, views ...string) string {
	var text strings.Builder
	require.NoError(t, r.WriteText(&text, top, views...))
	return text.String()
}
