//go:build linux

package examples_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/internal/source/sampletest"
)

func TestStacksAreFolded(t *testing.T) {
	const ms = time.Millisecond
	paths, err := mpitest.Job{Ranks: 1}.Write(t.TempDir(), func(r mpitest.Rank) { r.Work(10 * ms) })
	require.NoError(t, err)
	trace := sampletest.Add(t, paths[0], func(trace *sampletest.Trace) {
		thread := trace.Processes[0].Thread(1000, 1)
		thread.Runs(0, 3*ms, "main:3", "+solve:20")
		thread.Runs(3*ms, 5*ms, "main:4", "solve:21")
		thread.Runs(5*ms, 6*ms, "main:5", "a;b\n")
		thread.Faults(7*ms, 100, "main:6")
	})
	output, err := run(nil, native.BuildGo(t, "stacks", "./stacks"), trace)
	require.NoError(t, err, output)
	assert.Equal(t, `main;a\x3bb\n 1000`+"\nmain;solve 5000\n", output)
}
