//go:build linux

package export_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/mpi"
	"github.com/weft/weft/export"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

func TestOTF2GivesMissingRanksAPlace(t *testing.T) {
	paths := simulate(t, mpitest.Job{Ranks: 300}, ringOf(1))
	a := otf2Of(t, everything, slices.Delete(slices.Clone(paths), 1, 2)...)
	assert.Equal(t, "MPI Rank 1 (not exported) on unknown host", a.processes[1])
	assert.Equal(t, a.locations, a.comms[0].a)
	pairs, leftOver := a.pairs()
	assert.Len(t, pairs, 298)
	assert.Equal(t, 2, leftOver)
	assert.Equal(t, []string{"ranks that are not in the export, and have an empty location: 1", lacksOtherSide}, a.notes)
	assert.Equal(t, "false", a.properties["MPI_COMMUNICATION_COMPLETE"])

	a = otf2Of(t, everything, paths[7:9]...)
	assert.Equal(t, []string{"thread 1 of rank 7", "thread 1 of rank 8", "no thread of MPI ranks that are not exported"}, a.locationNames())
	assert.Equal(t, []*otf2Location{a.locations[2], a.locations[0], a.locations[1], a.locations[2]}, a.comms[0].a[6:10])
}

func TestOTF2RefusesAWorldThatNoGroupCanHold(t *testing.T) {
	dir := t.TempDir()
	e := stream.Must(export.NewOTF2(dir, everything))
	s := newScript()
	s.framework.Subscribe(e, subscriber.Options{})
	newRank(s, 0).define(1, 1<<24, "0-16777215", "")
	_, err := e.Finish(recording.Summary{})
	require.ErrorContains(t, err, "a group of OTF2 cannot hold more than 1864021 ranks")
	assert.Empty(t, filesBelow(t, dir))
}

func TestOTF2KeepsJobsApart(t *testing.T) {
	for _, names := range [][2]uint64{{0, 0}, {8, 9}} {
		first := simulate(t, mpitest.Job{Ranks: 2, ID: names[0]}, ringOf(1))
		second := simulate(t, mpitest.Job{Ranks: 2, ID: names[1], Start: time.Minute}, ringOf(2))
		a := otf2Of(t, everything, append(first, second...)...)
		assert.Equal(t, []otf2Comm{{name: "MPI_COMM_WORLD", a: a.locations[:2]}, {name: "MPI_COMM_WORLD of job 2", a: a.locations[2:]}}, a.comms)
		assert.Equal(t, "thread 1 of rank 1 of job 2", a.locations[3].name)
		pairs, leftOver := a.pairs()
		assert.Equal(t, []string{"0>1 1", "1>0 1", "2>3 1", "2>3 2", "3>2 1", "3>2 2"}, pairs)
		assert.Zero(t, leftOver)
		assert.Equal(t, []string{"MPI jobs in the archive, each with a world of its own: 2"}, a.notes)
	}
}

func deadlock(r mpitest.Rank) {
	if r.Number == 0 {
		r.Wait(r.Irecv(1, 0))
	} else {
		r.Barrier()
	}
}

func TestOTF2MarksTheCallsOfAKilledJob(t *testing.T) {
	a := otf2Of(t, everything, simulate(t, mpitest.Job{Ranks: 2, KillAfter: time.Second}, deadlock)...)
	var truncated []string
	for _, l := range a.locations {
		truncated = append(truncated, slices.DeleteFunc(a.lines(l), func(line string) bool { return !strings.Contains(line, "truncated") })...)
	}
	assert.Equal(t, []string{
		"1s LEAVE MPI_Wait truncated=true inferred=true",
		"1s MPI_COLLECTIVE_END 0 0 - 0 0 truncated=true inferred=true", "1s LEAVE MPI_Barrier truncated=true inferred=true",
	}, truncated)
	assert.Equal(t, []string{lacksOtherSide}, a.notes)
}

func TestOTF2HasTheRankOfAProcessThatNeverGotOutOfInit(t *testing.T) {
	a := scriptedOTF2(t, t.TempDir(), everything, func(s *script) {
		stuck := newRank(s, 0)
		*stuck.track.Process = stream.Process{PID: 1, Ranked: true, Ranks: 2}
		stuck.call("MPI_Init", mpi.Init)
		s.begin(s.region("setup"), threadOf(&stream.Process{PID: 2, Name: "script", Ranked: true, Rank: 1}, 1), 0).end(1)
		newRank(s, 1).define(1, 2, "0-1", "")
	})
	assert.Equal(t, []string{"thread 1 of rank 0", "thread 1 of rank 1", "thread 1 of script 2 in rank 1"}, a.locationNames())
	assert.Equal(t, a.locations[:2], a.comms[0].a)
	assert.Empty(t, a.notes)
}
