package recording_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/tracefile"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

var everything recording.ReplayOptions

// skewedJob has a host that is ahead, one that is behind, and a true one in the middle.
var skewedJob = mpitest.Job{Ranks: 3, Host: hostsOf(mpitest.Host{Offset: 2 * time.Hour, Drift: 2e-4}, mpitest.Host{Offset: -time.Second, Drift: -3e-4})}

func rewrite(t *testing.T, path string, change func([]byte) []byte) {
	require.NoError(t, os.WriteFile(path, change(stream.Must(os.ReadFile(path))), 0o644))
}

func TestTheHostInTheMiddleKeepsItsClock(t *testing.T) {
	corrected, truth := bothWays(t, skewedJob, steps(50, allreduce))
	assert.WithinDuration(t, truth.Start, corrected.Start, 10*time.Microsecond)
	assert.InDelta(t, truth.Wall, corrected.Wall, float64(10*time.Microsecond))
	assert.Equal(t, []string{
		"the times of hosts node0, node1 were corrected by up to 2h0m0s and 300 ppm, since messages arrived before they were sent; clocks now agree to about 2µs",
	}, corrected.Notes)
}

func TestOffsetsAloneAreFoundExactly(t *testing.T) {
	for _, latency := range []time.Duration{0, latency} {
		job := mpitest.Job{Ranks: 3, Latency: latency, Host: hostsOf(mpitest.Host{Offset: 50 * 365 * 24 * time.Hour}, mpitest.Host{Offset: -77 * time.Microsecond})}
		corrected := timelineOf(t, everything, stream.Must(job.Write(t.TempDir(), steps(30, patterns["chain"])))...)
		job.Host = nil
		truth := timelineOf(t, everything, stream.Must(job.Write(t.TempDir(), steps(30, patterns["chain"])))...)
		assert.Equal(t, truth.times, corrected.times)
		assert.Equal(t, truth.Wall, corrected.Wall)
	}
}

func TestClocksThatExplainEveryMessageAreLeftAlone(t *testing.T) {
	job := mpitest.Job{Ranks: 3, Host: hostsOf(mpitest.Host{}, mpitest.Host{Offset: latency / 2})}
	corrected, truth := bothWays(t, job, steps(20, halo))
	assert.Empty(t, corrected.Notes)
	assert.Equal(t, truth.times[0], corrected.times[0])
	assert.Equal(t, truth.times[1][9]+latency/2, corrected.times[1][9])
}

// The slow rank's clock is behind by less than it is late, so nothing is early.
func TestAWrongClockThatHidesBehindAWait(t *testing.T) {
	for _, drift := range []float64{0, -3e-4} {
		job := mpitest.Job{Ranks: 3, Host: hostsOf(mpitest.Host{}, mpitest.Host{Offset: -5 * time.Millisecond, Drift: drift})}
		corrected, truth := bothWays(t, job, withSlowRank(100, allreduce))
		assert.Less(t, corrected.errorFrom(t, truth), clockError)
		require.Len(t, corrected.Notes, 1)
		assert.Contains(t, corrected.Notes[0], "seemed to leave collectives apart")
	}

	kept, _ := bothWays(t, mpitest.Job{Ranks: 3, Host: hostsOf(mpitest.Host{Offset: -5 * time.Millisecond})}, pipeline(0))
	require.Len(t, kept.Notes, 1)
	assert.Contains(t, kept.Notes[0], "seems to take 5ms or more")

	distant, _ := bothWays(t, mpitest.Job{Ranks: 2, Latency: 4 * time.Millisecond, Host: hostsOf()}, func(r mpitest.Rank) {
		for step := range 20 {
			token(r, step)
		}
	})
	assert.Empty(t, distant.Notes)
	for name, pattern := range patterns {
		right, _ := bothWays(t, mpitest.Job{Ranks: 4, Host: hostsOf()}, withSlowRank(20, pattern))
		assert.Empty(t, right.Notes, name)
	}
}

