package recording_test

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/sample"
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/sampled"
	"github.com/weft/weft/internal/format/tracefile"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/internal/source/sampletest"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

func isFromOutside(n stream.Notification) bool { return n.Track().Kind == stream.SystemTrack }

// hearAll is hear for every stream.
func hearAll(t *testing.T, options recording.ReplayOptions, paths ...string) (heard []stream.Notification, _ recording.Summary) {
	t.Helper()
	f := xpti.New()
	f.Subscribe(subscriber.Func(func(n stream.Notification) { heard = append(heard, n.Clone()) }), subscriber.Options{})
	summary, err := recording.ReplayWith(f, options, paths...)
	require.NoError(t, err)
	return heard, summary
}

// assertSameReplay requires that the second paths add nothing but samples and scheduling.
func assertSameReplay(t *testing.T, options recording.ReplayOptions, without, with []string) {
	t.Helper()
	want, wantSummary := hearAll(t, options, without...)
	heard, summary := hearAll(t, options, with...)
	require.True(t, slices.ContainsFunc(heard, isFromOutside))
	assert.Equal(t, describeAll(want), describeAll(slices.DeleteFunc(heard, isFromOutside)))
	summary.Notifications = wantSummary.Notifications
	for i := range summary.Notes {
		for j := range with {
			summary.Notes[i] = strings.ReplaceAll(summary.Notes[i], with[j], without[j])
		}
	}
	assert.Equal(t, wantSummary, summary)
}

func TestSamplesChangeNothingElseInAReplay(t *testing.T) {
	drifting := hostsOf(mpitest.Host{Name: "a"}, mpitest.Host{Name: "b", Offset: 5 * time.Millisecond, Drift: 1e-4})
	job := simulate(t, mpitest.Job{Ranks: 2, Latency: time.Microsecond, Host: drifting}, steps(20, shift))
	assertSameReplay(t, recording.ReplayOptions{}, job, sampletest.Everywhere(t, job...))
	assertSameReplay(t, recording.ReplayOptions{Ranks: func(rank int) bool { return rank > 0 }}, job, sampletest.Everywhere(t, job...))
	assertSameReplay(t, recording.ReplayOptions{}, job, append(sampletest.Everywhere(t, job[0]), job[1]))

	long := writeFiles(t, longRun())
	for _, to := range []time.Duration{1000, 25_000, 51_500} {
		assertSameReplay(t, recording.ReplayOptions{To: to}, long, sampletest.Everywhere(t, long...))
	}
}

// A launcher is the first process of each file, and has no rank.
func TestFilesAreInTheOrderOfTheirPrograms(t *testing.T) {
	paths := sampletest.Everywhere(t, writeJob(t)...)
	reversed := slices.Clone(paths)
	slices.Reverse(reversed)
	var order []string
	_, err := recording.ReplayEach(recording.ReplayOptions{}, func(file *recording.File) (func() error, error) {
		return func() error { order = append(order, file.Path); return nil }, nil
	}, reversed...)
	require.NoError(t, err)
	assert.Equal(t, paths, order)
}

func TestAJobThatHasOnlySamplesHasRanks(t *testing.T) {
	const rank, ranks = 1, 3
	paths := writeFiles(t, craft(func(c *crafted) {
		c.define(record.Process, "plain\x00host", 7, rank+1, ranks)
		c.put(1, sampled.Track, sampled.ThreadEnd, 0, 7, 0)
	}))
	heard, summary := hearAll(t, recording.ReplayOptions{Ranks: func(r int) bool { return r > 0 }}, paths...)
	assert.Len(t, heard, 1)
	assert.Equal(t, []recording.RankRange{{First: 1, Last: 2}}, summary.Ranks)
}

func TestProcessesThatHaveOnlySamplesDoNotCountAsProbed(t *testing.T) {
	many := adapter.Processes.Most + 1
	summary, _, err := replayCrafted(t, xpti.New(), craft(func(c *crafted) {
		for i := range many {
			c.put(i+1, sampled.Track, sampled.ThreadEnd, 0, 7, 0)
		}
	}))
	require.NoError(t, err)
	assert.EqualValues(t, many, summary.Notifications)
}

// tenSeconds has a sample every 100 ms, whose stack tells its time.
func tenSeconds(t *testing.T) (without, with string) {
	without = simulate(t, mpitest.Job{Ranks: 1}, func(r mpitest.Rank) {
		for range 10_000 {
			r.Range("step", time.Millisecond)
		}
	})[0]
	return without, sampletest.Add(t, without, func(trace *sampletest.Trace) {
		for at := 50 * time.Millisecond; at < trace.End; at += 100 * time.Millisecond {
			trace.Processes[0].Thread(1000, 1).Sample(at, "main", "solve", at.String())
		}
	})
}

