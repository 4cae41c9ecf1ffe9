package mpi

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft/weft/internal/format/record"
	_ "github.com/weft/weft/internal/seeded"
)

func TestABlockingReceiveEndsWithWhatItGot(t *testing.T) {
	s := newScript(t)
	s.write(post, mpiRecv, world, uint64(receiveCall), 0, wildcard, wildcard)
	s.write(received, world, 1, 0, 3, 5, 64, 2)
	assert.Equal(t, []string{
		"10 begin Recv #1 comm=1",
		"20 signal Recv parent=1 comm=1 peer=3 tag=5 bytes=64 sequence=2",
		"20 end Recv #1 comm=1 peer=3 tag=5 bytes=64",
	}, s.finish())
}

func TestACommunicatorIsDefinedAtItsFirstUse(t *testing.T) {
	s := newScript(t)
	for sequence := range uint64(2) {
		s.write(collective, mpiStart, pair, mpiBcastInit, uint64(localRequestCall), 8+sequence, 1+sequence, 3, 0, 4)
		s.write(leave)
	}
	assert.Equal(t, []string{
		"10 begin Start #1 comm=77 root=3 bytes=0 received_bytes=4",
		"10 metadata Start parent=1 comm=77 world_rank=2 world_size=4 job=9 members=2 remote=3 sources=1,0",
		"10 signal Start parent=1 comm=77 root=3 bytes=0 received_bytes=4 operation=bcast sequence=1 request=8",
		"20 end Start #1",
		"30 begin Start #2 comm=77 root=3 bytes=0 received_bytes=4",
		"30 signal Start parent=2 comm=77 root=3 bytes=0 received_bytes=4 operation=bcast sequence=2 request=9",
		"40 end Start #2",
	}, s.finish())
}

func TestASendThatFailsIsWithdrawn(t *testing.T) {
	s := newScript(t)
	s.write(send, mpiSend, world, uint64(sendCall), 0, 3, 5, 64, 2)
	s.write(withdrawn, world, 0, 0, 3, 5, 64, 2)
	s.write(leave, 15)
	assert.Equal(t, []string{
		"10 begin Send #1 comm=1 peer=3 tag=5 bytes=64",
		"10 signal Send parent=1 comm=1 peer=3 tag=5 bytes=64 sequence=2",
		"20 signal Send parent=1 comm=1 peer=3 tag=5 bytes=64 sequence=2",
		"30 end Send #1 error=15",
	}, s.finish())
}

func TestATraceMayStartAndStopInsideCalls(t *testing.T) {
	s := newScript(t)
	s.write(received, world, 0, 7, 3, 5, wildcard, 0)
	s.write(completed, 1, 8)
	s.write(await, mpiWait, 0, uint64(waitCall), 9)
	s.write(await, 0, 0, 0, 10)
	assert.Equal(t, []string{
		"10 begin (unknown) #1 truncated",
		"10 signal (unknown) parent=1 comm=1 peer=3 tag=5 request=7",
		"20 signal (unknown) parent=1 request=8",
		"20 end (unknown) #1",
		"30 begin Wait #2",
		"50 signal Wait parent=2 request=9 inferred",
		"50 signal Wait parent=2 request=10 inferred",
		"50 end Wait #2 truncated",
	}, s.finish())
}

func TestACallWhoseEndIsMissingAwaitsNothing(t *testing.T) {
	s := newScript(t)
	s.write(await, mpiWait, 0, uint64(waitCall), 9)
	s.on(1).Gap()
	s.write(post, mpiRecv, world, uint64(receiveCall), 0, 3, 5)
	s.write(enter, mpiSend, 0, uint64(sendCall))
	s.write(leave)
	assert.Equal(t, []string{
		"10 begin Wait #1",
		"20 end Wait #1 truncated",
		"30 begin Recv #2 comm=1 peer=3 tag=5",
		"40 end Recv #2 truncated",
		"40 begin Send #3",
		"50 end Send #3",
	}, s.finish())
}

