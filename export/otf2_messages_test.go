//go:build linux

package export_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/adapter/mpi"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

const lacksOtherSide = "some messages or collectives lack their other side, so Scalasca cannot replay this archive"

// ringOf passes messages whose sizes are the numbers of their steps.
func ringOf(steps uint64) func(mpitest.Rank) {
	return func(r mpitest.Rank) {
		for step := range steps {
			r.Range("work", time.Duration(1+r.Number%3)*ms)
			r.Wait(r.Irecv((r.Number+r.Ranks-1)%r.Ranks, 0), r.Isend((r.Number+1)%r.Ranks, 0, step+1))
			r.Allreduce(8)
		}
	}
}

func TestOTF2HasMessagesAndCollectives(t *testing.T) {
	a := otf2Of(t, everything, simulate(t, mpitest.Job{Ranks: 3}, func(r mpitest.Rank) {
		pair := r.On(77, 2, 0) // in which rank 2 is 0, and rank 0 is 1
		r.Work(ms)
		switch r.Number {
		case 0:
			pair.At(10).Send(2, 5, 100)
			r.Wait(r.Isend(1, 6, 200))
			pair.Bcast(2, 16)
		case 1:
			r.Wait(r.AnySource().Irecv(0, 6))
		case 2:
			pair.At(20).Recv(0, 5)
			pair.Bcast(2, 16)
		}
		r.Work(2*ms - r.Now())
		r.Wait(r.Iallreduce(8))
	})...)
	assert.Equal(t, []string{"MPI Rank 0 on node", "MPI Rank 1 on node", "MPI Rank 2 on node"}, a.processes)
	assert.Equal(t, []string{"thread 1 of rank 0", "thread 1 of rank 1", "thread 1 of rank 2"}, a.locationNames())
	assert.Equal(t, []otf2Comm{{name: "MPI_COMM_WORLD", a: a.locations}, {name: "Comm 1", a: []*otf2Location{a.locations[2], a.locations[0]}}}, a.comms)
	assert.Equal(t, []string{
		"1ms ENTER MPI_Send at=app.c:10 peer=2 tag=5 bytes=100", "1ms MPI_SEND 0 1 5 100", "1ms LEAVE MPI_Send",
	}, a.lines(a.locations[0])[3:6])
	assert.Equal(t, []string{ // a message has its peer, communicator, tag, bytes and request
		"1ms MPI_SEND 0 1 5 100", "1ms MPI_ISEND 1 0 6 200 1", "1ms MPI_ISEND_COMPLETE 1",
		"1ms MPI_COLLECTIVE_BEGIN", "1.002ms MPI_COLLECTIVE_END 1 1 0 0 16", // its operation, communicator, root, and bytes sent and received
		"2ms NON_BLOCKING_COLLECTIVE_REQUEST 2", "2.001ms NON_BLOCKING_COLLECTIVE_COMPLETE 11 0 - 8 8 2",
	}, a.lines(a.locations[0], "MPI_", "NON_BLOCKING"))
	assert.Equal(t, []string{"1ms MPI_IRECV_REQUEST 1", "1.001ms MPI_IRECV 0 0 6 200 1"}, a.lines(a.locations[1], "RECV"))
	assert.Equal(t, []string{"1.001ms MPI_RECV 1 1 5 100", "1.002ms MPI_COLLECTIVE_END 1 1 0 16 0"}, a.lines(a.locations[2], "RECV", "COLLECTIVE_END"))
	const paradigm = 4
	assert.Subset(t, a.regions, []otf2Region{
		{"MPI_Send", "mpi/send", "MPI", 0, 28, paradigm}, {"MPI_Bcast", "mpi/collective", "MPI", 0, 23, paradigm},
		{"MPI_Iallreduce", "mpi/collective", "MPI", 0, 25, paradigm}, {"MPI_Wait", "mpi/wait", "MPI", 0, 1, paradigm},
	})
	assert.Empty(t, a.notes)
	assert.Equal(t, "true", a.properties["MPI_COMMUNICATION_COMPLETE"])
}

// rankScript makes the calls that package mpitest cannot.
type rankScript struct {
	*script
	track stream.Track
	rank  int64
	now   time.Duration
}

type signal struct {
	kind  stream.Kind
	attrs []metadata.Attr
}

func with(kind stream.Kind, attrs ...metadata.Attr) signal { return signal{kind, attrs} }

func (r *rankScript) call(name string, kind stream.Kind, signals ...signal) {
	r.now++
	call := r.begin(r.point(mpi.Stream, name, stream.Origin{Type: stream.Function, Kind: kind}), r.track, r.now)
	for _, s := range signals {
		origin := stream.Origin{Type: stream.Signal, Kind: s.kind}
		if s.kind == mpi.CommunicatorDefined {
			origin.Type = stream.Metadata
		}
		r.beginIn(call.id, r.point(mpi.Stream, name, origin), r.track, r.now, s.attrs...)
	}
	call.end(r.now)
}