// pipeline has rank 0 send to each other rank every 10 ms. Those work for so long before each receive.
func pipeline(work time.Duration) func(mpitest.Rank) {
	return func(r mpitest.Rank) {
		for range 100 {
			if r.Number > 0 {
				r.Work(work)
				r.Recv(0, 0)
				continue
			}
			r.Work(10 * time.Millisecond)
			for to := 1; to < r.Ranks; to++ {
				r.Send(to, 0, 8)
			}
		}
	}
}

func TestALateSenderStaysLateWithOneWayTraffic(t *testing.T) {
	for name, hosts := range map[string][]mpitest.Host{
		"the sender is ahead":  {{Offset: time.Hour, Drift: 3e-4}},
		"a receiver is behind": {{}, {Offset: -time.Hour, Drift: -3e-4}},
	} {
		corrected, truth := bothWays(t, mpitest.Job{Ranks: 3, Host: hostsOf(hosts...)}, pipeline(0))
		assert.Zero(t, corrected.early(), name)
		assert.Less(t, corrected.errorFrom(t, truth), 3*latency, name)
		assert.WithinDuration(t, truth.Start, corrected.Start, 10*time.Microsecond, name)
		require.Len(t, corrected.Notes, 2, name)
		assert.Contains(t, corrected.Notes[1], "only one way", name)
	}
}

func TestOneWayTrafficMovesAClockNoFurtherThanItMust(t *testing.T) {
	job := mpitest.Job{Ranks: 3, Host: hostsOf(mpitest.Host{}, mpitest.Host{Offset: -time.Second})}
	corrected, truth := bothWays(t, job, pipeline(15*time.Millisecond)) // its first message lies ready for 5 ms
	first := [4]uint64{0, 1, 0, 1}
	assert.InDelta(t, 0, corrected.received[first]-corrected.sent[first], 10)
	assert.Zero(t, corrected.early())
	for i, at := range corrected.times[2] {
		require.Equal(t, truth.times[2][i]-truth.times[0][0], at-corrected.times[0][0], "a host that nothing reaches early stays")
	}
}

func TestCorrectionsDependOnNeitherOrderNorCoresNorChoice(t *testing.T) {
	job := mpitest.Job{Ranks: 8, Host: randomHosts(3, time.Hour, 2)}
	paths := simulate(t, job, steps(40, halo))
	want := timelineOf(t, everything, paths...)

	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	random := rand.New(rand.NewPCG(1, 2))
	for _, cores := range []int{1, 2, 16} {
		runtime.GOMAXPROCS(cores)
		random.Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
		assert.Equal(t, want, timelineOf(t, everything, paths...))
		summary, err := recording.ReplayEach(everything, replayUnheard, paths...)
		require.NoError(t, err)
		assert.Equal(t, want.Summary, summary)
	}
	assert.Equal(t, map[int][]time.Duration{5: want.times[5]}, timelineOf(t, only(5), paths...).times)

	var read, size int64
	timelineOf(t, recording.ReplayOptions{Progress: func(r, s int64) {
		assert.GreaterOrEqual(t, r, read)
		read, size = r, s
	}}, paths...)
	assert.Equal(t, size, read)
}

// timesRead returns how many times over a replay reads its files.
func timesRead(t *testing.T, paths []string) (times float64) {
	var whole int64
	for _, path := range paths {
		whole += stream.Must(os.Stat(path)).Size()
	}
	timelineOf(t, recording.ReplayOptions{Progress: func(read, _ int64) { times = float64(read) / float64(whole) }}, paths...)
	return times
}

func TestOnlyMessagesBetweenHostsCostAFirstPass(t *testing.T) {
	assert.InDelta(t, 2, timesRead(t, simulate(t, skewedJob, steps(5, halo))), 0)
	assert.InDelta(t, 1, timesRead(t, simulate(t, skewedJob, steps(5, halo))[:1]), 0, "one file")
	assert.InDelta(t, 1, timesRead(t, simulate(t, mpitest.Job{Ranks: 3}, steps(5, halo))), 0, "one host")
	assert.InDelta(t, 1, timesRead(t, writeJob(t)), 0, "no messages")
}

