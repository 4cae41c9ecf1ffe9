package tracefile

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/capture/clock"
	"github.com/weft/weft/internal/format/record"
)

// inRing is a record as a probe writes it.
type inRing struct {
	record.Record
	stamp uint64
}

func (r *inRing) words() []uint64 {
	words := append([]uint64{uint64(r.Header), r.stamp}, r.Args...)
	if r.Header&record.HasBlob == 0 {
		return words
	}
	words = append(words, uint64(len(r.Blob)))
	for part := range slices.Chunk(r.Blob, 8) {
		padded := []byte("leftover")
		copy(padded, part)
		words = append(words, binary.NativeEndian.Uint64(padded))
	}
	return words
}

// variedRecords have every size of time, shape number, difference and blob, and from no arguments to the most.
func variedRecords(random *rand.Rand, scale clock.Scale, count int) []*inRing {
	headers := make([]record.Header, 150)
	for i := range headers {
		args := random.IntN(10)
		if i%50 == 0 {
			args = 255 - i/50
		}
		headers[i] = record.NewHeader(0x100+record.Kind(random.IntN(3)), args, uint32(i))
		if random.IntN(4) == 0 {
			headers[i] |= record.Header(random.IntN(7)) << 24 // perhaps more references than arguments
		}
		if random.IntN(4) == 0 {
			headers[i] |= record.HasBlob
		}
	}
	var records []*inRing
	for ticks := uint64(0); len(records) < count; ticks += random.Uint64N(1 << random.IntN(20)) {
		r := &inRing{stamp: ticks - min(ticks, random.Uint64N(600))} // some are out of order
		r.Header, r.Time = headers[random.IntN(len(headers))], scale.Nanos(r.stamp)
		for i := range r.Header.Args() {
			switch {
			case i < r.Refs():
				r.Args = append(r.Args, random.Uint64N(8)+reportedIDs*(random.Uint64N(50)/49)) // a few share a place
			case random.IntN(8) == 0:
				r.Args = append(r.Args, random.Uint64()>>random.IntN(64))
			default:
				r.Args = append(r.Args, random.Uint64N(70))
			}
		}
		if r.Header&record.HasBlob != 0 {
			for range random.IntN(1 << random.IntN(9)) {
				r.Blob = append(r.Blob, byte(random.Uint32()))
			}
		}
		records = append(records, r)
	}
	return records
}

// encoded is all that an encoder gives out.
type encoded struct {
	blocks []Block
	uses   []map[uint32]bool // of each block
}

type addRun func(e *Encoder, words []uint64, scale clock.Scale, cut uint64, limit int) int

// encodeInRuns offers add pieces of any length, and adds singly what it will not take.
func encodeInRuns(t *testing.T, records []*inRing, scale clock.Scale, add addRun) (got encoded, inRuns int) {
	const perBlock = 3000
	random := rand.New(rand.NewPCG(6, 6))
	for block := range slices.Chunk(records, perBlock) {
		uses := make(map[uint32]bool)
		e := Encoder{Uses: func(id uint32) { uses[id] = true }}
		var words []uint64
		var starts []int
		for _, r := range block {
			starts = append(starts, len(words))
			words = append(words, r.words()...)
		}
		starts = append(starts, len(words))
		for e.Len() < len(block) {
			before := e.Len()
			piece := words[starts[before]:]
			taken := 0
			if before > 0 {
				taken = add(&e, piece[:min(len(piece), random.IntN(runWords))], scale, math.MaxUint64, maxRecords)
			}
			require.Equal(t, starts[e.Len()]-starts[before], taken)
			inRuns += e.Len() - before
			if taken == 0 {
				e.Add(&block[before].Record)
			}
		}
		got.blocks = append(got.blocks, e.Finish(Block{}))
		got.uses = append(got.uses, uses)
	}
	return got, inRuns
}

func TestAddRunWritesWhatAddWrites(t *testing.T) {
	const count = 9000
	for name, end := range map[string]clock.Sample{
		"a fast counter":          {Ticks: 5000 + 2900, Nanos: 77 + 1000},
		"the system's clock":      {Ticks: 5000 + 1000, Nanos: 77 + 1000},
		"a pass of many seconds":  {Ticks: 5000 + 24, Nanos: 77 + 1000},
		"a clock that has halted": {},
	} {
		scale := clock.Between(clock.Sample{Ticks: 5000, Nanos: 77}, end)
		records := variedRecords(rand.New(rand.NewPCG(5, 5)), scale, count)
		want, _ := encodeInRuns(t, records, scale, func(*Encoder, []uint64, clock.Scale, uint64, int) int { return 0 })
		for _, add := range []addRun{(*Encoder).AddRun, (*Encoder).addPortableRun} {
			got, inRuns := encodeInRuns(t, records, scale, add)
			assert.Greater(t, inRuns, count/2, name)
			require.Equal(t, want, got, name)
		}
	}
}

func TestAddRunStopsAtTheCutAndTheLimit(t *testing.T) {
	h := record.NewHeader(0x100, 0, 0)
	var e Encoder
	e.Add(&record.Record{Header: h})
	e.Add(&record.Record{Header: h})
	var words []uint64
	for stamp := range uint64(20) {
		words = append(words, uint64(h), 1+stamp)
	}
	assert.Equal(t, 4, e.AddRun(words, clock.Scale{}, 3, 100))
	assert.Equal(t, 2, e.AddRun(words, clock.Scale{}, 99, 5))
	assert.Zero(t, e.AddRun(words, clock.Scale{}, 99, 5))
	later := clock.Between(clock.Sample{Ticks: 2}, clock.Sample{Ticks: 99, Nanos: 99})
	assert.Zero(t, e.AddRun(words, later, 99, 100), "a stamp from before the pass may be garbage")
}

func TestAddRunLeavesWhatNeedsADecision(t *testing.T) {
	const usual, apart record.Kind = 0x100, 0x101
	e := Encoder{NotInRuns: apart}
	withBlob := record.NewHeader(usual, 0, 0) | record.HasBlob
	withRef := record.NewHeader(usual, 1, 0) | 1<<24
	for _, h := range []record.Header{record.Header(usual), record.Header(apart), record.Header(record.Stall), withBlob, withRef} {
		e.Add(&record.Record{Header: h, Args: make([]uint64, h.Args())})
		e.Add(&record.Record{Header: record.Header(usual)}) // so that each has a shape that comes after this
	}
	for name, start := range map[string][]uint64{
		"zeros":                    {},
		"a new shape":              {uint64(usual + 2)},
		"a kind that is set apart": {uint64(apart)},
		"a kind of the transport":  {uint64(record.Stall)},
		"a new reference":          {uint64(withRef), 0, 9},
		"a blob past the end":      {uint64(withBlob), 0, 8*(100-3) + 1},
		"a size that wraps around": {uint64(withBlob), 0, math.MaxUint64 - 3},
	} {
		words := make([]uint64, 100)
		copy(words, start)
		assert.Zero(t, e.AddRun(words, clock.Scale{}, 1, maxRecords), name)
	}
}

func TestAHeaderWithTwoUsesCostsLittleMoreThanItsTimes(t *testing.T) {
	const create, switchTask, tasks = 0x100, 0x101, 2000
	var e Encoder
	add := func(kind record.Kind, args ...uint64) {
		e.Add(&record.Record{Header: record.NewHeader(kind, len(args), 0), Args: args})
	}
	for i := range uint64(tasks) {
		task := 1<<20 + i
		add(create, task)
		add(switchTask, 0, task)
		add(switchTask, task, 0)
	}
	assert.Less(t, len(e.Finish(Block{}).Body), 3*tasks+100)
}
