package recording_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/tracefile"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// crafted is a well-formed file that no recorder would write.
type crafted struct {
	file      []byte
	encoder   tracefile.Encoder
	next      tracefile.Block // all but the body of the one being built
	sequences map[[2]uint32]uint32
	blocks    uint32
	now       int64
}

func craft(build func(c *crafted)) []byte {
	c := &crafted{file: tracefile.AppendHeader(nil, time.Unix(1, 0)), sequences: make(map[[2]uint32]uint32)}
	build(c)
	c.seal(tracefile.FinalSeal, 0)
	return c.file
}

func (c *crafted) flush() {
	if c.encoder.Len() == 0 {
		return
	}
	if key := [2]uint32{c.next.Process, c.next.Track}; c.next.Type == tracefile.Records {
		c.next.Sequence = c.sequences[key]
		c.sequences[key]++
	}
	block := c.encoder.Finish(c.next)
	c.file, c.blocks = block.Append(c.file), c.blocks+1
}

func (c *crafted) seal(of tracefile.BlockType, missing uint32) {
	c.flush()
	c.file = (&tracefile.Block{Type: of, Generation: c.next.Generation, Sequence: c.blocks + missing, Last: c.now}).Append(c.file)
	c.next.Generation, c.blocks = c.next.Generation+1, 0
}

func (c *crafted) add(of tracefile.BlockType, process, track int, r *record.Record) {
	if c.encoder.Full() || c.next.Type != of || c.next.Process != uint32(process) || c.next.Track != uint32(track) {
		c.flush()
	}
	c.now++
	c.next.Type, c.next.Process, c.next.Track, r.Time = of, uint32(process), uint32(track), c.now
	c.encoder.Add(r)
}

func (c *crafted) define(kind record.Kind, text string, args ...uint64) {
	c.add(tracefile.Definitions, 1, 0, definition(kind, text, args...))
}

func (c *crafted) put(process, track int, kind record.Kind, site int, args ...uint64) {
	c.add(tracefile.Records, process, track, &record.Record{Header: record.NewHeader(kind, len(args), uint32(site)), Args: args})
}

func (c *crafted) notify(site int, what stream.Type, args ...uint64) {
	c.put(1, 1, 0x400, site, append([]uint64{0, 0, 0, 0, uint64(what), 0}, args...)...)
}

const appStream = 1 << 30

func times(n int, each func(c *crafted, i int)) func(*crafted) {
	return func(c *crafted) {
		c.define(record.String, "app\x001", appStream)
		for i := range n {
			each(c, i+1)
		}
	}
}

// Kinds of record.
const (
	ompThreadBegin, ompParallelBegin, ompImplicitBegin, ompMaskedBegin, ompAcquired, ompKernel record.Kind = 0x101, 0x103, 0x105, 0x111, 0x11a, 0x131
	kokkosPush, goNotification, xptiSigned                                                     record.Kind = 0x30c, 0x200, 0x412
)

