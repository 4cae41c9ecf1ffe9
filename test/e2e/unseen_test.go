//go:build linux

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

func TestATailSaysThatIdleTimeMayHaveBeenWork(t *testing.T) {
	s := newShell(t)
	program := native.Build(t, native.Clang, "app", "-fopenmp", "-O2", "-g", "testdata/long/unseen.c")
	const caveat = "counts as idle, even if it worked or waited"

	require.Zero(t, s.record("--last", "100ms", program).status)
	require.Positive(t, s.wholeReport().Skipped)
	assert.Contains(t, s.weft("report", "--view", "threads", trace).stdout, caveat)
	assert.NotContains(t, s.weft("report", "--view", "blame", trace).stdout, "no thread waited")

	require.Zero(t, s.record(program).status)
	assert.NotContains(t, s.weft("report", "--view", "threads", trace).stdout, caveat)
}
