package mpi

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/source/adapter/adaptertest"
)

// The IDs of the strings that every script has.
const (
	mpiSend = 1 + iota
	mpiRecv
	mpiWait
	mpiTest
	mpiIprobe
	mpiStart
	mpiBcastInit
	mpiPcontrol
	world
	pair
	undefined
)

// wildcard is none as a record holds it.
const wildcard = ^uint64(0)

// script feeds written records to a decoder. Time passes by 10 before each step.
type script struct {
	*adaptertest.Process
	newThread func(*adapter.Track) adapter.Decoder
	threads   map[uint64]adapter.Decoder
}

func newScript(t *testing.T) *script {
	s := &script{Process: adaptertest.New(t), threads: make(map[uint64]adapter.Decoder)}
	for id, text := range map[uint32]string{
		mpiSend: "MPI_Send", mpiRecv: "MPI_Recv", mpiWait: "MPI_Wait", mpiTest: "MPI_Test", mpiIprobe: "MPI_Iprobe", mpiStart: "MPI_Start",
		mpiBcastInit: "MPI_Bcast_init", mpiPcontrol: "MPI_Pcontrol", world: "1 2 4 0 0-3 - -", pair: "77 2 4 9 2 3 1,0",
	} {
		s.Strings.Define(id, []byte(text))
	}
	s.newThread = newDecoder(s.Process.Process)
	return s
}

func (s *script) on(track uint64) adapter.Decoder {
	s.Now += 10
	if s.threads[track] == nil {
		s.threads[track] = s.newThread(s.NewTrack(track))
	}
	return s.threads[track]
}

func (s *script) writeOn(track uint64, kind record.Kind, args ...uint64) {
	s.on(track).Record(&record.Record{Header: record.NewHeader(kind, len(args), 0), Args: args})
}

func (s *script) write(kind record.Kind, args ...uint64) { s.writeOn(1, kind, args...) }

func (s *script) wait(d time.Duration) { s.Now += d }

func (s *script) exit(track uint64) {
	s.on(track).End()
	delete(s.threads, track)
}

// finish ends the process as a replay does, and returns all notifications, but for the definitions of the world.
// Each is without its stream and, on track 1, without its track.
func (s *script) finish() (lines []string) {
	s.Now += 10
	for _, atEnd := range s.AtEnd {
		atEnd()
	}
	for _, track := range slices.Sorted(maps.Keys(s.threads)) {
		s.threads[track].End()
	}
	shorten := strings.NewReplacer(" on 1: mpi", "", ": mpi", "", "function_", "", "MPI_", "")
	for _, line := range s.Take() {
		if !strings.Contains(line, "members=0-3") {
			lines = append(lines, shorten.Replace(line))
		}
	}
	return lines
}
