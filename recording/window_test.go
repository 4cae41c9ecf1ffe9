package recording_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/tracefile"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
)

// How many records of a process a replay takes after its last time, if that began in time or not.
const pastEnd, ofLateComers = 4096, 256

func (c *crafted) startProcess(process, rank int) {
	c.add(tracefile.Definitions, process, 0, definition(record.Process, "app\x00host", uint64(process), uint64(rank+1), 2))
	c.add(tracefile.Definitions, process, 0, definition(record.String, "app\x001", appStream))
}

func (c *crafted) signal(process, count int) {
	for range count {
		c.put(process, 1, 0x400, appStream, 0, 0, 0, 0, uint64(stream.Signal), 0)
	}
}

// longRun has a record every nanosecond. Rank 0 has one span around all, and rank 1 starts half way.
func longRun() []byte {
	return craft(func(c *crafted) {
		c.startProcess(1, 0)
		c.notify(appStream, stream.RegionBegin, 1)
		for generation := range 10 {
			c.signal(1, 10_000)
			if generation >= 5 {
				c.startProcess(2, 1)
				c.signal(2, 1000)
			}
			c.seal(tracefile.Seal, 0)
		}
		c.notify(appStream, stream.RegionEnd, 1)
		c.put(1, 0, record.ProcessEnd, 0, 1)
		c.add(tracefile.Definitions, 0, 0, definition(record.Note, "a late note", 0))
		c.add(tracefile.Definitions, 0, 0, definition(record.Exit, "", 3))
		c.add(tracefile.Definitions, 0, 0, definition(record.Stopped, "", 0, 77))
	})
}

func hear(t *testing.T, options recording.ReplayOptions, paths ...string) ([]stream.Notification, recording.Summary) {
	t.Helper()
	f := xpti.New()
	heard := collect(f)
	summary, err := recording.ReplayWith(f, options, paths...)
	require.NoError(t, err)
	return *heard, summary
}

func ofRank(rank int, heard []stream.Notification) []stream.Notification {
	return slices.DeleteFunc(slices.Clone(heard), func(n stream.Notification) bool { return n.Track().Process.Rank != rank })
}

func TestAReplayStopsSoonAfterItsLastTime(t *testing.T) {
	paths := writeFiles(t, longRun())
	all, whole := hear(t, recording.ReplayOptions{}, paths...)
	require.Equal(t, uint64(77), whole.Discarded)
	require.True(t, whole.Unfinished)
	for _, to := range []time.Duration{3, 1000, 9000, 10_003, 25_000} {
		heard, summary := hear(t, recording.ReplayOptions{To: to}, paths...)
		needed := slices.IndexFunc(all, func(n stream.Notification) bool { return n.Time() > to })
		first := ofRank(0, heard)
		require.Len(t, first, needed+pastEnd+1)
		assert.Equal(t, describeAll(all[:needed+pastEnd]), describeAll(first[:needed+pastEnd]))
		end := first[len(first)-1]
		assert.Equal(t, stream.RegionEnd, end.Type())
		assert.True(t, end.Truncated())
		assert.Len(t, ofRank(1, heard), ofLateComers, "a rank that starts later is not missing")

		assert.Equal(t, uint64(len(heard)), summary.Notifications)
		assert.True(t, summary.StoppedEarly)
		summary.Notifications, summary.StoppedEarly = whole.Notifications, false
		assert.Equal(t, whole, summary)
	}
	heard, _ := hear(t, recording.ReplayOptions{To: time.Hour}, paths...)
	assert.Equal(t, describeAll(all), describeAll(heard))
}

func TestTheLastTimeCountsFromTheEarliestFile(t *testing.T) {
	paths := writeFiles(t, longRun(), startingAt(time.Unix(1, 600), longRun()))
	alone, _ := hear(t, recording.ReplayOptions{To: 1000}, paths[0])
	both, _ := hear(t, recording.ReplayOptions{To: 1000}, paths...)
	assert.Len(t, both, 2*len(alone)-600)
}

func TestAWindowKnowsThatTheRestIsCutShort(t *testing.T) {
	file := longRun()
	paths := writeFiles(t, file[:len(file)/2])
	_, whole := hear(t, recording.ReplayOptions{}, paths...)
	_, window := hear(t, recording.ReplayOptions{To: 1000}, paths...)
	assert.False(t, window.Complete)
	assert.Equal(t, whole.Notes, window.Notes)
	assert.Equal(t, whole.Wall, window.Wall)
}

func TestARankHasTheSameWindowAloneAsInItsJob(t *testing.T) {
	paths := writeFiles(t, longRun())
	const to = 51_500
	job, _ := hear(t, recording.ReplayOptions{To: to}, paths...)
	for rank := range 2 {
		alone, _ := hear(t, recording.ReplayOptions{To: to, Ranks: func(r int) bool { return r == rank }}, paths...)
		assert.Equal(t, describeAll(ofRank(rank, job)), describeAll(alone))
	}
}

func TestAProcessWithADeviceIsReplayedToItsEnd(t *testing.T) {
	const withDevice, without, signals = 0, 1, 3 * pastEnd
	paths := writeFiles(t, craft(func(c *crafted) {
		c.startProcess(1, withDevice)
		c.startProcess(2, without)
		c.signal(2, signals)
		c.put(1, 1, ompKernel, 0, 0, 1, 1) // its first record is long after the last time
		c.signal(1, signals)
	}))
	heard, _ := hear(t, recording.ReplayOptions{To: 4}, paths...)
	assert.Len(t, ofRank(withDevice, heard), signals)
	assert.Len(t, ofRank(without, heard), ofLateComers)
}
