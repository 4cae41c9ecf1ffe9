//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

// Package export holds each format against another tool's reader.

var formats = []string{"perfetto", "chrome", "pprof", "parquet", "otf2", "otlp"}

func TestAFailedExportHarmsNothing(t *testing.T) {
	s := newShell(t)
	require.Zero(t, s.record(s.compile("gcc", "spin.c"), "20000").status)
	whole, err := os.ReadFile(s.path(trace))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(s.path("twice.weft"), append(whole, whole...), 0o644)) // which fails only at its middle
	require.NoError(t, os.Link(s.path(trace), s.path("link")))
	require.NoError(t, os.WriteFile(s.path("out"), []byte("earlier"), 0o644))
	for want, args := range map[string][]string{
		"another trace follows":    {"--format=perfetto", "-o", "out", "twice.weft"},
		"which is to be read":      {"--format=chrome", "-o", "link", trace},
		"twice.weft is a trace":    {"--format=pprof", "-o", "twice.weft", trace},
		"cannot make the folder":   {"--format=parquet", "-o", "out", trace},
		"name the files":           {"--format=parquet", "-o", "tables", "twice.weft"},
		"no space left":            {"--format=chrome", "-o", "/dev/full", trace},
		"cannot write no/out":      {"--format=chrome", "-o", "no/out", trace},
		"after the end":            {"--format=chrome", "-o", "out", "--from=1h", trace},
		"--format takes":           {"--format=other", "-o", "out", trace},
		"name the output":          {"--format=pprof", trace},
		"ranks and ranges of them": {"--format=pprof", "-o", "out", "--rank=3-1", trace},
	} {
		out := s.weft(append([]string{"export"}, args...)...)
		assert.Equal(t, 2, out.status, want)
		assert.Contains(t, out.stderr, want)
	}
	for _, format := range []string{"chrome", "parquet"} { // as if the disk were full
		out := s.run("sh", "-c", `ulimit -f 8 && exec "$0" export --format=$1 -o $2 trace.weft`, weftPath, format, map[string]string{"chrome": "out", "parquet": "tables"}[format])
		assert.Contains(t, out.stderr, "file too large")
	}
	assert.Equal(t, []string{"link", "out", "tables", trace, "twice.weft"}, s.files("*"))
	assert.Empty(t, s.files("tables/*"))
	for name, want := range map[string]string{"out": "earlier", trace: string(whole)} {
		got, err := os.ReadFile(s.path(name))
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
	}

	require.NoError(t, os.Symlink("out", s.path("symlink")))
	assert.Equal(t, outcome{}, s.weft("export", "--format=chrome", "-o", "symlink", "--name", "initial task", trace))
	written, err := os.ReadFile(s.path("out"))
	require.NoError(t, err)
	assert.True(t, json.Valid(written))
	assert.Equal(t, string(written), s.weft("export", "--format=chrome", "-o", "-", "--name", "initial task", trace).stdout)
	assert.Equal(t, 1, strings.Count(string(written), `"ph":"X"`))

	assert.Contains(t, s.weft("export", "--format=pprof", "-o", "empty-%r", "--stream", "other", trace).stderr, "the export is empty")
	assert.FileExists(t, s.path("empty-0"))
}

func TestTenTimesTheTraceIsExportedInTheSameMemory(t *testing.T) {
	s := newShell(t)
	native.WithoutRace(t)                                         // whose own memory grows
	program, regions := s.compile(native.Clang, "spin.c"), 40_000 // of 8 events each
	native.WithoutRace(t)                                         // whose own memory grows
	for _, times := range []int{1, 10} {
		require.Zero(t, s.weft("record", "-o", fmt.Sprint(times), program, fmt.Sprint(times*regions)).status)
	}
	for _, format := range formats {
		output := map[bool]string{true: format, false: os.DevNull}[format == "parquet" || format == "otf2"]
		_, short := s.peakMemory(weftPath, "export", "--format", format, "-o", output, "1")
		_, long := s.peakMemory(weftPath, "export", "--format", format, "-o", output, "10")
		// Keeping 24 bytes of each span would break this.
		assert.Less(t, long, short+30<<10, format)
	}
}
