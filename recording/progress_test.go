package recording_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/recording"
	"github.com/weft/weft/xpti"
)

func TestProgressCountsEachByteOnce(t *testing.T) {
	const path = "../adapter/ompt/testdata/constructs.weft"
	info, err := os.Stat(path)
	require.NoError(t, err)
	for _, paths := range [][]string{{path}, {path, path}} {
		var reads []int64
		want := int64(len(paths)) * info.Size()
		_, err = recording.ReplayWith(xpti.New(), recording.ReplayOptions{Progress: func(read, size int64) {
			assert.Equal(t, want, size)
			reads = append(reads, read)
		}}, paths...)
		require.NoError(t, err)
		require.Len(t, reads, len(paths))
		assert.IsNonDecreasing(t, reads)
		assert.Equal(t, want, reads[len(reads)-1])
	}
}
