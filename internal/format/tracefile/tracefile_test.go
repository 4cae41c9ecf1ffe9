package tracefile

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/format/record"
)

type entry struct {
	time  int64
	track uint32
	text  string
}

func describe(track uint32, r *record.Record) entry {
	return entry{r.Time, track, fmt.Sprint(r.Header, r.Args, string(r.Blob))}
}

type collector struct {
	entries []entry
	gaps    int
}

func (c *collector) Define(uint32, *record.Record) {}

func (c *collector) Records(_, track uint32, run []record.Record) {
	for _, r := range run {
		if r.Kind() == record.Gap || r.Kind() == record.Resume {
			c.gaps++
		} else {
			c.entries = append(c.entries, describe(track, &r))
		}
	}
}

// sample is a file of random records, with what each block holds and where it ends.
type sample struct {
	file   []byte
	blocks [][]entry
	ends   []int
}

func randomRecord(random *rand.Rand, time int64, sites int) *record.Record {
	r := &record.Record{Time: time, Args: make([]uint64, random.IntN(4))}
	for i := range r.Args {
		r.Args[i] = random.Uint64() >> random.IntN(64)
	}
	r.Header = record.NewHeader(0x100+record.Kind(random.IntN(3)), len(r.Args), uint32(random.IntN(sites)))
	if random.IntN(10) == 0 {
		r.Header, r.Blob = r.Header|record.HasBlob, []byte(syncMarker[:random.IntN(5)])
	}
	return r
}

func newSample(seed uint64, records, sites int) *sample {
	const generations, tracks = 3, 3
	random := rand.New(rand.NewPCG(seed, 0))
	s := &sample{file: AppendHeader(nil, time.Unix(5, 6))}
	add := func(b Block, entries []entry) {
		s.file = b.Append(s.file)
		s.blocks, s.ends = append(s.blocks, entries), append(s.ends, len(s.file))
	}
	var now int64
	var sequences [tracks]uint32
	for generation := range uint32(generations) {
		var encoders [tracks]Encoder
		var pending [tracks][]entry
		before := len(s.blocks)
		finish := func(i int) {
			if encoders[i].Len() > 0 {
				add(encoders[i].Finish(Block{Type: Records, Generation: generation, Process: 1, Track: uint32(i + 1), Sequence: sequences[i]}), pending[i])
				sequences[i], pending[i] = sequences[i]+1, nil
			}
		}
		for range records {
			now += 1 + random.Int64N(1<<random.IntN(30))
			i, r := random.IntN(tracks), randomRecord(random, now, sites)
			encoders[i].Add(r)
			if pending[i] = append(pending[i], describe(uint32(i+1), r)); encoders[i].Full() || random.IntN(records) < 2 {
				finish(i)
			}
		}
		for i := range tracks {
			finish(i)
		}
		seal := Block{Type: Seal, Generation: generation, Sequence: uint32(len(s.blocks) - before), Last: now}
		if generation == generations-1 {
			seal.Type = FinalSeal
		}
		add(seal, nil)
	}
	return s
}

func merged(blocks [][]entry) []entry {
	all := slices.Concat(blocks...)
	slices.SortFunc(all, func(a, b entry) int { return cmp.Compare(a.time, b.time) })
	return append([]entry(nil), all...)
}

func read(t *testing.T, file []byte) (*collector, *Reader) {
	t.Helper()
	r, err := NewReader(bytes.NewReader(file))
	require.NoError(t, err)
	c := new(collector)
	require.NoError(t, r.Read(c))
	return c, r
}

func TestRecordsComeBackInOrderOfTime(t *testing.T) {
	for seed, sites := range []int{1, 20, 100_000} {
		s := newSample(uint64(seed), 20_000, sites)
		got, r := read(t, s.file)
		require.True(t, slices.Equal(merged(s.blocks), got.entries))
		assert.Zero(t, got.gaps)
		assert.Empty(t, r.Damage())
		assert.Equal(t, time.Unix(5, 6), r.Start)
	}
}