func TestJobsInOneFolderAreCorrectedApart(t *testing.T) {
	later := mpitest.Job{Ranks: 3, Start: 3 * time.Hour, Host: hostsOf(mpitest.Host{Offset: -time.Minute}, mpitest.Host{Drift: 1e-4})}
	named, elsewhere := later, later
	named.Start = 0
	named.ID = 7
	elsewhere.Start = 24 * time.Hour
	elsewhere.Host = hostsOf(mpitest.Host{Name: "other", Offset: time.Millisecond})
	first := mpitest.Job{Ranks: 3, Host: hostsOf(mpitest.Host{Offset: 20 * time.Millisecond}, mpitest.Host{Offset: -time.Millisecond})}

	for name, jobs := range map[string][]mpitest.Job{"in turn": {skewedJob, later}, "named": {skewedJob, named}, "on other hosts": {first, elsewhere}} {
		var paths [2][]string
		var alone [2]timeline
		for i, job := range jobs {
			paths[i] = simulate(t, job, steps(20+10*i, halo))
			alone[i] = timelineOf(t, everything, paths[i]...)
		}
		both := timelineOf(t, everything, slices.Concat(paths[:]...)...)
		for rank, times := range both.times {
			var want []time.Duration
			for _, l := range alone {
				for _, at := range l.times[rank] {
					want = append(want, at+l.Start.Sub(both.Start))
				}
			}
			assert.Equal(t, want, times, name)
		}
	}
}

func TestRunsThatCannotBeToldApartAreNotCorrected(t *testing.T) {
	job := mpitest.Job{Ranks: 2, Host: hostsOf(mpitest.Host{Offset: time.Millisecond})}
	paths := simulate(t, job, steps(20, halo))
	job.Start = 5 * time.Millisecond
	l := timelineOf(t, everything, slices.Concat(paths, simulate(t, job, steps(20, halo)))...)
	assert.Equal(t, time.Millisecond, l.times[0][0])
	assert.Contains(t, l.Notes[0], "their runs cannot be told apart")

	twice := timelineOf(t, everything, paths[0], paths[0], paths[1])
	assert.Zero(t, twice.early(), "a file that is given twice is no second run")
}

func TestAHostThatNoMessageTiesIsNamed(t *testing.T) {
	paths := simulate(t, mpitest.Job{Ranks: 5, Host: randomHosts(1, time.Second, 1)}, steps(30, patterns["chain"]))
	l := timelineOf(t, everything, slices.Delete(paths, 3, 4)...)
	assert.Zero(t, l.early())
	require.Len(t, l.Notes, 2)
	assert.Equal(t, "no message ties host node4 to the other hosts, so their times agree only as well as their clocks do", l.Notes[1])
}

func TestDamagedFilesAreCorrectedAsFarAsTheyGo(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"cut":      func(file []byte) []byte { return file[:len(file)/2] },
		"a gap":    func(file []byte) []byte { return slices.Delete(file, len(file)/3, len(file)/2) },
		"no start": func(file []byte) []byte { return slices.Replace(file, 12, 16, 1, 2, 3, 4) },
	} {
		for rank := range skewedJob.Ranks {
			paths := simulate(t, skewedJob, steps(300, halo))
			rewrite(t, paths[rank], damage)
			l := timelineOf(t, everything, paths...)
			assert.False(t, l.Complete, name)
			assert.Greater(t, len(l.received), 1000, name)
			assert.Zero(t, l.early(), name)
			assert.Less(t, l.Wall, 5*time.Second, name)
		}
	}
}

