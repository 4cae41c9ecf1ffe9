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
	var reads []int64
	_, err = recording.ReplayWithProgress(xpti.New(), func(read, size int64) {
		assert.Equal(t, 2*info.Size(), size)
		reads = append(reads, read)
	}, path, path)
	require.NoError(t, err)
	assert.IsNonDecreasing(t, reads)
	assert.Equal(t, []int64{info.Size(), 2 * info.Size()}, []int64{reads[0], reads[len(reads)-1]})
}