func TestAnyThreadEndsAPause(t *testing.T) {
	s := newScript(t)
	s.writeOn(1, control, mpiPcontrol, 0)
	s.writeOn(2, control, mpiPcontrol, 1)
	s.writeOn(1, control, mpiPcontrol, 0)
	s.writeOn(1, control, mpiPcontrol, 1)
	assert.Equal(t, []string{
		"10 region_begin Pcontrol #1 truncated",
		"10 region_end Pcontrol #1",
		"20 on 2 region_begin Pcontrol #2",
		"30 on 2 region_end Pcontrol #2",
		"40 region_begin Pcontrol #3",
		"50 region_end Pcontrol #3 truncated",
	}, s.finish())
}

func TestAPauseOutlivesItsThread(t *testing.T) {
	s := newScript(t)
	s.on(1)
	s.writeOn(2, control, mpiPcontrol, 1)
	s.exit(2)
	s.writeOn(1, control, mpiPcontrol, 0)
	assert.Equal(t, []string{
		"20 on 2 region_begin Pcontrol #1",
		"30 on 2 region_end Pcontrol #1 inferred",
		"30 region_begin Pcontrol #2 inferred",
		"40 region_end Pcontrol #2",
	}, s.finish())
}

func TestOperationsAreNamedAfterTheirBlockingFunctions(t *testing.T) {
	for function, want := range map[string]string{
		"MPI_Ibcast_c": "bcast", "MPI_Neighbor_alltoallw_init_c": "neighbor_alltoallw", "MPI_Comm_idup_with_info": "comm_dup_with_info",
		"MPI_Intercomm_merge": "intercomm_merge", "MPI_Finalize": "finalize",
	} {
		assert.Equal(t, want, operationOf(function))
	}
}

func TestAnyRecordsGiveACleanStream(t *testing.T) {
	kinds := []record.Kind{enter, send, post, collective, await, leave, received, found, completed, cancelled, withdrawn, polled, polled, polled, control, control + 1}
	rapid.Check(t, func(r *rapid.T) {
		s := newScript(t)
		tracks := rapid.Uint64Range(1, 2)
		arg := rapid.OneOf(rapid.Uint64Range(0, 2), rapid.Uint64Range(0, undefined), rapid.Uint64())
		write := func(r *rapid.T) {
			s.writeOn(tracks.Draw(r, "track"), rapid.SampledFrom(kinds).Draw(r, "kind"), rapid.SliceOfN(arg, 0, 10).Draw(r, "args")...)
		}
		r.Repeat(map[string]func(*rapid.T){
			"write": write, "write more": write, "write still more": write,
			"gap":  func(r *rapid.T) { s.on(tracks.Draw(r, "track")).Gap() },
			"exit": func(r *rapid.T) { s.exit(tracks.Draw(r, "track")) },
		})
		for _, track := range slices.Sorted(maps.Keys(s.threads)) {
			s.exit(track)
		}
		open, latest := make(map[string]string), make(map[string]int)
		for _, line := range s.Take() {
			fields := strings.Fields(line) // the time, "on", the track, the stream and the type
			track, typ := fields[2], fields[4]
			_, id, _ := strings.Cut(line, "#")
			id, _, _ = strings.Cut(id, " ")
			if strings.HasPrefix(typ, "region_") {
				track = "of pauses"
			}
			time, _ := strconv.Atoi(fields[0])
			require.True(r, latest[track] <= time && time <= int(s.Now), line)
			latest[track] = time
			switch {
			case strings.HasSuffix(typ, "_begin"):
				require.NotContains(r, open, track, line)
				open[track] = id
			case strings.HasSuffix(typ, "_end"):
				require.Equal(r, open[track], id, line)
				delete(open, track)
			default:
				require.Contains(r, line, " parent="+open[track])
			}
		}
		assert.Empty(r, open)
	})
}
