//go:build linux

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/format/tracefile"
	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/stream"
)

// quickestMessage returns the least time from a send of mpi_pingpong.c to its receive, as a dump has them.
func (s *mpiShell) quickestMessage() time.Duration {
	const rounds = 200
	times := map[string]*[2][]time.Duration{"message_sent": {}, "message_received": {}}
	for line := range strings.Lines(s.weft("dump", "--json", rankTraces).stdout) {
		var n struct {
			Time time.Duration `json:"time_ns"`
			Rank int
			Kind string
		}
		require.NoError(s, json.Unmarshal([]byte(line), &n))
		if byRank := times[n.Kind]; byRank != nil {
			byRank[n.Rank] = append(byRank[n.Rank], n.Time)
		}
	}
	var transits []time.Duration
	for from, sent := range times["message_sent"] {
		received := times["message_received"][1-from]
		require.Equal(s, []int{rounds, rounds}, []int{len(sent), len(received)})
		for i := range sent {
			transits = append(transits, received[i]-sent[i])
		}
	}
	return slices.Min(transits)
}

func TestRanksOfOneHostShareAClock(t *testing.T) {
	forMPIs(t, []mpiLibrary{openMPI}, func(s *mpiShell) {
		require.Zero(s, s.recordRanks(2, s.buildMPI("mpi_pingpong.c")).status)
		assert.GreaterOrEqual(s, s.quickestMessage(), time.Duration(0))
		assert.Empty(s, s.reportOf(rankTraces).Notes)
	})
}

func TestAHostWhoseClockIsWrong(t *testing.T) {
	forMPIs(t, []mpiLibrary{mpich, openMPI}, func(s *mpiShell) {
		const onItsOwnHost = `SLURMD_NODENAME=node${OMPI_COMM_WORLD_RANK:-$PMI_RANK} exec "$@"`
		out := s.runRanks(2, "sh", "-c", onItsOwnHost, "sh", weftPath, "record", "-o", rankTraces+"/%h.%r.weft", s.buildMPI("mpi_pingpong.c"))
		require.Zero(s, out.status, out.stderr)
		truth := s.reportOf(rankTraces)
		assert.Empty(s, truth.Notes)

		const name = rankTraces + "/node1.1.weft"
		file := s.read(name)
		start := stream.Must(tracefile.NewReader(bytes.NewReader(file))).Start
		for _, offset := range []time.Duration{3 * time.Hour, -time.Minute} {
			s.write(name, append(tracefile.AppendHeader(nil, start.Add(offset)), file[tracefile.HeaderSize:]...))
			assert.GreaterOrEqual(s, s.quickestMessage(), time.Duration(0))
			corrected := s.reportOf(rankTraces)
			assert.InEpsilon(s, truth.Wall, corrected.Wall, 0.2)
			require.Len(s, corrected.Notes, 1)
			assert.Contains(s, corrected.Notes[0], fmt.Sprint("the times of host node1 were corrected by up to ", offset.Abs()))
		}
	})
}

func TestFourThousandHosts(t *testing.T) {
	native.Slow(t)
	s := newShell(t)
	const ranks, steps = 4096, 10
	job := mpitest.Job{Ranks: ranks, Latency: 2 * time.Microsecond, Host: func(rank int) mpitest.Host {
		return mpitest.Host{Name: fmt.Sprint("node", rank), Offset: time.Duration(rank*37%101-50) * time.Minute, Drift: float64(rank*13%61-30) * 1e-5}
	}}
	_, err := job.Write(s.path("job"), func(r mpitest.Rank) {
		for step := range steps {
			r.Work(100*time.Millisecond + time.Duration((r.Number+step*409)*7919%ranks)*time.Microsecond)
			r.Sendrecv((r.Number+1)%ranks, (r.Number+ranks-1)%ranks, 0, 8)
			r.Allreduce(8)
		}
	})
	require.NoError(t, err)
	out, kiB := s.peakMemory(weftPath, "report", "--json", "job")
	var r table
	require.NoError(t, json.Unmarshal([]byte(out), &r))
	assert.InEpsilon(t, steps*(104096*time.Microsecond), r.Wall, 1e-3)
	require.Len(t, r.Notes, 1)
	assert.Contains(t, r.Notes[0], "were corrected by up to 50m0s")
	assert.Less(t, kiB, 1_000_000_000>>10)
	t.Log(kiB, " KiB; ", r.Notes[0])
}