// countWholeStacks takes samples whose stacks tell their times, which count from start.
func countWholeStacks(t *testing.T, heard []stream.Notification, start time.Duration) (count int) {
	for _, n := range heard {
		if n.Kind() != sample.CPU {
			continue
		}
		var names []string
		for frame := n.Stack(); frame != nil; frame = frame.Caller {
			names = append(names, frame.Place.Name())
		}
		require.Equal(t, []string{fmt.Sprint(start + n.Time()), "solve", "main"}, names)
		count++
	}
	return count
}

func TestAWindowHasWholeStacksAndWhatIsToldLate(t *testing.T) {
	const to, interval, wakesAt = 20_000, 1000, 90_000
	path := sampletest.Add(t, writeFiles(t, longRun())[0], func(trace *sampletest.Trace) {
		for at := time.Duration(interval); at < wakesAt; at += interval {
			trace.Processes[0].Thread(1, 1).Sample(at, "main", "solve", at.String())
		}
		trace.Processes[0].Thread(2, 0).Blocks(to-1, wakesAt)
		trace.Processes[0].Thread(3, 0).Blocks(to+1, wakesAt)
	})
	heard, summary := hearAll(t, recording.ReplayOptions{To: to}, path)
	require.True(t, summary.StoppedEarly)
	assert.Equal(t, (to+pastEnd)/interval, countWholeStacks(t, heard, 0), "samples stop with the events")
	waits := slices.DeleteFunc(heard, func(n stream.Notification) bool { return n.Kind() != sample.OffCPU })
	require.Len(t, waits, 1)
	assert.EqualValues(t, 2, waits[0].Track().ID, "its wait began in the window")
}

func TestARankIsReadToItsEndWithItsSamples(t *testing.T) {
	const samples = 10_000
	without := simulate(t, mpitest.Job{Ranks: 1}, func(r mpitest.Rank) {
		r.Barrier()
		r.Range("step", (samples+1)*time.Millisecond)
	})[0]
	with := sampletest.Add(t, without, func(trace *sampletest.Trace) {
		for i := range time.Duration(samples) {
			at := (i + 1) * time.Millisecond
			trace.Processes[0].Thread(1000, 1).Sample(at, "main", "solve", at.String())
		}
	})
	heard, summary := hearAll(t, recording.ReplayOptions{To: time.Millisecond}, with)
	assert.False(t, summary.StoppedEarly)
	assert.Equal(t, samples, countWholeStacks(t, heard, 0))
}

func cutOf(t *testing.T, path string, from, to time.Duration) (string, tracefile.Piece) {
	file, err := os.ReadFile(path)
	require.NoError(t, err)
	reader, err := tracefile.NewReader(bytes.NewReader(file))
	require.NoError(t, err)
	var out bytes.Buffer
	piece, err := reader.Cut(&out, from, to)
	require.NoError(t, err)
	return writeFiles(t, out.Bytes())[0], piece
}

func TestACutHasWholeStacksAndTheSameEvents(t *testing.T) {
	const from, to = 3500 * time.Millisecond, 5500 * time.Millisecond
	without, with := tenSeconds(t)
	plainCut, plainPiece := cutOf(t, without, from, to)
	cut, piece := cutOf(t, with, from, to)
	require.Equal(t, plainPiece, piece)
	heard, _ := hearAll(t, recording.ReplayOptions{}, cut)
	assert.Equal(t, 30, countWholeStacks(t, heard, piece.From))
	assertSameReplay(t, recording.ReplayOptions{}, []string{plainCut}, []string{cut})
}

func TestACutThatLacksOnlySamplesIsOfAFinishedRun(t *testing.T) {
	const programEnds = 100
	path := writeFiles(t, craft(func(c *crafted) {
		c.startProcess(1, 0)
		c.signal(1, programEnds)
		c.put(1, 0, record.ProcessEnd, 0, 0)
		c.put(2, sampled.Track, sampled.Missed, 0, 7, 0, 1)
		c.seal(tracefile.Seal, 0)
		c.put(2, sampled.Track, sampled.ThreadEnd, 0, 7, 0)
		c.put(2, 0, record.ProcessEnd, 0, 0)
	}))[0]
	cut, _ := cutOf(t, path, 0, programEnds)
	_, summary := hearAll(t, recording.ReplayOptions{}, cut)
	assert.False(t, summary.Unfinished)
	assert.Zero(t, summary.Discarded)
}
