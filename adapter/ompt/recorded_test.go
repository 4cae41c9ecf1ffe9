package ompt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// The traces are of programs like those of the same names in test/e2e/testdata, on
// libomp 19. gcc built graph, and clang the others. Reading them needs neither.
func TestRecordedTraces(t *testing.T) {
	for name, want := range map[string]map[string]int{
		"constructs": {
			"parallel": 1, "implicit_task": 2, "idle": 2, "loop": 6, "sections": 2, "single": 2, "masked": 1, "barrier": 20,
			"task": 24, "taskwait": 2, "taskgroup": 2, "critical": 10, "ordered": 6, "lock": 5, "nest_lock": 4, "edges": 0,
		},
		"graph":       {"task": 7, "edges": 8, "single": 2, "taskwait": 1},
		"offload":     {"target": 4, "submit": 2, "data_op": 10, "bytes": 16000},
		"fake_device": {"target": 1, "kernel": 1, "device_op": 1, "bytes": 2 * 4096},
	} {
		t.Run(name, func(t *testing.T) {
			f, r, got := xpti.New(), report.New(), make(map[string]int)
			f.Subscribe(r, subscriber.Options{})
			f.Subscribe(subscriber.Func(func(stream.Notification) { got["edges"]++ }), subscriber.Options{Types: []stream.Type{stream.EdgeCreate}})
			summary, err := recording.Replay(f, "testdata/"+name+".weft")
			require.NoError(t, err)
			assert.True(t, summary.Complete)
			for _, row := range r.Result(summary).Spans {
				got[row.Kind] += int(row.Count)
				got["bytes"] += int(row.Bytes)
				assert.Zero(t, row.Truncated)
			}
			for key, count := range want {
				assert.Equal(t, count, got[key], key)
			}
		})
	}
}