func (r *rankScript) define(comm uint64, size int64, members, remote string) {
	r.call("MPI_Comm_create", mpi.Communicator, with(mpi.CommunicatorDefined, mpi.KeyComm.Uint(comm),
		mpi.KeyWorldRank.Int(r.rank), mpi.KeyWorldSize.Int(size), mpi.KeyMembers.String(members), mpi.KeyRemote.String(remote)))
}

func envelope(comm uint64, peer int64, request uint64) []metadata.Attr {
	return []metadata.Attr{mpi.KeyComm.Uint(comm), mpi.KeyPeer.Int(peer), mpi.KeyTag.Int(3), stream.KeyBytes.Uint(9), mpi.KeyRequest.Uint(request)}
}

func newRank(s *script, rank int64) *rankScript {
	return &rankScript{script: s, track: threadOf(&stream.Process{PID: 100 + int(rank), Name: "app"}, 1), rank: rank}
}

// twoGroups has the groups 2,0 and 3,1 of an intercommunicator, and each rank by itself.
func twoGroups(s *script) {
	const inter, self = 5, 6
	for rank := range int64(4) {
		r, groups := newRank(s, rank), []string{"2,0", "3,1"}
		r.define(inter, 4, groups[rank%2], groups[1-rank%2])
		r.define(self, 4, fmt.Sprint(rank), "")
		r.call("MPI_Sendrecv", mpi.Sendrecv, with(mpi.MessageSent, envelope(inter, 3-rank, 0)...), with(mpi.MessageReceived, envelope(inter, 3-rank, 0)...))
		r.call("MPI_Sendrecv", mpi.Sendrecv, with(mpi.MessageSent, envelope(self, rank, 0)...), with(mpi.MessageReceived, envelope(self, rank, 0)...))
		root := mpi.KeyRoot.Int(0)
		if rank == 2 { // which passed MPI_PROC_NULL
			root = mpi.KeyTag.Int(0)
		}
		r.call("MPI_Bcast", mpi.Collective, with(mpi.CollectiveEntered, mpi.KeyComm.Uint(inter), mpi.KeyOperation.String("bcast"), root))
	}
}

func TestOTF2HasIntercommunicatorsAndSelf(t *testing.T) {
	a := scriptedOTF2(t, t.TempDir(), everything, twoGroups)
	l := a.locations
	assert.Equal(t, []otf2Comm{{"Comm 0", []*otf2Location{l[2], l[0]}, []*otf2Location{l[3], l[1]}}, {name: "Comm 1 (self)"}}, a.comms)
	pairs, leftOver := a.pairs()
	assert.Equal(t, []string{"0>0 9", "0>3 9", "1>1 9", "1>2 9", "2>1 9", "2>2 9", "3>0 9", "3>3 9"}, pairs)
	assert.Zero(t, leftOver)
	const isSelf, inThisGroup = 1<<32 - 2, 1<<32 - 3
	for rank, root := range []uint64{isSelf, 1, inThisGroup, 1} {
		assert.Equal(t, []string{fmt.Sprint("5ns MPI_COLLECTIVE_END 1 0 ", root, " 0 0")}, a.lines(l[rank], "COLLECTIVE_END"))
	}
	assert.Empty(t, a.notes)
}

func oddRequests(s *script) {
	r, request := newRank(s, 0), mpi.KeyRequest.Uint
	r.define(1, 1, "0", "")
	r.call("MPI_Irecv", mpi.Receive, with(mpi.ReceivePosted, envelope(1, 0, 11)...))
	r.call("MPI_Wait", mpi.Wait, with(mpi.RequestCancelled, request(11)))
	r.call("MPI_Isend", mpi.Send, with(mpi.MessageSent, envelope(1, 0, 12)...))
	r.call("MPI_Request_free", mpi.Request, with(mpi.RequestCancelled, request(12)))
	r.call("MPI_Mprobe", mpi.Probe, with(mpi.MessageFound, envelope(1, 0, 13)...))
	r.call("MPI_Imrecv", mpi.Receive, with(mpi.ReceivePosted, envelope(1, 0, 13)...))
	r.call("MPI_Waitall", mpi.Wait, with(mpi.MessageReceived, envelope(1, 0, 13)...), with(mpi.RequestCompleted, request(99)))
	for _, operation := range []string{"neighbor_alltoall", "cart_create"} {
		r.call("MPI_Other", mpi.Collective, with(mpi.CollectiveEntered, mpi.KeyComm.Uint(1), mpi.KeyOperation.String(operation)))
	}
	r.call("MPI_Isend", mpi.Send, with(mpi.MessageSent, envelope(1, 0, 14)...))
	r.call("MPI_Wait", mpi.Wait, with(mpi.RequestCancelled, envelope(1, 0, 14)...))
	r.call("MPI_Send", mpi.Send, with(mpi.MessageSent, envelope(1, 0, 0)...), with(mpi.RequestCancelled, envelope(1, 0, 0)...)) // which fails
	r.define(2, 1, "0,7", "")                                                                                                   // which has a rank that the world lacks
	r.call("MPI_Send", mpi.Send, with(mpi.MessageSent, envelope(2, 0, 0)...), with(mpi.MessageSent, envelope(3, 0, 0)...), with(mpi.MessageSent, envelope(1, 4, 0)...))
}

