package recorder

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhatEndsASleep(t *testing.T) {
	const long, short = time.Minute, 20 * time.Millisecond
	s, err := newSleeper()
	require.NoError(t, err)
	defer s.close()
	slept := func(longest time.Duration) time.Duration {
		start := time.Now()
		s.sleep(longest)
		return time.Since(start)
	}
	out, in, err := os.Pipe()
	require.NoError(t, err)
	s.watch(int(out.Fd()))
	assert.GreaterOrEqual(t, slept(short), short, "nothing is readable")

	time.AfterFunc(short, func() { in.Close() })
	assert.Less(t, slept(long), long/2, "it becomes readable")
	assert.Less(t, slept(long), long/2, "it is still readable")
	require.NoError(t, out.Close())
	assert.GreaterOrEqual(t, slept(short), short, "it is closed")

	time.AfterFunc(short, s.wake)
	assert.Less(t, slept(long), long/2, "a wake during the sleep")
	s.wake()
	assert.Less(t, slept(long), long/2, "a wake before it")

	time.AfterFunc(short, s.stop)
	assert.Less(t, slept(long), long/2, "a stop during the sleep")
	assert.Less(t, slept(long), long/2, "a stop before it")
}
