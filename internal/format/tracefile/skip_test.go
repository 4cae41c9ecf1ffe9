package tracefile

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/format/record"
)

// counted is a Seekable that counts what is read of it.
type counted struct {
	*bytes.Reader
	read int
}

func (c *counted) Read(buffer []byte) (int, error) {
	n, err := c.Reader.Read(buffer)
	c.read += n
	return n, err
}

type skipsAll struct{ collector }

func (*skipsAll) Skips(_, _ uint32) bool { return true }

func TestSkippedBlocksAreNotRead(t *testing.T) {
	file := newSample(1, 100_000, 10).file
	_, whole := read(t, file)
	seeking := &counted{Reader: bytes.NewReader(file)}
	for _, in := range []io.Reader{seeking, io.MultiReader(bytes.NewReader(file))} {
		r, err := NewReader(in)
		require.NoError(t, err)
		var v skipsAll
		require.NoError(t, r.Read(&v))
		assert.Zero(t, v.collector)
		assert.Empty(t, r.Damage())
		assert.Equal(t, whole.End(), r.End())
	}
	assert.Less(t, seeking.read, len(file)/20)
}

func TestSkippingFindsWhereAFileIsCutShort(t *testing.T) {
	file, _ := steady()
	for size := 1; size <= len(file); size++ {
		_, whole := read(t, file[:size])
		r, err := NewReader(bytes.NewReader(file[:size]))
		require.NoError(t, err)
		require.NoError(t, r.Read(new(skipsAll)))
		require.Equal(t, whole.Damage(), r.Damage())
		require.Equal(t, whole.End(), r.End())
	}
}

func TestIdentitiesSaysWhetherItFoundAll(t *testing.T) {
	var e Encoder
	define := func(process uint32, name string) Block {
		e.Add(text(record.Process, name))
		return e.Finish(Block{Type: Definitions, Process: process})
	}
	records := func(process uint32) Block {
		e.Add(&record.Record{Header: record.NewHeader(0x100, 0, 0)})
		return e.Finish(Block{Type: Records, Process: process, Track: 1})
	}
	identities := func(file []byte) (names []string, all bool) {
		r, err := NewReader(bytes.NewReader(append(AppendHeader(nil, steadyStart), file...)))
		require.NoError(t, err)
		all = r.Identities(func(_ uint32, r *record.Record) bool {
			names = append(names, string(r.Blob))
			return true
		}, func(_, _ uint32) bool { return true })
		return names, all
	}
	file := encodeGeneration([]Block{define(1, "a"), records(1), define(1, "a"), define(2, "b"), records(2)}, Block{Type: FinalSeal})

	names, all := identities(file)
	assert.Equal(t, []string{"a", "b"}, names)
	assert.True(t, all)
	_, all = identities(file[:len(file)-1])
	assert.True(t, all, "nothing is hidden in a torn end")
	_, all = identities(append([]byte("damage"), file...))
	assert.False(t, all)
	_, all = identities(encodeGeneration([]Block{define(1, "a"), records(2)}, Block{Type: FinalSeal}))
	assert.False(t, all)
}

// skipsOthers needs only one process.
type skipsOthers struct {
	collector
	chosen uint32
}

func (v *skipsOthers) Skips(process, _ uint32) bool { return process != v.chosen }

func TestASkippedBlockThatLacksBytesHidesNoOther(t *testing.T) {
	const other, chosen = 1, 2
	var e Encoder
	records := func(process uint32, count int64) Block {
		for i := range count {
			e.Add(&record.Record{Header: record.NewHeader(0x100, 1, 0), Time: i * i, Args: []uint64{uint64(i * i)}})
		}
		return e.Finish(Block{Type: Records, Process: process, Track: 1})
	}
	skipped := records(other, 500)
	file := append(AppendHeader(nil, steadyStart), encodeGeneration([]Block{skipped, records(chosen, 500)}, Block{Type: FinalSeal})...)
	readChosen := func(in io.Reader) (collector, string) {
		r, err := NewReader(in)
		require.NoError(t, err)
		v := skipsOthers{chosen: chosen}
		require.NoError(t, r.Read(&v))
		return v.collector, r.Damage()
	}

	const body = HeaderSize + blockHeaderSize
	for lacking := 1; lacking < len(skipped.Body); lacking += 97 {
		damaged := slices.Concat(file[:body], file[body+lacking:])
		want, wantDamage := readChosen(io.MultiReader(bytes.NewReader(damaged))) // which cannot seek
		require.NotZero(t, want)
		got, damage := readChosen(bytes.NewReader(damaged))
		require.Equal(t, wantDamage, damage)
		require.Equal(t, want, got)
	}
}
