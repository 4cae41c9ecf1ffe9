package recording

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/source/adapter"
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
