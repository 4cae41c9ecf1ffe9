package recording

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/xpti"
)

func TestTheFieldsOfRuntimesAreTheirAdaptersOptions(t *testing.T) {
	options := Options{NoSwap: true, Libomp: "libomp.so", KokkosFence: FenceNever, URCalls: true}
	values := options.adapterOptions()
	require.NoError(t, values.Check())
	assert.Equal(t, adapter.Values{"no-swap": "true", "libomp": "libomp.so", "kokkos-fence": "never", "ur-calls": "true"}, values)

	options.AdapterFlags = map[string]string{"kokkos-fence": "always", "ur-calls": "false"}
	assert.Equal(t, adapter.Values{"no-swap": "true", "libomp": "libomp.so", "kokkos-fence": "always", "ur-calls": "false"}, options.adapterOptions())
	assert.NoError(t, new(Options).adapterOptions().Check())
}

func TestTheZeroOptionsSampleNothing(t *testing.T) {
	config, err := new(Options).config()
	require.NoError(t, err)
	assert.Zero(t, config.Sampling())
}

func TestARateOfSamplesHasLimits(t *testing.T) {
	unknown := func() (int, bool) { return 0, false }
	lowered := func() (int, bool) { return 500, true }
	for _, hz := range []int{0, 1, 10_000} {
		require.NoError(t, checkSampleRate(hz, unknown))
	}
	require.NoError(t, checkSampleRate(500, lowered))
	require.ErrorContains(t, checkSampleRate(501, lowered), "kernel.perf_event_max_sample_rate is 500")
	for _, hz := range []int{-1, 10_001} {
		_, err := (&Options{SampleHz: hz}).config()
		assert.ErrorContains(t, err, "choose from 1 to 10000")
	}
}

func TestSelfRefusesToSample(t *testing.T) {
	var trace bytes.Buffer
	_, err := Self(xpti.New(), &trace, Options{SampleHz: 99})
	require.ErrorContains(t, err, "a process cannot sample itself")
	assert.Zero(t, trace.Len())
}
