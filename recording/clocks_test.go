package recording_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/mpi"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

const latency = 3 * time.Microsecond

// timeline is the times of a replay's notifications, by rank.
type timeline struct {
	recording.Summary
	times map[int][]time.Duration
	// sent and received are by sender, receiver, tag and sequence.
	sent, received map[[4]uint64]time.Duration
}

func timelineOf(t testing.TB, options recording.ReplayOptions, paths ...string) timeline {
	l := timeline{times: make(map[int][]time.Duration), sent: make(map[[4]uint64]time.Duration), received: make(map[[4]uint64]time.Duration)}
	f := xpti.New()
	f.Subscribe(subscriber.Func(l.add), subscriber.Options{})
	var err error
	l.Summary, err = recording.ReplayWith(f, options, paths...)
	require.NoError(t, err)
	return l
}

func (l *timeline) add(n stream.Notification) {
	rank := n.Track().Process.Rank
	l.times[rank] = append(l.times[rank], n.Time())
	attrs := n.Attrs()
	peer, tag, sequence := attrs.Get(mpi.KeyPeer).Unsigned(), attrs.Get(mpi.KeyTag).Unsigned(), attrs.Get(mpi.KeySequence).Unsigned()
	switch n.Kind() {
	case mpi.MessageSent:
		l.sent[[4]uint64{uint64(rank), peer, tag, sequence}] = n.Time()
	case mpi.MessageReceived:
		l.received[[4]uint64{peer, uint64(rank), tag, sequence}] = n.Time()
	}
}

// early counts the messages that arrive before they are sent.
func (l *timeline) early() (count int) {
	for message, at := range l.received {
		if sent, isKnown := l.sent[message]; isKnown && at < sent {
			count++
		}
	}
	return count
}

// errorFrom returns the most by which two ranks disagree on a moment while they pass messages. Each time is
// held against that of the same notification on true clocks, and against what rank 0 makes of that moment.
func (l *timeline) errorFrom(t testing.TB, truth timeline) (worst time.Duration) {
	reference, trueReference := l.times[0], truth.times[0]
	for rank, times := range l.times {
		require.Len(t, times, len(truth.times[rank]))
		require.True(t, slices.IsSorted(times), "the times of rank %d go back", rank)
		require.GreaterOrEqual(t, times[0], time.Duration(0))
		for i, moment := range truth.times[rank] {
			j, _ := slices.BinarySearch(trueReference, moment)
			if j == 0 || j == len(trueReference) {
				continue
			}
			share := float64(moment-trueReference[j-1]) / float64(trueReference[j]-trueReference[j-1])
			expected := reference[j-1] + time.Duration(share*float64(reference[j]-reference[j-1]))
			worst = max(worst, (times[i] - expected).Abs())
		}
	}
	return worst
}

func simulate(t testing.TB, job mpitest.Job, program func(mpitest.Rank)) []string {
	job.Latency = cmp.Or(job.Latency, latency)
	paths, err := job.Write(t.TempDir(), program)
	require.NoError(t, err)
	return paths
}

// bothWays replays a job as its hosts record it, and as one true clock would.
func bothWays(t testing.TB, job mpitest.Job, program func(mpitest.Rank)) (corrected, truth timeline) {
	corrected = timelineOf(t, recording.ReplayOptions{}, simulate(t, job, program)...)
	job.Host = nil
	return corrected, timelineOf(t, recording.ReplayOptions{}, simulate(t, job, program)...)
}

// hostsOf puts each rank on a host of its own, and those past the list on true ones.
func hostsOf(clocks ...mpitest.Host) func(int) mpitest.Host {
	return func(rank int) (host mpitest.Host) {
		if rank < len(clocks) {
			host = clocks[rank]
		}
		host.Name = cmp.Or(host.Name, fmt.Sprint("node", rank))
		return host
	}
}

// randomHosts have clocks that are off by up to an offset, and by up to 400 ppm.
func randomHosts(seed uint64, offset time.Duration, ranksPerHost int) func(int) mpitest.Host {
	return func(rank int) mpitest.Host {
		random := rand.New(rand.NewPCG(seed, uint64(rank/ranksPerHost)))
		return mpitest.Host{
			Name:   fmt.Sprint("node", rank/ranksPerHost),
			Offset: time.Duration((2*random.Float64() - 1) * float64(offset)), Drift: (2*random.Float64() - 1) * 400e-6,
		}
	}
}

// steps returns a program that works for up to 20 ms, and then communicates, so many times.
func steps(count int, communicate func(r mpitest.Rank, step int)) func(mpitest.Rank) {
	return func(r mpitest.Rank) {
		random := rand.New(rand.NewPCG(1, uint64(r.Number)))
		for step := range count {
			r.Work(time.Duration(random.Int64N(int64(20 * time.Millisecond))))
			communicate(r, step)
		}
	}
}

// withSlowRank has rank 1 come 10 ms late to every exchange.
func withSlowRank(count int, communicate func(r mpitest.Rank, step int)) func(mpitest.Rank) {
	return func(r mpitest.Rank) {
		for step := range count {
			r.Work(time.Millisecond)
			if r.Number == 1 {
				r.Work(10 * time.Millisecond)
			}
			communicate(r, step)
		}
	}
}

