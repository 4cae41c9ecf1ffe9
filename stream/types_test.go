package stream

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/metadata"
)

func TestPredefinedTypesHaveXPTIsNumbers(t *testing.T) {
	for number, name := range map[Type]string{
		0: "0", 2: "graph_create", 3: "3", 4: "node_create", 6: "edge_create", 8: "region_begin", 9: "region_end",
		11: "task_end", 12: "barrier_begin", 15: "lock_end", 16: "signal", 18: "transfer_begin", 21: "thread_end",
		22: "wait_begin", 25: "function_end", 26: "metadata", 28: "function_with_args_begin", 33: "mem_alloc_end",
		34: "mem_release_begin", 37: "mem_object_destruct", 43: "queue_destroy", 126: "diagnostics", 256: "256",
	} {
		assert.Equal(t, name, number.String())
	}
	// An odd number is an end only where it has a begin.
	assert.False(t, QueueDestroy.IsEnd() || QueueCreate.IsBegin())
	assert.Equal(t, []Type{RegionEnd, RegionEnd, Signal}, []Type{Region.End(), RegionEnd.End(), Signal.End()})
	assert.Equal(t, []string{"algorithm", "offload_accessor", "11", "sleep"},
		[]string{Kind(2).String(), Kind(10).String(), Kind(11).String(), Activity(8).String()})
}

func TestUserDefinedTypes(t *testing.T) {
	vendor := Must(NewVendor(t.Name()))
	steal, tick := Must(vendor.Span("steal")), Must(vendor.Instant("tick"))
	assert.Equal(t, []string{"steal_begin", "steal_end", "tick"}, []string{steal.String(), steal.End().String(), tick.String()})
	assert.True(t, steal.IsBegin() && steal.End().IsEnd() && !tick.IsBegin() && !tick.IsEnd())
	assert.Equal(t, steal, Must(Must(NewVendor(t.Name())).Span("steal")))

	kind := Must(vendor.Kind("job"))
	assert.Equal(t, "job", kind.String())
	assert.Equal(t, []*Vendor{vendor, vendor, nil, nil}, []*Vendor{steal.Vendor(), kind.Vendor(), Region.Vendor(), KindLock.Vendor()})
	assert.NotEqual(t, kind, Must(Must(NewVendor(t.Name()+"2")).Kind("job")))
	_, err := vendor.Kind("")
	assert.ErrorContains(t, err, "needs a name")
}

func TestFullRegistriesSaySoAndNeverWrap(t *testing.T) {
	fill := func(add func(name string) error) (added int) {
		for ; ; added++ {
			if err := add(strconv.Itoa(added)); err != nil {
				require.ErrorIs(t, err, metadata.ErrFull)
				require.NoError(t, add("0"), "known names are still found")
				return added
			}
		}
	}
	var registry vendorRegistry
	vendor := Must(registry.register("0"))
	assert.Equal(t, 254, fill(func(name string) error { _, err := registry.register(name); return err }))
	assert.Equal(t, 64, fill(func(name string) error { _, err := vendor.Span(name); return err }))
	assert.Equal(t, 128, fill(func(name string) error { _, err := vendor.Kind(name); return err }))
}
