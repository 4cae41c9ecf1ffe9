package report_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/report"
)

// ringOf has the last rank work longest, in a range of some name. All then pass a message on.
func ringOf(t *testing.T, ranks int, name string, hangs bool) []string {
	job := mpitest.Job{Ranks: ranks, Latency: ms, KillAfter: 5 * time.Second, Host: func(int) mpitest.Host { return mpitest.Host{Name: name} }}
	return simulate(t, job, func(r rank) {
		length := 100 * ms
		if r.Number == ranks-1 {
			length = 400 * ms
		}
		r.Range(name, length)
		r.At(10).Sendrecv((r.Number+1)%ranks, (r.Number+ranks-1)%ranks, 7, uint64(1+r.Number)<<10)
		if hangs {
			r.At(11).Recv((r.Number+1)%ranks, 8)
		}
	})
}

// wordsOf returns the lines of a view, with one space between cells.
func wordsOf(t *testing.T, r *report.Result, top int, view string) (lines []string) {
	_, body, _ := strings.Cut(textOf(t, r, top, view), "\n\n")
	for line := range strings.Lines(body) {
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return lines
}

func TestTheViewsOfMPI(t *testing.T) {
	r := readJob(t, ringOf(t, 2, "x", false))
	assert.Contains(t, wordsOf(t, r, 0, "calls"), "301 ms 300 ms 1.00 ms 0 ns 2 2 0 3.0 KiB 3.0 KiB app.c:10 MPI_Sendrecv")
	assert.Equal(t, []string{"2.0 KiB 1 2.0 KiB 1 0", "1.0 KiB 1 1.0 KiB 0 1"}, wordsOf(t, r, 0, "messages")[2:])
	assert.Contains(t, wordsOf(t, r, 0, "ranks"), "100 ms 300 ms 1.00 ms 0 ns 0 ns 1.00 ms 1.00 ms 0 x")
	assert.Contains(t, wordsOf(t, r, 0, "waits"), "300 ms 100% 0 ns 1 x x")
	assert.Equal(t, "400 ms 100% 1 x x", wordsOf(t, r, 0, "path")[2])
	assert.Contains(t, textOf(t, r, 10), "|calls|messages|waits|path, or --html")
}

func TestTheViewsOfMPIAreLeftOutWithoutIt(t *testing.T) {
	r := everything("x").result()
	assert.NotContains(t, textOf(t, r, 10)+textOf(t, r, 10, report.Views()...), "calls")
	assert.Contains(t, textOf(t, r, 10, "waits"), "these traces have no MPI calls")
}

func TestTheViewsOfMPIEscapeNames(t *testing.T) {
	r := readJob(t, ringOf(t, 2, "a\x1b[2J\n\u202e", true))
	for _, view := range append(slices.Collect(slices.Chunk(report.Views(), 1)), nil) {
		assert.False(t, strings.ContainsAny(textOf(t, r, 10, view...), "\x1b\u202e"), view)
	}
	for _, view := range []string{"findings", "ranks", "waits", "path"} {
		assert.Contains(t, strings.Join(wordsOf(t, r, 10, view), "\n"), `a\x1b[2J\n\u202e`, view)
	}
}

func TestTopShortensListsAndNoTotal(t *testing.T) {
	paths := ringOf(t, 20, "x", true)
	whole, top := readJob(t, paths), readJob(t, paths, report.ForTop(2)).Top(2)
	c := top.Communication
	assert.Equal(t, []int{2, 2, 2, 2}, []int{len(top.Messages), len(c.Ranks), len(c.Calls), len(c.Stuck)})
	assert.Equal(t, 19, c.Ranks[1].Rank, "the rank that caused the waiting is kept")
	assert.Equal(t, whole.Communication.Total, c.Total)
	assert.Equal(t, whole.Communication.Ending, c.Ending)
	assert.Equal(t, whole.Efficiency, top.Efficiency)
	assert.Len(t, whole.Communication.Ranks, 20)
	assert.Contains(t, wordsOf(t, whole, 2, "messages"), "and 18 more; --top 0 shows all")
}

func TestTheReportOfThousandsOfRanksIsShort(t *testing.T) {
	native.Slow(t)
	paths := ringOf(t, 4096, "x", true)
	r := readJob(t, paths, report.ForTop(30))
	assert.Less(t, strings.Count(textOf(t, r, 10), "\n"), 30)
	assert.Less(t, len(textOf(t, r, 30, report.Views()...)), 30_000)
	asJSON, err := json.Marshal(r.Top(30))
	require.NoError(t, err)
	assert.Less(t, len(asJSON), 100_000)
	assert.Less(t, len(pageOfJob(t, paths)), 10_000_000)
}