func TestMessagesThatNoClockExplainsAreCounted(t *testing.T) {
	leap := func(now time.Duration) time.Duration { // ahead by 100 ms at once, as no monotonic clock does
		if now > time.Second {
			return 100 * time.Millisecond
		}
		return 0
	}
	job := mpitest.Job{Ranks: 2, Host: hostsOf(mpitest.Host{}, mpitest.Host{Offset: time.Hour, Wander: leap})}
	l := timelineOf(t, everything, simulate(t, job, steps(300, token))...)
	assert.Positive(t, l.early())
	assert.Less(t, l.early(), len(l.received)/4)
	assert.Contains(t, l.Notes[len(l.Notes)-1], fmt.Sprintf(": %d still seem to arrive before they were sent", l.early()))
}

func TestAFullTemporaryFolderLeavesClocksAsTheyAre(t *testing.T) {
	paths := simulate(t, mpitest.Job{Ranks: 2, Host: skewedJob.Host}, steps(50_000, token))
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	summary, err := recording.ReplayWith(xpti.New(), only(9), paths...)
	require.Error(t, err, "no rank is chosen, so only the first pass is made")
	require.Len(t, summary.Notes, 1)
	assert.Contains(t, summary.Notes[0], "the clocks of the hosts are not corrected: cannot use a temporary file")
}

// A process with no messages has the clock of its host. Its device reports late, in that clock's nanoseconds.
func TestADeviceFollowsItsHostsClock(t *testing.T) {
	const drift, offset = 1e-3, time.Hour
	device := filepath.Join(t.TempDir(), "device.weft")
	require.NoError(t, os.WriteFile(device, stream.Must(os.ReadFile("../adapter/ompt/testdata/fake_device.weft")), 0o644))
	timesOf := func(options recording.ReplayOptions, paths ...string) (times []time.Duration, onDevice int) {
		f := xpti.New()
		f.Subscribe(subscriber.Func(func(n stream.Notification) {
			times = append(times, n.Time())
			if n.Track().Kind == stream.DeviceTrack {
				onDevice++
			}
		}), subscriber.Options{Streams: []string{"ompt"}})
		stream.Must(recording.ReplayWith(f, options, paths...))
		return times, onDevice
	}
	own, onDevice := timesOf(everything, device)
	require.Positive(t, onDevice)

	job := mpitest.Job{Ranks: 3, Host: func(rank int) mpitest.Host {
		return []mpitest.Host{{Name: "", Offset: offset, Drift: drift}, {Name: "b"}, {Name: "c"}}[rank] // the file names no host
	}}
	paths := simulate(t, job, steps(200, allreduce))
	const begins = time.Second
	rewrite(t, device, func(file []byte) []byte {
		return startingAt(timelineOf(t, everything, paths[0]).Start.Add(begins), file)
	})
	corrected, _ := timesOf(everything, append(paths, device)...)
	require.Len(t, corrected, len(own))
	for i, at := range own {
		require.InDelta(t, float64(begins+at)/(1+drift)-float64(begins+own[0])/(1+drift), corrected[i]-corrected[0], 10)
	}
}

func TestAWindowAndAStallAreInCorrectedTime(t *testing.T) {
	const signals, apart, stall = 10_000, 100 * time.Microsecond, 500 * time.Millisecond
	job := mpitest.Job{Ranks: 3, Host: hostsOf(mpitest.Host{Offset: time.Hour, Drift: 1e-3})}
	paths := simulate(t, job, steps(200, allreduce))
	companion := craft(func(c *crafted) {
		c.define(record.Process, "app\x00node0", 7, 10, 0)
		times(signals, func(c *crafted, i int) {
			c.now = int64(i) * int64(apart)
			c.notify(appStream, stream.Signal)
		})(c)
		c.put(1, 1, record.Stall, 0, uint64(stall))
	})
	paths = append(paths, writeFiles(t, startingAt(timelineOf(t, everything, paths[0]).Start, companion))...)
	whole := timelineOf(t, everything, paths...)
	assert.InDelta(t, float64(stall)/(1+1e-3), whole.Stalled, 1000)

	const inWindow, pastEnd = 2000, 4096
	window := timelineOf(t, recording.ReplayOptions{To: whole.times[9][inWindow-1]}, paths...)
	assert.Equal(t, whole.times[9][:inWindow+pastEnd], window.times[9])
}

