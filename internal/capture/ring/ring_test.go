package ring

import (
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/format/record"
)

const kind = record.Kind(record.Go) << 8

type pair struct {
	*Reader
	w Writer
}

func newPair(t *testing.T) *pair {
	memory := make([]byte, HeaderSize+1024)
	r, err := NewReader(memory, func() {})
	require.NoError(t, err)
	w, err := NewWriter(memory)
	require.NoError(t, err)
	return &pair{r, w}
}

// put writes a record whose stamp and arguments are n, or returns false.
func (p *pair) put(n uint64) bool {
	args := []uint64{n, n, n}[:n%4]
	if !p.w.Fits(Words(len(args), nil)) {
		if ok, _ := p.w.MakeRoom(Words(len(args), nil)); !ok {
			return false
		}
	}
	p.w.Put(record.NewHeader(kind, len(args), 0), n, args, nil)
	return true
}

// take returns the stamps of the records that are whole.
func (p *pair) take() (stamps []uint64) {
	if !p.Snapshot() {
		return nil
	}
	defer p.Publish()
	for {
		var r record.Record
		n, size, status := p.Peek(&r)
		if status != OK || len(r.Args) != int(n%4) || n%4 > 0 && r.Args[n%4-1] != n {
			p.Skip()
			return stamps
		}
		stamps = append(stamps, n)
		p.Consume(size)
	}
}

func TestRecordsArriveWholeAndInOrder(t *testing.T) {
	const count = 50_000
	p := newPair(t)
	var producer sync.WaitGroup
	producer.Go(func() {
		for n := range uint64(count) {
			for !p.put(n) {
				runtime.Gosched()
			}
		}
	})
	for next := uint64(0); next < count; runtime.Gosched() {
		for _, n := range p.take() {
			require.Equal(t, next, n)
			next++
		}
		require.False(t, p.Damaged())
	}
	producer.Wait()
}

func TestAnyWordOfTheHeaderCanBeOverwritten(t *testing.T) {
	for _, garbage := range []uint64{0, 1, 200, 300, 1 << 40, ^uint64(0)} {
		for word := range 5 {
			p := newPair(t)
			for n := range uint64(80) {
				require.True(t, p.put(n))
				p.take()
			}
			p.w.Lose()
			require.EqualValues(t, 1, p.Lost())
			h := p.shared
			[]func(uint64){h.head.Store, h.lost.Store, h.canary.Store, h.tail.Store, h.vouched.Store}[word](garbage)
			for range 3 {
				p.take()
				for p.put(4) {
				}
			}
			p.take()
			assert.Equal(t, word != 4, p.Damaged(), "word %d, %d", word, garbage)

			require.True(t, p.put(7), "word %d, %d", word, garbage)
			p.w.Lose()
			assert.Equal(t, []uint64{7}, p.take())
			assert.EqualValues(t, 2, p.Lost())
			assert.False(t, p.Damaged())
		}
	}
}

func TestLookingAheadLeavesAVisitedRingAsItWas(t *testing.T) {
	memory, visits := make([]byte, HeaderSize+1024), 0
	Stamp(memory)
	r, err := Open(Memory{Size: len(memory), Bytes: memory[:HeaderSize], Visit: func() ([]byte, func()) {
		visits++
		return memory, func() { visits-- }
	}})
	require.NoError(t, err)
	w, err := NewWriter(memory)
	require.NoError(t, err)
	p := &pair{r, w}
	require.True(t, p.put(4) && p.put(8) && p.put(12))
	p.shared.canary.Store(0)

	latest, more := p.StampAhead(3)
	assert.True(t, more)
	assert.EqualValues(t, 8, latest)
	assert.Zero(t, visits)
	assert.True(t, p.Damaged())
	assert.Equal(t, []uint64{4, 8, 12}, p.take())
	assert.Zero(t, visits)
}

func TestATailOverwrittenDuringAPassIsReported(t *testing.T) {
	p := newPair(t)
	require.True(t, p.Snapshot())
	p.shared.tail.Add(1000)
	p.Publish()
	assert.True(t, p.Damaged())
	require.True(t, p.Snapshot())
	p.Publish()
	assert.False(t, p.Damaged())
}
