package report_test

// Which instance an entry leads to, as the page's data has it.

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/mpi"
	"github.com/weft/weft/report"
	"github.com/weft/weft/stream"
)

// instanceAt writes where a lead goes, and why. A stretch has no label.
func (d *pageData) instanceAt(lead int) string {
	to, label := d.Timeline.Leads[lead], ""
	if to[4] != 0 {
		label = d.Constructs[to[4]].Label + " on "
	}
	return fmt.Sprintf("%s%s, %v + %v: %s", label, d.Timeline.Tracks[to[0]].Name, time.Duration(to[2]), time.Duration(to[3]), d.Timeline.Texts[to[6]])
}

func instanceOfFinding(t *testing.T, s *script, kind string) string {
	d := dataOf(t, pageOf(t, s, kind))
	require.NotEmpty(t, d.Findings)
	require.Equal(t, kind, d.Findings[0].Kind)
	require.NotZero(t, d.Findings[0].Lead)
	return d.instanceAt(d.Findings[0].Lead)
}

func TestALeakLeadsToTheLargestBlockThatWasNotFreed(t *testing.T) {
	s := threads()
	s.span(allocate, "grid", 1, 0, 5*ms, stream.KeySpace.String("Host"), stream.KeyAddress.Uint(1), stream.KeyBytes.Uint(9000))
	s.block(allocate, "grid", 10*ms, 2, 1000)
	s.block(allocate, "grid", 20*ms, 3, 2000)
	s.block(allocate, "grid", 30*ms, 4, 8000)
	s.block(allocate, "grid", 40*ms, 4, 500) // so the one before was freed
	s.block(deallocate, "grid", 50*ms, 1, 9000)
	s.add(finalize, "Kokkos", 1, 60*ms, 0, 0)
	assert.Equal(t, "grid on thread 1, 20ms + 0s: The allocation of a block that was never freed.", instanceOfFinding(t, s, "leak"))
}

func TestOversubscriptionLeadsToTheMostWaitingForACPU(t *testing.T) {
	forKernels(t, func(t *testing.T, newSchedule func() *schedule) {
		s := newSchedule()
		end := s.steps(10, func(i int, at time.Duration) time.Duration {
			queued := 50 * ms
			if i == 6 {
				queued = 70 * ms
			}
			s.queued(2, at, at+queued)
			return s.sleepyShare("even", at, 50*ms, 100*ms)
		})
		s.on("0", end, 1, 2)
		length := poll
		if s.switches {
			length = 70 * ms
		}
		assert.Regexp(t, fmt.Sprintf(`^thread 2, 600ms \+ %v: .* for a CPU`, length), instanceOfFinding(t, s.script, "oversubscription"))
	})
}

func TestTinyWorkLeadsToATinyRun(t *testing.T) {
	s := inOneRegion(func(s *script) time.Duration {
		at := s.runTask("tiny", 1, 0, 100*us)
		return s.meet("region", s.tinyTasks(10_000, at, 2*us), 0)
	})
	assert.Regexp(t, `^tiny on thread 1, \S+ \+ 1µs: A typical one`, instanceOfFinding(t, s, "tiny_work"))
}

func TestAFindingInManyPlacesLeadsToTheWorstRunOfTheLargest(t *testing.T) {
	const places = 60
	s := repeat(2*places, func(s *script, i int, at time.Duration) time.Duration {
		second := 20 * ms
		if i == places+7 {
			second = 10 * ms
		}
		return s.run(fmt.Sprint("loop ", i%places), at, timing{first: 100 * ms, second: second})
	})
	require.Equal(t, places, s.result().Findings[0].Places)
	assert.Regexp(t, `^thread 1, 6.7s \+ 100ms: The most uneven run`, instanceOfFinding(t, s, "imbalance"))
}

func TestARowOfSomeSpansLeadsToTheLongestOfThose(t *testing.T) {
	const failed = "request on goroutine 1, 100ms + 40ms: The longest of its spans."
	d := dataOf(t, pageOf(t, tenants(), "by", report.By("status")))
	assert.Equal(t, failed, d.instanceAt(d.Tables[0].Rows[2].Lead))

	d = dataOf(t, pageOf(t, tenants(), "where", report.Where("status", "500")))
	assert.Equal(t, failed, d.instanceAt(d.Tables[0].Rows[0].Lead))
	assert.Equal(t, failed, d.instanceAt(d.TopDown[0].Lead))
	assert.Contains(t, d.instanceAt(d.TopDown[0].Children[0].Lead), "need not meet --where")
}

func TestALongTitleDoesNotSwellThePage(t *testing.T) {
	assert.Less(t, len(pageOf(t, tenants(), strings.Repeat("<", 2_000_000))), 1_000_000)
}

func TestARankThatNoLauncherStartedLeadsToItsTrack(t *testing.T) {
	s := threads()
	id := s.newID()
	end := s.open(mpiInit, "MPI_Init", 1, 0, id, 0)
	s.add(sortOf(mpi.Stream, stream.Metadata, mpi.CommunicatorDefined, stream.Background), "MPI_Init", 1, ms, 0, id,
		mpi.KeyComm.Uint(1), mpi.KeyWorldRank.Int(0), mpi.KeyWorldSize.Int(1), mpi.KeyMembers.String("0"))
	end(ms)
	s.span(mpiWait, "MPI_Wait", 1, 9*ms, 10*ms)
	d := dataOf(t, pageOf(t, s, "alone"))
	require.Len(t, d.RankBars, 1)
	require.NotZero(t, d.RankBars[0].Lead)
	assert.Equal(t, "thread 1, 0s + 10ms: ", d.instanceAt(d.RankBars[0].Lead))
}