// call is a collective on a rank of a job of four.
type call struct {
	function       string
	root           int
	received       uint64
	enters, leaves int64
	// Unless request is 0, the call returns at once, and a wait completes it at leaves.
	request, failure uint64
}

func collectiveFile(rank int, comm uint64, host string, of call) []byte {
	function := uint64(slices.IndexFunc(mpiFunctions, func(f mpiFunction) bool { return f.name == of.function }))
	return craft(func(c *crafted) {
		c.define(record.Process, "app\x00"+host, 7, uint64(rank+1), 4)
		for _, r := range mpiDefinitions(rank, 4) {
			c.add(tracefile.Definitions, 1, 0, r)
		}
		c.now = of.enters
		c.put(1, 1, mpiCollective, 0, firstFunction+function, comm, 0, mpiFunctions[function].class, of.request, 1, uint64(of.root), 8, of.received)
		if of.request != 0 {
			c.put(1, 1, mpiLeave, 0)
			c.now = of.leaves
			c.put(1, 1, mpiCompleted, 0, 1, of.request)
			return
		}
		c.now = of.leaves
		c.put(1, 1, mpiLeave, 0, of.failure)
	})
}

// In each case one rank has left before another has entered. That proves a clock wrong only if the one had to wait for the other.
func TestWhomACollectiveBinds(t *testing.T) {
	const world, backwards, evenAndOdd = firstComm, firstComm + 1, firstComm + 2
	const none = -1
	for name, c := range map[string]struct {
		comm        uint64
		early, late int
		call
		binds bool
	}{
		"a barrier":                {world, 0, 1, call{function: "MPI_Barrier", root: none}, true},
		"one that fails":           {world, 0, 1, call{function: "MPI_Barrier", root: none, failure: 5}, false},
		"an allreduce":             {world, 1, 0, call{function: "MPI_Allreduce", root: none, received: 8}, true},
		"an empty one":             {world, 1, 0, call{function: "MPI_Allreduce", root: none}, false},
		"a completed one":          {world, 1, 0, call{function: "MPI_Iallreduce", root: none, received: 8, request: 3}, true},
		"a bcast to its root":      {world, 0, 1, call{function: "MPI_Bcast", root: 1, received: 8}, true},
		"a bcast to another":       {world, 0, 1, call{function: "MPI_Bcast", root: 2, received: 8}, false},
		"the root of a reduce":     {world, 0, 1, call{function: "MPI_Reduce", root: 0, received: 8}, true},
		"another rank of a reduce": {world, 0, 1, call{function: "MPI_Reduce", root: 1, received: 8}, false},
		"a scan to those ahead":    {backwards, 0, 1, call{function: "MPI_Scan", root: none, received: 8}, true},
		"a scan to those behind":   {world, 0, 1, call{function: "MPI_Scan", root: none, received: 8}, false},
		"neighbours":               {backwards, 0, 1, call{function: "MPI_Neighbor_allgather", root: none, received: 8}, false},
		"the other group":          {evenAndOdd, 0, 1, call{function: "MPI_Barrier", root: none}, true},
		"its own group":            {evenAndOdd, 0, 2, call{function: "MPI_Barrier", root: none}, false},
	} {
		early, late := c.call, c.call
		early.enters, early.leaves = 100, 200
		late.enters, late.leaves = 5000, 6000
		l := timelineOf(t, everything, writeFiles(t, collectiveFile(c.early, c.comm, "a", early), collectiveFile(c.late, c.comm, "b", late))...)
		assert.Equal(t, c.binds, slices.Max(l.times[c.early]) >= l.times[c.late][0], name)
		assert.Equal(t, c.binds, len(l.Notes) > 0, name)
	}
}
