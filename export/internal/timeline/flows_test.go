package timeline

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

func TestWaitingNodesAreLimitedForEachProcess(t *testing.T) {
	f := newFlows(0)
	edge := func(in *stream.Process, target uint64) {
		f.edge(&spans.Event{Track: stream.Track{Process: in}, Attrs: metadata.Set{stream.KeyTarget.Uint(target)}})
	}
	full, other := new(stream.Process), new(stream.Process)
	for target := range uint64(maxWaiting + 1) {
		edge(full, target)
	}
	edge(other, 1)
	assert.Equal(t, 1, f.unlinked)

	full.Ended = true
	edge(new(stream.Process), 1)
	assert.Equal(t, maxWaiting+1, f.unlinked)
	assert.Len(t, f.graphs, 2)
}