// The steps take from 1 to 10 bytes, so those of a record end before, at and after the bytes that are compared.
func TestArgumentsThatRepeatAStepAndThenChangeItComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var args, steps [usualArgs + 2][usualArgs + 1]uint64 // by the number of arguments
	var encoder Encoder
	var want []entry
	for now := range int64(5000) {
		count := random.IntN(len(args))
		if count > 0 && random.IntN(4) == 0 {
			size := []int{0, 1, 1, 1, 2, 2, 3, 9}[random.IntN(8)]
			steps[count][random.IntN(count)] = random.Uint64() >> (64 - 7*size)
		}
		for i, step := range steps[count] {
			args[count][i] += step
		}
		r := &record.Record{Header: record.NewHeader(0x100, count, 0), Time: now, Args: args[count][:count]}
		encoder.Add(r)
		want = append(want, describe(1, r))
	}
	block := encoder.Finish(Block{Type: Records, Process: 1, Track: 1})
	seal := Block{Type: FinalSeal, Sequence: 1, Last: block.Last}

	got, _ := read(t, seal.Append(block.Append(AppendHeader(nil, time.Unix(5, 6)))))
	require.Equal(t, want, got.entries)
}

func TestACutAtAnyByteLosesOnlyWhatFollows(t *testing.T) {
	s := newSample(1, 10, 5)
	for size := 1; size < len(s.file); size++ {
		whole, _ := slices.BinarySearch(s.ends, size+1)
		got, r := read(t, s.file[:size])
		require.Equal(t, merged(s.blocks[:whole]), got.entries, size)
		require.Contains(t, r.Damage(), fmt.Sprint("truncated at byte ", size))
	}
}

func TestDamageAtAnyByteCostsOneBlock(t *testing.T) {
	s := newSample(2, 10, 5)
	for at := len(magic) + 4; at < len(s.file); at++ {
		file, want := slices.Clone(s.file), slices.Clone(s.blocks)
		file[at] ^= 0x10
		if hit, _ := slices.BinarySearch(s.ends, at+1); at >= HeaderSize {
			want[hit] = nil
		}
		got, r := read(t, file)
		require.Equal(t, merged(want), got.entries, at)
		require.NotEmpty(t, r.Damage(), at)
	}
}

func TestReadingCanStartAtAnyGeneration(t *testing.T) {
	s := newSample(3, 100, 5)
	firstSeal := slices.IndexFunc(s.blocks, func(entries []entry) bool { return entries == nil })
	got, r := read(t, slices.Concat(s.file[:HeaderSize], s.file[s.ends[firstSeal]:]))
	assert.Equal(t, merged(s.blocks[firstSeal:]), got.entries)
	assert.Equal(t, 3, got.gaps, "one for each track")
	assert.Contains(t, r.Damage(), "blocks are missing")
}

func TestJoinedFilesAreRefused(t *testing.T) {
	file := newSample(4, 10, 5).file
	r, err := NewReader(bytes.NewReader(slices.Concat(file, file)))
	require.NoError(t, err)
	assert.ErrorContains(t, r.Read(new(collector)), "name the files separately")
}

func TestTheEncoderReportsTheDefinitionsThatItUses(t *testing.T) {
	var used []uint32
	e := Encoder{Uses: func(id uint32) { used = append(used, id) }}
	e.Add(&record.Record{Header: record.NewHeader(0x100, 2, 7) | 1<<24, Args: []uint64{8, 9}})
	assert.Equal(t, []uint32{7, 8}, used)
}

// The checksum is made to match, so that the fuzzer reaches the decoder.
func FuzzBlockBody(f *testing.F) {
	var e Encoder
	random := rand.New(rand.NewPCG(1, 1))
	for i := range int64(20) {
		e.Add(randomRecord(random, i, 3))
	}
	f.Add(e.Finish(Block{}).Body)
	f.Add([]byte{1, 0, 0xff, 0xff, 0xff, 0xff, 0x0f})
	f.Fuzz(func(t *testing.T, body []byte) {
		block := Block{Type: Records, Last: 1000, Body: body}
		got, _ := read(t, block.Append(AppendHeader(nil, time.Unix(0, 0))))
		assert.True(t, slices.IsSortedFunc(got.entries, func(a, b entry) int { return cmp.Compare(a.time, b.time) }))
	})
}