// replayCrafted also returns how many bytes that allocated in all.
func replayCrafted(t *testing.T, f *xpti.Framework, files ...[]byte) (summary recording.Summary, allocated uint64, err error) {
	var paths []string
	for i, file := range files {
		paths = append(paths, filepath.Join(t.TempDir(), fmt.Sprint(i)))
		require.NoError(t, os.WriteFile(paths[i], file, 0o644))
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	summary, err = recording.Replay(f, paths...)
	runtime.ReadMemStats(&after)
	return summary, after.TotalAlloc - before.TotalAlloc, err
}

func TestWhatIsPastALimitIsRefused(t *testing.T) {
	defer func(open, depth adapter.Limit) { adapter.OpenSpans, adapter.Depth = open, depth }(adapter.OpenSpans, adapter.Depth)
	defer func(holds adapter.Limit) { adapter.Holds = holds }(adapter.Holds)
	adapter.Holds.Most = 500                                // a hold is also an open span
	adapter.OpenSpans.Most, adapter.Depth.Most = 1000, 1000 // millions would take seconds
	region := string([]byte{byte(stream.RegionBegin), 0, 0, 0, 0, 0, 0, 1, 'a'})
	for _, test := range []struct {
		limit *adapter.Limit
		each  func(c *crafted, i int)
	}{
		{&adapter.Processes, func(c *crafted, i int) { c.put(i, 1, record.TrackStart, 0) }},
		{&adapter.Tracks, func(c *crafted, i int) { c.put(1+i%8, i, record.TrackStart, 0) }},
		{&adapter.TracksOfProcess, func(c *crafted, i int) { c.put(1, i, ompThreadBegin, 0, 2) }},
		{&adapter.Streams, func(c *crafted, i int) { c.define(record.String, fmt.Sprint(i), uint64(i)); c.notify(i, stream.Signal) }},
		{&adapter.Filters, func(c *crafted, i int) { c.define(record.Only, fmt.Sprint(i), 0) }},
		{&adapter.Depth, func(c *crafted, _ int) { c.put(1, 1, ompMaskedBegin, 0) }},
		{&adapter.Holds, func(c *crafted, _ int) { c.put(1, 1, ompAcquired, 0, 1, 1) }},
		{&adapter.Lanes, func(c *crafted, _ int) { c.put(1, 1, ompKernel, 0, 0, uint64(c.now), uint64(c.now)) }},
		{&adapter.OpenSpans, func(c *crafted, _ int) { c.put(1, 1, kokkosPush, 0) }},
		{&adapter.OpenSpans, func(c *crafted, i int) { c.notify(appStream, stream.RegionBegin, uint64(i)) }},
		{&adapter.OpenSpans, func(c *crafted, i int) {
			c.define(record.String, region, 1)
			c.put(1, 1, goNotification, 1, 1, uint64(i))
		}},
	} {
		file := craft(times(test.limit.Most+100, test.each))
		for _, files := range [][][]byte{{file}, {file, file}} {
			_, allocated, err := replayCrafted(t, xpti.New(), files...)
			require.ErrorIs(t, err, test.limit)
			assert.Regexp(t, `^cannot read \S+: the trace is over the limit of \d+ `, err)
			assert.Less(t, allocated, uint64(512<<20), test.limit.Of)
		}
	}
}

// Each level of a recursion of tasks has three spans: the task, its taskwait, and the wait in that.
func TestARecursionOfAHundredThousandLevelsIsRead(t *testing.T) {
	summary, _, err := replayCrafted(t, xpti.New(), craft(times(3*100_000, func(c *crafted, _ int) { c.put(1, 1, ompMaskedBegin, 0) })))
	require.NoError(t, err)
	assert.Equal(t, uint64(2*3*100_000), summary.Notifications)
}

func TestHugeNumbersCostNothing(t *testing.T) {
	const huge = math.MaxUint32
	file := craft(func(c *crafted) {
		c.add(tracefile.Definitions, huge, 0, definition(record.Process, "p", huge, 1<<24, 1<<62))
		c.define(record.String, "a", huge)
		for i := range uint64(2000) { // regions with no address are named after those around them
			c.put(huge, huge, ompParallelBegin, 0, 1<<63+i, 1<<62)
			c.put(huge, huge, ompImplicitBegin, huge, 1<<63+i, 1<<62, 1<<61)
		}
		c.put(huge, huge, record.Lost, 0, math.MaxUint64)
	})
	f, r := xpti.New(), report.New()
	f.Subscribe(r, subscriber.Options{})
	summary, allocated, err := replayCrafted(t, f, file)
	require.NoError(t, err)
	assert.Less(t, allocated, uint64(16<<20))
	assert.Equal(t, "0-16777214", r.Result(summary).Job.Missing)
	_, err = readEveryWay(t, file, true)
	require.NoError(t, err)
}

func TestATrackGetsOneGapForAnyNumberOfDamagedGenerations(t *testing.T) {
	summary, _, err := replayCrafted(t, xpti.New(), craft(times(1000, func(c *crafted, i int) {
		c.put(1, i, record.TrackStart, 0)
		c.seal(tracefile.Seal, 1)
	})))
	require.NoError(t, err)
	assert.Equal(t, uint64(1000), summary.Notifications)
}

func TestAttributesPastTheLimitAreLeftOutWithANote(t *testing.T) {
	f := xpti.New()
	heard := collect(f)
	summary, _, err := replayCrafted(t, f, craft(func(c *crafted) {
		times(adapter.MaxAttrs+1, func(c *crafted, _ int) { c.put(1, 1, xptiSigned, 0, 1) })(c)
		c.notify(appStream, stream.Signal)
	}))
	require.NoError(t, err)
	assert.Len(t, (*heard)[0].Attrs(), adapter.MaxAttrs)
	assert.Contains(t, summary.Notes[0], fmt.Sprint("more than ", adapter.MaxAttrs, " attributes"))
}
