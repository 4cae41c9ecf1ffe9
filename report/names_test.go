package report_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/report"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// manyKernels gives each of so many tiny kernels a name of its own. A last one is long and uneven.
func manyKernels(count int) *script {
	s := newScript(stream.ThreadTrack)
	return s.openMP(func() (at time.Duration) {
		run := func(name string, first, second time.Duration) {
			end := s.open(kernel, name, 1, at, s.newID(), 0)
			at = s.share("Kokkos::Impl::ParallelFor", at, first, second)
			end(at)
			at += us
		}
		for i := range count {
			run(fmt.Sprint("step ", i), us+time.Duration(i%7), us)
		}
		run("last", 90*ms, 10*ms)
		return at
	})
}

func TestVeryManyNames(t *testing.T) {
	const names = 30_000
	s := manyKernels(names)
	whole := s.result()
	kernels := slices.DeleteFunc(slices.Clone(whole.Spans), func(s model.Span) bool { return s.Kind != "parallel_for" })
	assert.Len(t, kernels, names+1)

	require.Len(t, whole.Findings, 2)
	assert.Equal(t, found{"imbalance", "last", 40 * ms}, findingsOf(whole)[0])
	assert.Equal(t, "tiny_work (other names)", whole.Findings[1].Kind+" "+whole.Findings[1].Name)

	r, summary := s.replay(report.ForTop(10))
	top := r.Result(summary)
	assert.Less(t, len(top.Spans), names/3)
	assert.Equal(t, textOf(t, whole, 10), textOf(t, top, 10))
	assert.Equal(t, textOf(t, whole, 10, report.Views()...), textOf(t, top, 10, report.Views()...))
}

// This is the report's share. The core and the decoders have tests of theirs.
func TestANameCostsTheReportLittle(t *testing.T) {
	const few, many = 110_000, 170_000 // both past the limit of calls
	heapWith := func(names int) uint64 {
		s := newScript(stream.ThreadTrack)
		for i := range time.Duration(names) {
			s.span(kernel, fmt.Sprint("step ", int(i)), 1, i*us, i*us+100)
		}
		r, summary := s.replay(report.ForTop(10))
		s.process.Ended = true
		s.events = nil
		require.Equal(t, names, len(r.Result(summary).Spans)+r.Result(summary).SpansLeftOut)
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		runtime.KeepAlive(r)
		return stats.HeapAlloc
	}
	less := heapWith(few)
	assert.Less(t, (heapWith(many)-less)/(many-few), uint64(300), "bytes, with the payload")
}

func TestLongNamesAreShortenedApartInTablesAndMessages(t *testing.T) {
	long := func(tag string) string {
		return "Solver<double, Kokkos::Device<Kokkos::OpenMP, Kokkos::HostSpace>, " + tag + ">::operator()"
	}
	s := newScript(stream.ThreadTrack)
	r := s.openMP(func() time.Duration {
		at := s.share(long("Sweep"), 0, 300*ms, 10*ms)
		return s.share(long("Halo"), at+200*ms, 200*ms, 10*ms)
	}).result()
	require.Contains(t, fmt.Sprint(r.Findings), long("Halo"))

	for _, text := range []string{textOf(t, r, 10), diffText(t, r, newScript(stream.ThreadTrack).openMP(func() time.Duration { return ms }).result())} {
		assert.NotContains(t, text, "HostSpace")
		assert.Contains(t, text, "Solver<double, Kokkos::Device<...>, Halo>::operator()")
		assert.Contains(t, text, "Solver<double, Kokkos::Device<...>, Sweep>::operator()")
	}
	assert.Contains(t, textOf(t, r, 10, "flat"), long("Halo"))
}

func diffText(t *testing.T, before, after *report.Result) string {
	var text strings.Builder
	require.NoError(t, report.Diff(before, after).WriteText(&text, 30))
	return text.String()
}
