package recording_test

import (
	"fmt"

	"github.com/weft/weft/internal/format/record"
)

// The kinds of adapter/mpi/records.go.
const (
	mpiEnter, mpiSend, mpiPost, mpiCollective, mpiAwait         record.Kind = 0x600, 0x601, 0x602, 0x603, 0x604
	mpiLeave, mpiReceived, mpiFound, mpiCompleted, mpiCancelled record.Kind = 0x608, 0x609, 0x60a, 0x60b, 0x60c
	mpiWithdrawn, mpiPolled, mpiControl                         record.Kind = 0x60d, 0x610, 0x611
)

// The IDs of the first strings of each sort.
const firstFunction, firstComm = 2000, 3000

type mpiFunction struct {
	name  string
	class uint64
}

// mpiFunctions has the collectives last.
var mpiFunctions = []mpiFunction{
	{"MPI_Init", 0}, {"MPI_Finalize", 1}, {"MPI_Send", 2}, {"MPI_Isend", 3}, {"MPI_Recv", 4}, {"MPI_Irecv", 5}, {"MPI_Sendrecv", 6},
	{"MPI_Probe", 8}, {"MPI_Waitall", 9}, {"MPI_Test", 10}, {"MPI_Put", 16}, {"MPI_File_write", 17},
	{"MPI_Barrier", 12}, {"MPI_Allreduce", 12}, {"MPI_Iallreduce", 13}, {"MPI_Bcast", 12}, {"MPI_Reduce", 12}, {"MPI_Scan", 12},
	{"MPI_Neighbor_allgather", 12}, {"MPI_Comm_split", 14},
}

const mpiCollectives, mpiComms = 8, 5

// mpiDefinitions has the functions, and as communicators the world, the same backwards with
// neighbours, one between the even and the odd ranks, one that is huge, and one that makes no sense.
func mpiDefinitions(rank, ranks int) (all []*record.Record) {
	for i, function := range mpiFunctions {
		all = append(all, definition(record.String, function.name, firstFunction+uint64(i)))
	}
	last := ranks - 1
	sides := []string{fmt.Sprintf("0-%d/2", last), fmt.Sprintf("1-%d/2", last)}
	for i, groups := range [mpiComms]string{
		fmt.Sprintf("0-%d - -", last), fmt.Sprintf("%d-0 - 0,1", last), sides[rank%2] + " " + sides[1-rank%2] + " -", "0-16777215 - -", "9,9,x 0- /",
	} {
		all = append(all, definition(record.String, fmt.Sprint(i+1, rank, ranks, 0)+" "+groups, firstComm+uint64(i)))
	}
	return all
}

// usually returns a likely value, but now and then any number.
func (s *script) usually(likely int) uint64 {
	if s.below(16) == 15 {
		return s.number()
	}
	return uint64(likely)
}

// counted mostly numbers the messages or the collectives of a series as a probe does.
func (s *script) counted(series ...uint64) uint64 {
	key := fmt.Sprint(s.process, series)
	if s.counts == nil {
		s.counts = make(map[string]int)
	}
	s.counts[key]++
	return s.usually(s.counts[key])
}

// mpiRecord takes a number below 248.
func (s *script) mpiRecord(n int) (record.Kind, []uint64) {
	const mostComms = 16 // most of which stand for the world
	comm := s.usually(firstComm + max(s.below(mostComms)+mpiComms-mostComms, 0))
	request, peer, tag := s.usually(max(s.below(6)-2, 0)), s.usually(s.below(s.ranks+1)-1), s.usually(s.below(8)/7)
	index := s.below(len(mpiFunctions))
	if n < 60 {
		index = len(mpiFunctions) - 1 - index%mpiCollectives
	}
	function, class := s.usually(firstFunction+index), s.usually(int(mpiFunctions[index].class))
	switch last := uint64(n % 2); {
	case n < 60:
		return mpiCollective, []uint64{function, comm, 0, class, request, s.counted(comm, function), s.usually(-min(s.below(4), 1)), s.usually(8), s.usually(8)}
	case n < 110:
		return mpiSend, []uint64{function, comm, class, request, peer, tag, s.usually(8), s.counted(uint64(mpiSend), comm, peer, tag)}
	case n < 160:
		return mpiReceived, []uint64{comm, last, request, peer, tag, s.usually(8), s.counted(uint64(mpiReceived), comm, peer, tag)}
	case n < 175:
		return mpiPost, []uint64{function, comm, class, request, peer, tag}
	case n < 185:
		return []record.Kind{mpiEnter, mpiAwait}[last], append([]uint64{function, comm, class}, s.numbers(s.below(4))...)
	case n < 195:
		return mpiPolled, []uint64{function, class, s.usually(s.below(3)), s.number(), s.number()}
	case n < 197:
		return mpiControl, []uint64{function, last}
	case n < 220:
		return mpiLeave, s.numbers(max(s.below(8)-5, 0))
	case n < 232:
		return mpiCompleted, []uint64{last, request, s.number()}
	case n < 241:
		return []record.Kind{mpiFound, mpiCancelled, mpiWithdrawn}[n%3], []uint64{comm, uint64(s.below(2)), request, peer, tag, 8, s.number()}
	default: // also the kinds that are added later
		return mpiEnter + record.Kind(s.below(32)), append([]uint64{function, comm}, s.numbers(s.below(8))...)
	}
}