func neighbours(r mpitest.Rank) (left, right int) {
	return (r.Number + r.Ranks - 1) % r.Ranks, (r.Number + 1) % r.Ranks
}

func shift(r mpitest.Rank, _ int) {
	left, right := neighbours(r)
	r.Sendrecv(right, left, 0, 8)
}

func halo(r mpitest.Rank, _ int) {
	left, right := neighbours(r)
	r.Wait(r.Irecv(left, 0), r.Irecv(right, 1), r.Isend(right, 0, 8), r.Isend(left, 1, 8))
}

func token(r mpitest.Rank, _ int) {
	left, right := neighbours(r)
	if r.Number == 0 {
		r.Send(right, 0, 8)
	}
	r.Recv(left, 0)
	if r.Number != 0 {
		r.Send(right, 0, 8)
	}
}

func allreduce(r mpitest.Rank, _ int) { r.Allreduce(8) }

var patterns = map[string]func(r mpitest.Rank, step int){
	"shift": shift, "halo": halo, "token": token, "allreduce": allreduce,
	"iallreduce": func(r mpitest.Rank, _ int) { r.Wait(r.Iallreduce(8)) },
	"reduce and bcast": func(r mpitest.Rank, _ int) {
		r.Reduce(0, 8)
		r.Bcast(0, 8)
	},
	"scan and bcast": func(r mpitest.Rank, _ int) {
		r.Scan(8)
		r.Bcast(r.Ranks-1, 8)
	},
	"chain": func(r mpitest.Rank, _ int) { // its ends talk only through all the others
		for _, peer := range []int{r.Number - 1, r.Number + 1} {
			if 0 <= peer && peer < r.Ranks {
				r.Sendrecv(peer, peer, 0, 8)
			}
		}
	},
	"workers": func(r mpitest.Rank, step int) {
		if r.Number > 0 {
			r.Send(0, step, 8)
			r.Recv(0, step)
		}
		for worker := 1; r.Number == 0 && worker < r.Ranks; worker++ {
			r.AnySource().Recv(worker, step)
			r.Send(worker, step, 2*mpitest.EagerLimit)
		}
	},
}

// clockError is for a run of a few seconds, in which a host may drift by a millisecond.
const clockError = 50 * time.Microsecond

func TestSkewedAndDriftingHosts(t *testing.T) {
	for name, pattern := range patterns {
		for seed, offset := range []time.Duration{time.Microsecond, 50 * time.Millisecond, 5 * time.Hour} {
			t.Run(fmt.Sprint(name, " ", offset), func(t *testing.T) {
				job := mpitest.Job{Ranks: 3 + 3*seed, Host: randomHosts(uint64(seed), offset, 1+seed/2)}
				corrected, truth := bothWays(t, job, steps(60, pattern))
				assert.Zero(t, corrected.early())
				assert.Less(t, corrected.errorFrom(t, truth), clockError)
				assert.InEpsilon(t, truth.Wall, corrected.Wall, 1e-3)
				require.NotEmpty(t, corrected.Notes)
				assert.Contains(t, corrected.Notes[0], "were corrected by up to")
				assert.NotContains(t, strings.Join(corrected.Notes, "\n"), "still seem")
			})
		}
	}
}

// Messages to a rank that is always late lie ready, so half way between the bounds would halve the others' waits.
func TestWaitsForASlowRankKeepTheirLength(t *testing.T) {
	for name, pattern := range patterns {
		for _, ranks := range []int{2, 5} {
			t.Run(fmt.Sprint(name, " ", ranks), func(t *testing.T) {
				corrected, truth := bothWays(t, mpitest.Job{Ranks: ranks, Host: randomHosts(7, time.Minute, 1)}, withSlowRank(100, pattern))
				assert.Zero(t, corrected.early())
				allowed := clockError
				if name == "scan and bcast" && ranks > 2 { // nothing shows whom the ranks in the middle wait for
					allowed += 5 * time.Millisecond
				}
				assert.Less(t, corrected.errorFrom(t, truth), allowed)
			})
		}
	}
}

// slewing gains 500 ppm for a while, and later loses as much again.
func slewing(from, length time.Duration) func(time.Duration) time.Duration {
	ramp := func(now, from time.Duration) time.Duration { return min(max(now-from, 0), length) / 2000 }
	return func(now time.Duration) time.Duration { return ramp(now, from) - ramp(now, from+2*length) }
}

func TestClocksThatBend(t *testing.T) {
	wave := func(now time.Duration) time.Duration { return time.Duration(300e3 * math.Sin(now.Seconds())) }
	for name, pattern := range patterns {
		t.Run(name, func(t *testing.T) {
			hosts := hostsOf(mpitest.Host{}, mpitest.Host{Offset: time.Second, Wander: slewing(time.Second, 1500*time.Millisecond)},
				mpitest.Host{Offset: -time.Hour, Drift: 1e-4, Wander: wave})
			corrected, truth := bothWays(t, mpitest.Job{Ranks: 4, Host: hosts}, steps(400, pattern))
			assert.Zero(t, corrected.early())
			assert.Less(t, corrected.errorFrom(t, truth), 2*clockError)
			assert.NotContains(t, strings.Join(corrected.Notes, "\n"), "still seem")
		})
	}
}
