//go:build linux

package e2e

// testdata/golden holds today's output for stored traces, byte for byte, so that a change
// to the read side shows as a diff. -update writes it again.

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const releasedTraces = "testdata/released/v1.0.0"

// golden runs weft in the folder of the traces, so that no output has a path in it.
type golden struct {
	*shell
	name string
}

func newGolden(t *testing.T, folder, name string) golden {
	if runtime.GOARCH != "amd64" {
		t.Skip("other CPUs fuse a product and a sum, and so round fractions differently")
	}
	t.Parallel()
	return golden{&shell{T: t, dir: folder}, name}
}

func (g golden) output(args ...string) string {
	g.Helper()
	out := g.weft(args...)
	require.Zero(g, out.status, out.stderr)
	return out.stdout
}

func (g golden) compare(ending, got string) {
	g.Helper()
	path := filepath.Join("testdata/golden", g.name+ending)
	if *update {
		require.NoError(g, os.MkdirAll(filepath.Dir(path), 0o777))
		require.NoError(g, os.WriteFile(path, []byte(got), 0o666))
	}
	want, err := os.ReadFile(path)
	require.NoError(g, err)
	assert.Equal(g, string(want), got, "%s; if the change is meant, run this test with -update", path)
}

func (g golden) compareTextReport(traces ...string) {
	g.compare(".report.txt", g.output(append([]string{"report"}, traces...)...)+
		g.output(append([]string{"report", "--view", "all", "--top", "0"}, traces...)...))
}

// digests stands for the outputs that are binary, or that testdata/released has in full.
func (g golden) digests(trace string, flags ...string) string {
	var lines strings.Builder
	add := func(name string, content []byte) {
		fmt.Fprintf(&lines, "%x %d %s\n", sha256.Sum256(content), len(content), name)
	}
	export := func(format, to string) []byte {
		return []byte(g.output(append([]string{"export", "--format", format, "-o", to, trace}, flags...)...))
	}
	add("dump", []byte(g.output("dump", "--json", trace)))
	add("perfetto", export("perfetto", "-"))

	unzipped, err := gzip.NewReader(bytes.NewReader(export("pprof", "-")))
	require.NoError(g, err)
	profile, err := io.ReadAll(unzipped)
	require.NoError(g, err)
	add("pprof", profile)

	folder := filepath.Join(g.TempDir(), "tables")
	export("parquet", folder)
	for _, table := range filesIn(g.T, folder+"/*/*") {
		content, err := os.ReadFile(table)
		require.NoError(g, err)
		add(strings.TrimPrefix(table, folder+"/"), content)
	}
	return lines.String()
}

func filesIn(t *testing.T, pattern string) []string {
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return paths
}

func TestGoldensOfReleasedTraces(t *testing.T) {
	for _, path := range filesIn(t, releasedTraces+"/*.weft") {
		file := filepath.Base(path)
		t.Run(file, func(t *testing.T) {
			g := newGolden(t, releasedTraces, "released/"+strings.TrimSuffix(file, ".weft"))
			g.compareTextReport(file)
			g.compare(".report.json", g.output("report", "--json", file))
			g.compare(".dump.txt", g.output("dump", file))
			g.compare(".chrome.json", g.output("export", "--format", "chrome", "-o", "-", file))
			g.compare(".digests", g.digests(file))
		})
	}
}

func TestGoldensOfPartsOfATrace(t *testing.T) {
	for name, flags := range map[string][]string{
		"window": {"--from", "10ms", "--to", "40ms"},
		"name":   {"--name", "*chain*"},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGolden(t, "../../report/testdata", "parts/"+name)
			g.compareTextReport(append(flags, "openmp-chain.weft")...)
			g.compare(".digests", g.digests("openmp-chain.weft", flags...))
		})
	}
}

// These have the findings, devices and graphs that the released traces lack.
func TestGoldensOfOtherStoredTraces(t *testing.T) {
	for group, folder := range map[string]string{
		"planted": "../../report/testdata", "ompt": "../../adapter/ompt/testdata", "kokkos": "../../adapter/kokkos/testdata",
	} {
		for _, path := range filesIn(t, folder+"/*.weft") {
			file := filepath.Base(path)
			name := group + "/" + strings.TrimSuffix(file, ".weft")
			t.Run(name, func(t *testing.T) { newGolden(t, folder, name).compareTextReport(file) })
		}
	}
}
