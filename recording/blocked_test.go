package recording_test

import (
	"io"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
)

func TestAWriterThatNeverReturnsHoldsUpNeitherTheProgramNorStop(t *testing.T) {
	native.Slow(t)
	for name, options := range map[string]recording.Options{"waiting": {}, "dropping": {DropWhenFull: true}, "last": {Last: time.Hour, MaxSize: 1 << 20}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := xpti.New()
			tick, key := f.NewStream("app", "1").Tracepoint(stream.Signal, "tick"), metadata.NewKey("noise")
			unread, w := io.Pipe()
			defer unread.Close()
			stop, err := recording.Self(f, w, options)
			require.NoError(t, err)

			random, noise := rand.NewChaCha8([32]byte{}), make([]byte, 16<<10)
			for range 6000 { // three times what may wait in memory
				_, _ = random.Read(noise)
				tick.Notify(key.Bytes(noise))
			}
			assert.ErrorContains(t, stop(), "the trace is truncated, and lacks up to 6000 events")
		})
	}
}
