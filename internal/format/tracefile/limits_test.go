package tracefile

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/format/record"
)

func TestBlocksPastTheLimitsAreSkippedAsDamage(t *testing.T) {
	var e Encoder
	e.Add(&record.Record{Header: record.HasBlob, Blob: make([]byte, record.MaxBlob)})
	packed := s2.Encode(nil, e.rest)
	honest := e.Finish(Block{Type: Records})
	for i, b := range []Block{
		honest,
		{Type: Records, Body: append([]byte{1, 0}, packed...)},
		{Type: Records, Body: []byte{1, 0, 0xff, 0xff, 0xff, 0xff, 0x0f}},
		{Type: Records, Body: honest.Body, Last: MaxTime + 1},
		{Type: Records, Body: make([]byte, maxBlockSize+1)},
	} {
		seal := Block{Type: FinalSeal, Sequence: 1}
		got, r := read(t, seal.Append(b.Append(AppendHeader(nil, time.Unix(1, 0)))))
		assert.Equal(t, []bool{i == 0, i == 0}, []bool{len(got.entries) == 1, r.Damage() == ""}, i)
	}
}

func TestHeadersThatAllClaimTheSameBytesAreRefused(t *testing.T) {
	header := (&Block{Type: Records, Body: make([]byte, maxBlockSize)}).Append(nil)[:blockHeaderSize]
	r, err := NewReader(bytes.NewReader(append(AppendHeader(nil, time.Unix(1, 0)), bytes.Repeat(header, 100_000)...)))
	require.NoError(t, err)
	assert.ErrorContains(t, r.Read(new(collector)), "overlap each other")
}

// A recorder that keeps only the end of a run moves generations towards the start of the file.
func TestAMoveThatIsCutShortRepeatsNothing(t *testing.T) {
	s := newSample(5, 10, 5)
	firstSeal := slices.IndexFunc(s.blocks, func(entries []entry) bool { return entries == nil })
	moved := slices.Concat(Resumption{Generation: 1, From: 0}.Append(s.file[:HeaderSize:HeaderSize]), s.file[s.ends[firstSeal]:])
	old, want := s.file[:s.ends[len(s.ends)-2]], merged(s.blocks[firstSeal:]) // it has no last seal yet
	for done := HeaderSize + ResumptionSize; done < len(moved)-blockHeaderSize; done++ {
		got, r := read(t, slices.Concat(moved[:done], old[done:]))
		require.NotEmpty(t, r.Damage())
		require.Len(t, slices.Compact(slices.Clone(got.entries)), len(got.entries), done)
		require.Subset(t, want, got.entries, done)
	}
}
