package kokkos_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/kokkos"
	"github.com/weft/weft/adapter/ompt"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// The traces are of testdata/current.cpp on two threads, built by clang 19 with
// Kokkos 4.6.99 (OpenMP backend, tuning on). The run of fenced had --kokkos-fence,
// and that of tuned --kokkos-tune-internals and a second tool that takes requests.
func TestRecordedTraces(t *testing.T) {
	for name, extra := range map[string]map[string]int{
		"current": {"context tuning": 0},
		"fenced":  {"context tuning": 0},
		"tuned":   {"output_type sweep_tile_size_0": 1, "request_values tuning": 3, "output_value sweep_tile_size_1": 3},
	} {
		t.Run(name, func(t *testing.T) {
			f, got, kernel := xpti.New(), make(map[string]int), ""
			f.Subscribe(subscriber.Func(func(n stream.Notification) {
				assert.False(t, n.Truncated(), "%v %s", n.Kind(), n.Name())
				switch {
				case n.Type().IsEnd() && n.Kind() == kokkos.ParallelFor:
					kernel = ""
				case n.Type().IsEnd():
				case n.Kind() == ompt.Parallel:
					got["OpenMP in "+kernel]++
				case n.Kind() == kokkos.ParallelFor:
					kernel = n.Name()
					got["on "+n.Attrs().Get(kokkos.KeyBackend).String()+" "+kernel]++
				default:
					got[n.Kind().String()]++
					got[n.Kind().String()+" "+n.Name()]++
				}
			}), subscriber.Options{})
			summary, err := recording.Replay(f, "testdata/"+name+".weft")
			require.NoError(t, err)
			assert.True(t, summary.Complete)
			for _, want := range []map[string]int{extra, {
				"on OpenMP sweep": 3, "OpenMP in sweep": 3, "deep_copy copy = grid": 1, "allocate grid": 1, "deallocate grid": 1,
				"fence after the sweeps": 1, "fence": 9, "dual_view_sync dual": 1, "dual_view_modify dual": 1,
				"input_type kokkos.kernel_type": 1, "candidate kokkos.kernel_type": 4, "finalize": 1,
			}} {
				for key, count := range want {
					assert.Equal(t, count, got[key], key)
				}
			}
		})
	}
}
