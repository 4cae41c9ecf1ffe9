package recording_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/tracefile"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
)

// Damage can take the block that named a process, which the next generation names again.
func TestAProcessIsLeftOutOnceItsRankIsKnown(t *testing.T) {
	const pid, rank, ranks = 7, 1, 2
	path := filepath.Join(t.TempDir(), "late.weft")
	require.NoError(t, os.WriteFile(path, craft(func(c *crafted) {
		c.define(record.String, "app\x001", appStream)
		c.notify(appStream, stream.Signal)
		c.seal(tracefile.Seal, 0)
		c.define(record.Process, "late\x00host", pid, rank+1, ranks)
		c.notify(appStream, stream.Signal)
		c.notify(appStream, stream.Signal)
		c.add(tracefile.Definitions, 2, 0, definition(record.Process, "chosen\x00host", pid+1, 1, ranks))
	}), 0o644))

	summary, err := recording.ReplayWith(xpti.New(), recording.ReplayOptions{Ranks: func(r int) bool { return r != rank }}, path)
	require.NoError(t, err)
	assert.Equal(t, uint64(1), summary.Notifications)
}
