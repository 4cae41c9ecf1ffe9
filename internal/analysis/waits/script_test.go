package waits_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/weft/weft/adapter/mpi"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// script is a job written as notifications, for what the simulation cannot do. Its times are in milliseconds.
type script struct {
	framework *xpti.Framework
	processes []*stream.Process
	notices   []notice
}

type notice struct {
	point *stream.Point
	stream.Occurrence
	heardAt time.Duration // if that is later than its time
}

// newScript returns one whose ranks have left MPI_Init at those times.
func newScript(joined ...float64) *script {
	s := &script{framework: xpti.New()}
	for rank, at := range joined {
		s.processes = append(s.processes, &stream.Process{PID: rank + 1, Ranked: true, Rank: rank, Ranks: len(joined)})
		s.rank(rank).call(mpi.Init, 1, 0, at, event{mpi.CommunicatorDefined, metadata.Set{
			mpi.KeyComm.Uint(1), mpi.KeyWorldRank.Int(int64(rank)), mpi.KeyWorldSize.Int(int64(len(joined))),
			mpi.KeyMembers.String(fmt.Sprint("0-", len(joined)-1)),
		}})
	}
	return s
}

// thread adds the notifications of one.
type thread struct {
	*script
	track stream.Track
}

func (s *script) rank(rank int) thread { return s.thread(rank, 1) }

func (s *script) thread(rank int, id uint64) thread {
	return thread{s, stream.Track{Process: s.processes[rank], ID: id, Kind: stream.ThreadTrack}}
}

func (t thread) point(on string, origin stream.Origin, name string, line int) *stream.Point {
	origin.Payload = stream.Must(t.framework.Payloads().Intern(payload.Payload{Name: name, File: "app.c", Line: line}))
	return t.framework.NewStream(on, "1").Point(origin)
}

func (t thread) notify(point *stream.Point, id uint64, at float64, attrs ...metadata.Attr) {
	t.notices = append(t.notices, notice{point: point, Occurrence: stream.Occurrence{ID: id, Time: time.Duration(at * float64(ms)), Track: t.track, Attrs: attrs}})
}

// span adds one that has whatever inside adds.
func (t thread) span(on string, origin stream.Origin, name string, line int, begin, end float64, inside func()) {
	point, id := t.point(on, origin, name, line), uint64(len(t.notices)+1)
	t.notify(point, id, begin)
	if inside != nil {
		inside()
	}
	t.notify(point.End(), id, end)
}

// call adds one that may block, and is named after its kind.
func (t thread) call(kind stream.Kind, line int, begin, end float64, events ...event) {
	t.span(mpi.Stream, stream.Origin{Type: stream.Function, Kind: kind, Activity: stream.Sleep}, kind.String(), line, begin, end, func() {
		for _, e := range events {
			origin, at := stream.Origin{Type: stream.Signal, Kind: e.kind, Activity: stream.Background}, end
			switch e.kind {
			case mpi.CommunicatorDefined:
				origin.Type = stream.Metadata
			case mpi.MessageSent, mpi.ReceivePosted, mpi.CollectiveEntered:
				at = begin
			}
			t.notify(t.point(mpi.Stream, origin, kind.String(), line), 0, at, e.attrs...)
		}
	})
}

// polls adds a run of so many that find nothing.
func (t thread) polls(kind stream.Kind, line int, begin, end float64, calls uint64) {
	t.call(kind, line, begin, end)
	t.notices[len(t.notices)-1].Attrs = metadata.Set{mpi.KeyCalls.Uint(calls)}
}

func (t thread) lose(at float64) {
	t.notify(t.point(recording.Stream, stream.Origin{Type: stream.Diagnostics, Kind: recording.Lost, Activity: stream.Overhead}, "lost", 0), 0, at)
}

func (t thread) pause(begin, end float64) {
	t.span(mpi.Stream, stream.Origin{Type: stream.Region, Kind: mpi.Paused, Activity: stream.Background}, "paused", 0, begin, end, nil)
}

// event is an instant of a call.
type event struct {
	kind  stream.Kind
	attrs metadata.Set
}

// message takes a sequence of 0 for none.
func message(kind stream.Kind, peer, tag int, sequence uint64) event {
	return event{kind, metadata.Set{mpi.KeyComm.Uint(1), mpi.KeyPeer.Int(int64(peer)), mpi.KeyTag.Int(int64(tag)), stream.KeyBytes.Uint(8), mpi.KeySequence.Uint(sequence)}}
}

func sent(to int, sequence uint64) event { return message(mpi.MessageSent, to, 0, sequence) }
func received(from int, sequence uint64) event {
	return message(mpi.MessageReceived, from, 0, sequence)
}

func entered(operation string, root int, sequence uint64) event {
	return event{mpi.CollectiveEntered, metadata.Set{
		mpi.KeyComm.Uint(1), mpi.KeyOperation.String(operation), mpi.KeyRoot.Int(int64(root)), mpi.KeySequence.Uint(sequence), mpi.KeyReceived.Uint(8),
	}}
}

func (e event) of(request uint64) event {
	return event{e.kind, append(e.attrs, mpi.KeyRequest.Uint(request))}
}

// play returns a report that has heard the script, whose processes have not yet ended.
func (s *script) play() *report.Report {
	r := report.New()
	s.framework.Subscribe(r, subscriber.Options{})
	slices.SortStableFunc(s.notices, func(a, b notice) int { return cmp.Compare(max(a.Time, a.heardAt), max(b.Time, b.heardAt)) })
	for i := range s.notices {
		s.notices[i].point.Replay(&s.notices[i].Occurrence)
	}
	return r
}

func (s *script) result(t testing.TB) *model.Result {
	r := s.play()
	for _, p := range s.processes {
		p.Ended = true
	}
	result := (*model.Result)(r.Result(recording.Summary{}))
	requireConsistent(t, result.Communication)
	return result
}
