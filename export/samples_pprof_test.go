//go:build linux

package export_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/export"
	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/internal/source/sampletest"
	"github.com/weft/weft/subscriber"
)

func profileOf(t *testing.T, selection subscriber.Selection, paths ...string) *profile.Profile {
	p, err := profile.ParseData(exportOf(t, export.NewPprof, selection, paths...))
	require.NoError(t, err)
	return p
}

// sumBy adds up one type of value by a property of the samples.
func sumBy(t *testing.T, p *profile.Profile, sampleType string, by func(*profile.Sample) string) map[string]int64 {
	index, err := p.SampleIndexByName(sampleType)
	require.NoError(t, err)
	sums := make(map[string]int64)
	for _, s := range p.Sample {
		if s.Value[index] != 0 {
			sums[by(s)] += s.Value[index]
		}
	}
	return sums
}

// stackOf starts with the outermost frame. A plus joins the lines of one location.
func stackOf(s *profile.Sample) string {
	var locations []string
	for _, l := range slices.Backward(s.Location) {
		var lines []string
		for _, line := range slices.Backward(l.Line) {
			lines = append(lines, fmt.Sprint(line.Function.Name, ":", line.Line))
		}
		locations = append(locations, strings.Join(lines, "+"))
	}
	return strings.Join(locations, " ")
}

func labelsOf(s *profile.Sample) string { return fmt.Sprint(s.Label, s.NumLabel) }

func TestAProfileHasCallStacks(t *testing.T) {
	const ms = int64(ms)
	p := profileOf(t, everything, sampledJob(t)...)
	assert.Equal(t, map[string]int64{
		"main:3 walk:11 walk:12": 8 * ms, "main:4 solve:20+dot:7": 20 * ms, "main:4 solve:21": 4 * ms,
		"start_thread:0 " + awkwardEscaped + ":0": 6 * ms, "main:0": 2 * ms,
	}, sumBy(t, p, "cpu", stackOf))
	assert.Equal(t, map[string]int64{"main:3 memset:0": 128}, sumBy(t, p, "page_faults", stackOf))
	assert.Equal(t, map[string]int64{"app [thread]:0": 12 * ms, awkwardEscaped + " [thread]:0": 24 * ms}, sumBy(t, p, "queued", stackOf))
	assert.Equal(t, map[string]int64{"app": 32 * ms, "libc.so.6": 6 * ms, "sh": 2 * ms},
		sumBy(t, p, "cpu", func(s *profile.Sample) string { return s.Location[len(s.Location)-1].Mapping.File }))

	byLabels := sumBy(t, p, "cpu", labelsOf)
	assert.Equal(t, 12*ms, byLabels["map[activity:[active] host:[node] span:[step [range]] stream:[nvtx] thread:[app]] map[rank:[1] tid:[1001]]"], byLabels)
	assert.Equal(t, 4*ms, byLabels["map[host:[node] thread:[app]] map[rank:[0] tid:[1000]]"], byLabels)
	assert.Contains(t, p.Comments, "6 samples were lost")
}

func TestAWindowOfAProfileHasItsShare(t *testing.T) {
	p := profileOf(t, subscriber.Selection{From: 15 * ms, To: 25 * ms}, sampledJob(t)[0])
	assert.Equal(t, map[string]int64{"main:4 solve:20+dot:7": int64(5 * ms)}, sumBy(t, p, "cpu", stackOf))
	assert.Equal(t, map[string]int64{"app [thread]:0": int64(6 * ms / 4), awkwardEscaped + " [thread]:0": int64(12 * ms / 4)}, sumBy(t, p, "queued", stackOf))
}

func TestSamplesLeaveTheSpansOfAProfileAlone(t *testing.T) {
	paths := traces(t)
	without, with := profileOf(t, everything, paths...), profileOf(t, everything, sampletest.Everywhere(t, paths...)...)
	require.Greater(t, len(with.SampleType), len(without.SampleType))
	assert.Equal(t, without.DefaultSampleType, with.DefaultSampleType)
	whole := func(s *profile.Sample) string { return stackOf(s) + labelsOf(s) }
	for i, sampleType := range without.SampleType {
		assert.Equal(t, sampleType.Type, with.SampleType[i].Type)
		assert.Equal(t, sumBy(t, without, sampleType.Type, whole), sumBy(t, with, sampleType.Type, whole))
	}
}

func TestAProfileWithoutSpansOpensOnWhatItHas(t *testing.T) {
	paths := sampledJob(t)
	assert.Equal(t, "cpu", profileOf(t, subscriber.Selection{Streams: []string{"sample"}}, paths...).DefaultSampleType)
	assert.Equal(t, "running", profileOf(t, subscriber.Selection{Streams: []string{"sched"}}, paths...).DefaultSampleType)
}

func TestCallStacksInPprof(t *testing.T) {
	native.Slow(t) // the first use compiles pprof
	t.Parallel()
	path := filepath.Join(t.TempDir(), "profile")
	require.NoError(t, os.WriteFile(path, exportOf(t, export.NewPprof, everything, sampledJob(t)...), 0o644))
	top := func(flags ...string) string {
		output, err := exec.Command("go", slices.Concat([]string{"tool", "pprof", "-top"}, flags, []string{path})...).CombinedOutput()
		require.NoError(t, err, string(output))
		return string(output)
	}
	assert.Regexp(t, `(?s)-sample_index=cpu\n.*of 40ms total.* 40ms +100% +step \[range\]\n`, top())
	all := top("-sample_index=cpu")
	assert.Regexp(t, `of 40ms total\n.*\n +20ms 50.00% .* 20ms 50.00%  dot \(inline\)\n`, all)
	assert.Regexp(t, ` 4ms 10.00% .* 24ms 60.00%  solve\n`, all)
	assert.NotContains(t, all, "\x1b")
	assert.Contains(t, top("-sample_index=cpu", "-tagfocus=span=step"), "accounting for 24ms,")
}
