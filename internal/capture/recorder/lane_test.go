package recorder

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/capture/clock"
	"github.com/weft/weft/internal/capture/ring"
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/tracefile"
)

type kindsByTrack map[uint32][]record.Kind

func (kindsByTrack) Define(uint32, *record.Record) {}

func (k kindsByTrack) Records(_, track uint32, run []record.Record) {
	for _, r := range run {
		k[track] = append(k[track], r.Kind())
	}
}

func TestALossBeforeARingsFirstRecordGetsATrack(t *testing.T) {
	var file bytes.Buffer
	r := New(&file, clock.System, clock.System.Sample())
	local := StartLocal(r)
	_, err := local.Share(ring.HeaderSize+4096, true)
	require.NoError(t, err)
	memory, err := local.Share(ring.HeaderSize+4096, false)
	require.NoError(t, err)
	events, err := ring.NewWriter(memory)
	require.NoError(t, err)
	events.Lose()
	local.Stop()
	require.NoError(t, r.Close())

	reader, err := tracefile.NewReader(&file)
	require.NoError(t, err)
	got := make(kindsByTrack)
	require.NoError(t, reader.Read(got))
	assert.Equal(t, kindsByTrack{0: {record.ProcessEnd}, 1: {record.Lost}}, got)
}

func TestATrackWhoseEndWasDroppedEndsWhenItsRingIsTakenOver(t *testing.T) {
	var file bytes.Buffer
	r := New(&file, clock.System, clock.System.Sample())
	control, _ := newRing(t)
	events, threads := newRing(t)
	r.AddProcess(1, "drops", control).AddRing(events)
	const start, end = record.TrackStart, record.TrackEnd
	for _, kind := range []record.Kind{start, end, start, start} {
		put(threads, record.NewHeader(kind, 0, 0), nil)
	}
	require.NoError(t, r.Close())

	reader, err := tracefile.NewReader(&file)
	require.NoError(t, err)
	got := make(kindsByTrack)
	require.NoError(t, reader.Read(got))
	assert.Equal(t, kindsByTrack{0: {record.ProcessEnd}, 1: {start, end}, 2: {start, end}, 3: {start}}, got)
}
