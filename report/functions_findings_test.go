package report_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/trace/samples"
	"github.com/weft/weft/report"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

func onlyFinding(t *testing.T, r *report.Result) model.Finding {
	t.Helper()
	require.Len(t, r.Findings, 1)
	return r.Findings[0]
}

// serialGap leaves from 10 ms to 210 ms between two regions, which are at a line unless that is 0.
func serialGap(line int) *script {
	s := newScript(stream.ThreadTrack)
	s.line = line
	s.uses(1, 220*ms, samples.Usage{Interval: 220 * ms, Running: 220 * ms, HasSamples: true})
	return s.openMP(func() time.Duration { return s.share("spawn", s.share("spawn", 0, 10*ms, 10*ms)+200*ms, 10*ms, 10*ms) })
}

func TestSerialCodeNamesItsFunctions(t *testing.T) {
	const rest = " for 200 ms, while other threads idled for 200 ms; " +
		"it ran pack at app.c:12 (75%, mostly in libc.so.6) and check at app.c:20 (20%)"
	for line, want := range map[int][2]string{
		7: {"the code after spawn at app.c:7", "the code from there to spawn at app.c:7 ran alone" + rest + "; pack is called from step < main"},
		0: {"pack at app.c:12", "serial code, with 75% of its samples in this function, ran alone" + rest + "; called from step < main"},
	} {
		without := onlyFinding(t, serialGap(line).result())
		s := serialGap(line)
		s.runs(1, 0, 10*ms, "main:1"+fork+"body:3")
		s.runs(1, 10*ms, 160*ms, "main:2 step:4 pack:12 libc.so.6!memcpy")
		s.runs(1, 160*ms, 200*ms, "main:2 step:5 check:20")
		s.runs(1, 200*ms, 210*ms, "main:2 step:6 slight:30")
		f := onlyFinding(t, s.result())
		assert.Equal(t, want, [2]string{f.Label(), f.Message})
		assert.Equal(t, []string{"pack 0s 150ms", "check 40ms 40ms"}, timesOf(f.Sampled.Functions))
		assert.Equal(t, without.Cost, f.Cost)
		assert.Equal(t, without.Remedy, f.Remedy)
	}
}

func TestSerialCodeOfManyFunctionsIsCalledAfterTheirCaller(t *testing.T) {
	s := serialGap(0)
	for i := range time.Duration(4) {
		s.runs(1, (10+50*i)*ms, (60+50*i)*ms, fmt.Sprintf("main:2 iterate:4 part%d:9 libblas.so.3!zgemm", i))
	}
	f := onlyFinding(t, s.result())
	assert.Equal(t, "iterate at app.c:4", f.Label())
	assert.Equal(t, []string{"spawn", "spawn"}, []string{f.After.Name, f.Before.Name})
	assert.Contains(t, f.Remedy, "make several calls of libblas.so.3 at once")
}

func TestARegionOfALibraryIsFixedInItsCaller(t *testing.T) {
	s := newScript(stream.ThreadTrack)
	s.openMP(func() time.Duration { return s.share("spawn", 0, 100*ms, 10*ms) })
	for i := range s.events {
		s.events[i].place.Module = "libfftw3.so"
	}
	s.runs(1, 0, 100*ms, "main:1 density:5 libfftw3.so!spawn"+fork+"libfftw3.so!forward")
	f := onlyFinding(t, s.result())
	assert.Contains(t, f.Message, "; spawn is called from density < main")
	assert.Contains(t, f.Remedy, "this region is libfftw3.so's: have density give it larger pieces of work or only one thread")
}

func TestAFindingPrefersANameToAnOffset(t *testing.T) {
	for frames, want := range map[string]string{
		"main libmesh.so!refine libmesh.so!libmesh.so+0x40 libc.so.6!memcpy":       "refine",
		"app+0x10 app+0x20 libblas.so.3!dgemm_ libblas.so.3!pack libc.so.6!memcpy": "dgemm_",
		"app+0x10 app+0x20 libc.so.6!memcpy":                                       "app+0x20",
	} {
		s := serialGap(0)
		s.runs(1, 10*ms, 210*ms, frames)
		assert.Equal(t, want, onlyFinding(t, s.result()).Name)
	}
}

func TestAFewSamplesNameNoFunction(t *testing.T) {
	s := serialGap(0)
	s.runs(1, 10*ms, 13*ms, "main:2 pack:12")
	assert.Equal(t, onlyFinding(t, serialGap(0).result()), onlyFinding(t, s.result()))
}

// The shares must not pass for shares of the finding's time.
func TestSerialCodeThatMostlySleptKeepsItsPlace(t *testing.T) {
	s := serialGap(0)
	s.runs(1, 10*ms, 30*ms, "main:2 pack:12")
	f := onlyFinding(t, s.result())
	assert.Equal(t, "the code after spawn", f.Label())
	assert.Contains(t, f.Message, "; samples show only 20.0 ms of work in it: pack at app.c:12 (100%)")
}

func TestImbalanceNamesWhatOnlyTheBusiestRan(t *testing.T) {
	s := newScript(stream.ThreadTrack)
	s.openMP(func() time.Duration { return s.share("step", 0, 60*ms, 100*ms) })
	s.runs(1, 0, 60*ms, "main:1 advance:2"+fork+"body:3 cells:10")
	s.runs(2, 0, 60*ms, worker+"body:3 cells:10")
	s.runs(2, 60*ms, 100*ms, worker+"body:4 boundary:20")
	f := onlyFinding(t, s.result())
	assert.Equal(t, []string{"boundary 40ms 40ms", "cells 60ms 60ms"}, timesOf(f.Sampled.Functions))
	assert.Contains(t, f.Message, "; the busiest ran boundary at app.c:20 (40%) and cells at app.c:10 (60%)")
	assert.Equal(t, []string{"advance", "main"}, f.Sampled.Callers)
}

func TestAWaitNamesWhatTheLateRankRan(t *testing.T) {
	r := jobOf(t, 3, func(r rank) {
		r.At(9).Barrier()
		for range 10 {
			r.Run(40*ms, "main", "step", "cells")
			if r.Number == 1 {
				r.Run(30*ms, "main", "step", "refine")
			}
			r.At(10).Allreduce(8)
		}
	})
	assert.Equal(t, []string{"cells 1.2s 1.2s", "refine 300ms 300ms", "main 0s 1.5s", "step 0s 1.5s"}, timesOf(r.Functions))
	assert.Equal(t, []string{"collective_wait at 10 by rank 1: 300ms"}, faultsOf(r))
	f := onlyFinding(t, r)
	assert.Equal(t, []string{"refine 270ms 270ms", "cells 360ms 360ms"}, timesOf(f.Sampled.Functions))
	assert.Contains(t, f.Message,
		"which was in refine (43%) and cells (57%), called from step < main, in the code between one MPI_Allreduce at app.c:10 and the next")
	requireSpansUnchanged(t, r)
}