func TestOTF2EndsOnlyTheRequestsThatItBegan(t *testing.T) {
	a := scriptedOTF2(t, t.TempDir(), everything, oddRequests)
	assert.Equal(t, []string{
		"2ns MPI_IRECV_REQUEST 11", "3ns MPI_REQUEST_CANCELLED 11", "4ns MPI_ISEND 0 0 3 9 12", "5ns MPI_ISEND_COMPLETE 12",
		"6ns MPI_IRECV_REQUEST 13", "8ns MPI_IRECV 0 0 3 9 13", "10ns MPI_COLLECTIVE_BEGIN", "10ns MPI_COLLECTIVE_END 17 0 - 0 0",
		"11ns MPI_ISEND 0 0 3 9 14", "12ns MPI_REQUEST_CANCELLED 14",
	}, a.lines(a.locations[0], "MPI_"))
	assert.Equal(t, []string{
		"sends, receives and collectives that are only calls here, since their communicator or peer is not known: 3",
		"collectives that are only calls here, since OTF2 lacks their operation: 1",
	}, a.notes)
}

// Messages are under way for long, and receives complete out of order. The size of each tells which it is.
func TestNoWindowMakesAnOTF2ReaderPairTheWrongEvents(t *testing.T) {
	paths := simulate(t, mpitest.Job{Ranks: 2}, func(r mpitest.Rank) {
		for step := uint64(1); step <= 4; step++ {
			if r.Number == 0 {
				r.Send(1, 0, 10*step)
				r.Work(ms)
				r.Wait(r.Isend(1, 0, 10*step+1))
				r.Bcast(0, step)
				r.Work(ms)
				continue
			}
			first, second := r.Irecv(0, 0), r.Irecv(0, 0)
			r.Work(2 * ms)
			r.Wait(second)
			r.Work(ms)
			r.Wait(first)
			r.Bcast(0, step)
		}
	})
	var counts []int
	for from := ms / 2; from < 10*ms; from += ms {
		a := otf2Of(t, subscriber.Selection{From: from, To: from + 8*ms}, paths...)
		pairs, _ := a.pairs()
		counts = append(counts, len(pairs))
		var sizes [2][]uint64
		for rank, l := range a.locations {
			for _, e := range l.events {
				if e.name == "MPI_COLLECTIVE_END" {
					sizes[rank] = append(sizes[rank], max(e.args[3], e.args[4]))
				}
			}
		}
		for i := range min(len(sizes[0]), len(sizes[1])) {
			assert.Equal(t, sizes[0][i], sizes[1][i], from)
		}
		assert.Equal(t, "false", a.properties["MPI_COMMUNICATION_COMPLETE"], from)
	}
	assert.Equal(t, []int{3, 4, 3, 2, 3, 2, 1, 0, 0, 0}, counts)
}

func TestOTF2KeepsTheOrderOfReceivesThatWerePostedBeforeTheWindow(t *testing.T) {
	paths := simulate(t, mpitest.Job{Ranks: 2}, func(r mpitest.Rank) {
		if r.Number == 0 {
			r.Work(5 * ms)
			for size := range uint64(3) {
				r.Send(1, 0, size)
			}
			return
		}
		first, second := r.Irecv(0, 0), r.Irecv(0, 0)
		r.Work(2 * ms)
		r.Recv(0, 0)
		r.Wait(second)
		r.Wait(first)
	})
	a := otf2Of(t, subscriber.Selection{From: ms}, paths...)
	assert.Equal(t, []string{"1ms MPI_IRECV_REQUEST 1 truncated=true", "1ms MPI_IRECV_REQUEST 2 truncated=true"}, a.lines(a.locations[1], "REQUEST"))
	pairs, _ := a.pairs()
	assert.Equal(t, []string{"0>1 0", "0>1 1", "0>1 2"}, pairs)
	assert.Empty(t, a.notes)

	a = otf2Of(t, subscriber.Selection{Names: []string{"MPI_Send", "MPI_Recv", "MPI_Wait"}}, paths...)
	pairs, _ = a.pairs()
	assert.Equal(t, []string{"0>1 2"}, pairs)
	assert.Equal(t, []string{"sends, receives and collectives that are only calls here, since a reader would pair them wrongly: 4"}, a.notes)
}
