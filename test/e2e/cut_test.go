//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

const cutSteps = 20_000

// recordSteps writes a trace of marks, each with a time of its own. A limit that is
// never reached makes its generations short.
func (s *shell) recordSteps() {
	file, err := os.Create(s.path(trace))
	require.NoError(s, err)
	defer file.Close()
	f := xpti.New()
	stop, err := recording.Self(f, file, recording.Options{MaxSize: 128 << 10, Only: []string{"app"}})
	require.NoError(s, err)
	step := f.NewStream("app", "1").Tracepoint(stream.Signal, "step")
	for range cutSteps {
		step.Notify()
	}
	require.NoError(s, stop())
}

// stepsIn returns the times of the steps in a trace, counted from the start of the run.
func (s *shell) stepsIn(name string) (times []time.Duration, summary recording.Summary) {
	f := xpti.New()
	f.Subscribe(subscriber.Func(func(n stream.Notification) { times = append(times, n.Time()) }), subscriber.Options{Streams: []string{"app"}})
	summary, err := recording.Replay(f, s.path(name))
	require.NoError(s, err)
	for i := range times {
		times[i] += summary.Skipped
	}
	return times, summary
}

func (s *shell) cut(args ...string) outcome { return s.weft(append([]string{"cut"}, args...)...) }

func TestACutHoldsItsWindowAndSaysWhatItLacks(t *testing.T) {
	s := newShell(t)
	s.recordSteps()
	all, whole := s.stepsIn(trace)
	require.Len(t, all, cutSteps)
	middle := cutSteps / 2

	out := s.cut("--from", all[middle].String(), "--to", all[middle+5].String(), "-o", "part.weft", trace)
	require.Zero(t, out.status, out.stderr)
	kept, part := s.stepsIn("part.weft")
	first := slices.Index(all, kept[0])
	require.Positive(t, first)
	require.Less(t, first+len(kept), cutSteps)
	assert.Equal(t, all[first:first+len(kept)], kept)
	assert.Subset(t, kept, all[middle:middle+6])
	assert.Equal(t, whole.Start.Add(part.Skipped), part.Start)
	assert.Equal(t, []string{"app"}, part.Only)
	assert.Contains(t, out.stderr, "the cut holds "+part.Skipped.String()+" to "+(part.Skipped+part.Wall).String())

	report := s.reportOf("part.weft")
	assert.True(t, report.Complete)
	assert.True(t, report.Unfinished)
	assert.Equal(t, uint64(cutSteps-len(kept)), report.Discarded)
	notes := strings.Join(report.Notes, "\n")
	assert.Contains(t, notes, "holds only a part of a run")
	assert.Contains(t, notes, "was cut from a longer one")

	piped := s.run("sh", "-c", `cat part.weft | "$0" cut --to 1h -o - /dev/stdin >again.weft`, weftPath)
	require.Zero(t, piped.status, piped.stderr)
	again, _ := s.stepsIn("again.weft")
	assert.Equal(t, kept, again)
}

func TestCutDestroysNothingAndExplainsItsErrors(t *testing.T) {
	s := newShell(t)
	original, err := os.ReadFile("../../report/testdata/openmp-chain.weft")
	require.NoError(t, err)
	files := map[string]string{trace: string(original), "other.weft": string(original), "notes.txt": "kept", "empty.weft": ""}
	for name, content := range files {
		require.NoError(t, os.WriteFile(s.path(name), []byte(content), 0o644))
	}
	require.NoError(t, os.Symlink(trace, s.path("symbolic")))
	require.NoError(t, os.Link(s.path(trace), s.path("hard")))
	before := filesIn(t, filepath.Join(s.dir, "*"))

	for args, want := range map[string]string{
		"-o trace.weft trace.weft":                 "-o names trace.weft, which is to be read",
		"-o symbolic trace.weft":                   "which is to be read",
		"-o hard symbolic":                         "which is to be read",
		"-o - trace.weft >>hard":                   "which is to be read",
		"-o other.weft trace.weft":                 "other.weft is a trace",
		"--from 1h -o notes.txt trace.weft":        "--from 1h0m0s is after the end of the trace, which lasts",
		"--from 1h -o new.weft trace.weft":         "is after the end of the trace",
		"--from 2s --to 2s -o new.weft trace.weft": "--to must be later than --from",
		"--to soon -o new.weft trace.weft":         "it takes a time",
		"-o new.weft notes.txt":                    "cannot read notes.txt: not a weft trace",
		"-o new.weft empty.weft":                   "the file is empty",
		"-o new.weft absent.weft":                  "cannot read absent.weft: no such file",
		"-o new.weft .":                            ". is a folder",
		"-o new.weft trace.weft other.weft":        "name one trace file",
		"trace.weft":                               "name the output with -o",
		"-o absent/new.weft trace.weft":            "cannot write absent/new.weft: no such file",
		"-o . trace.weft":                          "cannot write .: is a directory",
		"-o /dev/full trace.weft":                  "cannot write /dev/full: no space left",
		"-o new.weft <(cat trace.weft other.weft)": "another trace follows",
	} {
		out := s.run("bash", "-c", `"$0" cut `+args, weftPath)
		assert.Equal(t, statusFailed, out.status, args)
		assert.Contains(t, out.stderr, want, args)
	}
	assert.Equal(t, before, filesIn(t, filepath.Join(s.dir, "*")))
	for name, content := range files {
		now, err := os.ReadFile(s.path(name))
		require.NoError(t, err)
		assert.Equal(t, content, string(now), name)
	}

	require.Zero(t, s.cut("-o", "notes.txt", trace).status, "any other file is replaced")
	assert.Equal(t, s.reportOf(trace), s.reportOf("notes.txt"))
}

func TestACutOfAnUnfinishedTraceSaysSo(t *testing.T) {
	s := newShell(t)
	original, err := os.ReadFile("../../report/testdata/openmp-chain.weft")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(s.path(trace), original[:len(original)-1], 0o644))
	out := s.cut("--from", "1ms", "-o", "part.weft", trace)
	require.Zero(t, out.status, out.stderr)
	assert.Contains(t, out.stderr, "trace.weft: the file is truncated")
	part := s.reportOf("part.weft")
	assert.False(t, part.Complete)
	assert.Equal(t, s.report().Spans, part.Spans)

	assert.Regexp(t, "is after the end of the trace, .*; the file is truncated", s.cut("--from", "1h", "-o", "late.weft", trace).stderr)
}
