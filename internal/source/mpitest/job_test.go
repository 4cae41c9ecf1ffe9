package mpitest_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// ends returns the ends of the spans in a file.
func ends(t *testing.T, path string) (lines []string) {
	f := xpti.New()
	f.Subscribe(subscriber.Func(func(n stream.Notification) {
		if n.Type().IsEnd() {
			lines = append(lines, fmt.Sprint(n.Name(), ":", n.Payload().Payload().Line, " ", n.Kind(), " ", n.Time(), " ", n.Truncated()))
		}
	}), subscriber.Options{})
	summary, err := recording.Replay(f, path)
	require.NoError(t, err)
	assert.True(t, summary.Complete)
	assert.Empty(t, summary.Notes)
	return lines
}

func TestCallsEndWhenTheirPeersAllow(t *testing.T) {
	paths, err := mpitest.Job{Ranks: 2, Latency: time.Millisecond}.Write(t.TempDir(), func(r mpitest.Rank) {
		if r.Number == 0 {
			r.Range("solve", 3*time.Second)
			r.At(10).Send(1, 7, 800)
			r.At(11).Send(1, 7, mpitest.EagerLimit+1)
		} else {
			r.At(20).Probe(0, 7)
			r.At(21).Wait(r.At(22).AnySource().Irecv(0, 7))
			r.Work(time.Second)
			r.At(23).Recv(0, 7)
			r.Work(time.Second)
		}
		r.At(30).Scan(8)
		r.At(31).Bcast(1, 8)
	})
	require.NoError(t, err)
	assert.Equal(t, []string{
		"MPI_Init:1 init 0s false", "solve:0 range 3s false", "MPI_Send:10 send 3s false", "MPI_Send:11 send 4.002s false",
		"MPI_Scan:30 collective 4.003s false", "MPI_Bcast:31 collective 5.004s false", "MPI_Finalize:2 finalize 5.005s false",
	}, ends(t, paths[0]))
	assert.Equal(t, []string{
		"MPI_Init:1 init 0s false", "MPI_Probe:20 probe 3.001s false", "MPI_Irecv:22 receive 3.001s false", "MPI_Wait:21 wait 3.001s false",
		"MPI_Recv:23 receive 4.002s false", "MPI_Scan:30 collective 5.003s false", "MPI_Bcast:31 collective 5.004s false",
		"MPI_Finalize:2 finalize 5.005s false",
	}, ends(t, paths[1]))
}

func TestADeadlockIsKilled(t *testing.T) {
	paths, err := mpitest.Job{Ranks: 2, KillAfter: time.Minute}.Write(t.TempDir(), func(r mpitest.Rank) { r.At(5).Recv(1-r.Number, 0) })
	require.NoError(t, err)
	assert.Equal(t, []string{"MPI_Init:1 init 0s false", "MPI_Recv:5 receive 1m0s true"}, ends(t, paths[1]))
}
