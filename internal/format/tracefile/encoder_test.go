package tracefile

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/capture/clock"
	"github.com/weft/weft/internal/format/record"
)

func TestAddRunWritesWhatAddWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	scale := clock.Between(clock.Sample{Ticks: 100}, clock.Sample{Ticks: 3000, Nanos: 1000})
	var records []*record.Record
	var words []uint64
	var slow, fast Encoder
	for ticks := uint64(0); len(records) < 5000; ticks += random.Uint64N(1000) {
		stamp := ticks - min(ticks, random.Uint64N(600)) // some are out of order
		r := randomRecord(random, scale.Nanos(stamp), 20)
		r.Header, r.Blob = r.Header&^record.HasBlob, nil
		records, words = append(records, r), append(append(words, uint64(r.Header), stamp), r.Args...)
		slow.Add(r)
	}
	shortcuts := 0
	for len(words) > 0 {
		taken := fast.AddRun(words[:min(len(words), random.IntN(3000))], scale, 1<<62, maxRecords)
		if shortcuts += taken; taken == 0 {
			r := records[fast.Len()]
			fast.Add(r)
			taken = 2 + len(r.Args)
		}
		words = words[taken:]
	}
	assert.Greater(t, shortcuts, 15_000)
	require.Equal(t, slow.Finish(Block{}), fast.Finish(Block{}))
}

func TestAddRunStopsAtTheCutAndTheLimit(t *testing.T) {
	h := record.NewHeader(0x100, 0, 0)
	var e Encoder
	e.Add(&record.Record{Header: h})
	words := []uint64{uint64(h), 1, uint64(h), 2, uint64(h), 3}
	assert.Equal(t, 4, e.AddRun(words, clock.Scale{}, 3, 100))
	assert.Equal(t, 2, e.AddRun(words, clock.Scale{}, 9, 4))
}
