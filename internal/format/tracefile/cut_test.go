package tracefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/format/record"
)

const (
	steadyGenerations = 10
	steadyLength      = 1000 // of a generation
	steadyEvents      = 20   // in one
)

var steadyStart = time.Unix(5, 6)

// steady is a file of equal generations, on one track. Each has a note with its number, and the last an exit.
// starts has the offset of each generation.
func steady() (file []byte, starts []int) {
	file = AppendHeader(nil, steadyStart)
	var e Encoder
	for number := range uint32(steadyGenerations) {
		var own ownDefinitions
		own.add(text(record.Only, "app"))
		own.add(text(record.Note, fmt.Sprint(number)))
		seal := Block{Type: Seal, Generation: number, First: int64(number) * steadyLength, Last: int64(number+1) * steadyLength}
		if number == steadyGenerations-1 {
			seal.Type = FinalSeal
			own.add(text(record.Exit, "SIGSEGV"))
		}
		if number == 0 {
			e.Add(&record.Record{Header: record.NewHeader(record.TrackStart, 0, 0)})
		}
		for i := range int64(steadyEvents) {
			now := seal.First + 1 + i*i*2 // distances of one byte, and of two
			e.Add(&record.Record{Header: record.NewHeader(0x100, 1, 0), Time: now + i/19*200, Args: []uint64{uint64(now)}})
		}
		records := e.Finish(Block{Type: Records, Process: 1, Track: 1, Sequence: number})
		starts = append(starts, len(file))
		file = append(file, encodeGeneration(append(own.blocks(), records), seal)...)
	}
	return file, starts
}

func text(kind record.Kind, text string) *record.Record {
	return &record.Record{Header: record.NewHeader(kind, 1, 0) | record.HasBlob, Args: []uint64{0}, Blob: []byte(text)}
}

// content is what a file says, with the times of the whole run.
type content struct {
	*Reader
	events     []entry
	texts      []string
	missed     uint64
	unfinished bool
	gaps       int
}

func (c *content) Define(_ uint32, r *record.Record) {
	if r.Kind() == record.Stopped {
		c.missed = r.Arg(1)
	} else if !slices.Contains(c.texts, string(r.Blob)) {
		c.texts = append(c.texts, string(r.Blob))
	}
}

func (c *content) Records(_, track uint32, run []record.Record) {
	for _, r := range run {
		r.Time += int64(c.Skipped)
		switch r.Kind() {
		case record.ProcessEnd:
			c.unfinished = r.Arg(0) == 1
		case record.Gap:
			c.gaps++
		case record.Resume, record.TrackStart:
		default:
			c.events = append(c.events, describe(track, &r))
		}
	}
}

func contentOf(t *testing.T, file []byte) *content {
	t.Helper()
	r, err := NewReader(bytes.NewReader(file))
	require.NoError(t, err)
	c := &content{Reader: r}
	require.NoError(t, r.Read(c))
	return c
}

func tryCut(file []byte, from, to time.Duration) ([]byte, Piece, error) {
	r, err := NewReader(bytes.NewReader(file))
	if err != nil {
		return nil, Piece{}, err
	}
	var out bytes.Buffer
	piece, err := r.Cut(&out, from, to)
	return out.Bytes(), piece, err
}

func cut(t *testing.T, file []byte, from, to time.Duration) []byte {
	t.Helper()
	out, _, err := tryCut(file, from, to)
	require.NoError(t, err)
	return out
}

func TestACutHasTheGenerationsOfItsWindowAndCountsTheRest(t *testing.T) {
	file, _ := steady()
	whole := contentOf(t, file)
	for _, test := range []struct {
		from, to    time.Duration
		first, last int
	}{
		{3500, 5500, 3, 5}, {0, 1, 0, 0}, {9500, 0, 9, 9}, {2001, time.Hour, 2, 9}, {10000, 0, 9, 9},
		{3000, 5000, 2, 5}, // a record at the very time of a seal may be on either side of it
	} {
		out, piece, err := tryCut(file, test.from, test.to)
		require.NoError(t, err)
		assert.Equal(t, Piece{time.Duration(test.first) * steadyLength, time.Duration(test.last+1) * steadyLength}, piece)
		got := contentOf(t, out)
		assert.Empty(t, got.Damage())
		assert.Zero(t, got.gaps)
		assert.Equal(t, whole.events[test.first*steadyEvents:(test.last+1)*steadyEvents], got.events)
		assert.Equal(t, piece.From, got.Skipped)
		assert.Equal(t, steadyStart.Add(piece.From), got.Start)
		assert.Equal(t, int64(piece.To-piece.From), got.End())
		assert.Equal(t, uint64(test.first*steadyEvents), got.Discarded)

		later := steadyGenerations - 1 - test.last
		assert.Equal(t, uint64(later*steadyEvents), got.missed)
		assert.Equal(t, later > 0, got.unfinished)
		texts := whole.texts
		if later > 0 {
			texts = append(slices.Clone(texts), cutNote)
		}
		assert.Equal(t, texts, got.texts)
	}
	assert.Equal(t, file, cut(t, file, 0, 0))
}

func TestACutOfACutIsTheCutOfTheOriginal(t *testing.T) {
	file, _ := steady()
	outer := cut(t, file, 2500, 7500) // its times count from 2000
	for _, window := range [][2]time.Duration{{4500, 5500}, {2500, 3500}, {6500, 7500}, {2500, 7500}} {
		want, got := contentOf(t, cut(t, file, window[0], window[1])), contentOf(t, cut(t, outer, window[0]-2000, window[1]-2000))
		assert.Empty(t, got.Damage())
		assert.Equal(t, want.events, got.events)
		assert.ElementsMatch(t, want.texts, got.texts)
		assert.Equal(t, want.Start, got.Start)
		assert.Equal(t, want.End(), got.End())
		assert.Equal(t, want.Discarded, got.Discarded)
		assert.Equal(t, want.missed, got.missed)
		assert.True(t, got.unfinished)
	}
}

func TestAWindowAfterTheEndWritesNothing(t *testing.T) {
	file, _ := steady()
	out, _, err := tryCut(file, 10001, 0)
	assert.Equal(t, &OutsideError{10000}, err)
	assert.Empty(t, out)
}

func TestACutKeepsOnlyTheDamageInItsWindow(t *testing.T) {
	file, starts := steady()
	for name, damaged := range map[string][]byte{
		"a body":       slices.Concat(file[:starts[5]-blockHeaderSize-3], []byte("bad"), file[starts[5]-blockHeaderSize:]),
		"a seal":       slices.Concat(file[:starts[5]-blockHeaderSize], file[starts[5]:]),
		"a generation": slices.Concat(file[:starts[4]], file[starts[5]:]),
	} {
		assert.NotEmpty(t, contentOf(t, cut(t, damaged, 4500, 4600)).Damage(), name)
		assert.Empty(t, contentOf(t, cut(t, damaged, 1500, 2500)).Damage(), name)
		assert.Empty(t, contentOf(t, cut(t, damaged, 6500, 7500)).Damage(), name)
	}

	unfinished := file[:starts[8]-1]
	end := contentOf(t, cut(t, unfinished, 6500, 0))
	assert.Contains(t, end.Damage(), "truncated")
	assert.Len(t, end.events, 2*steadyEvents)
	middle := contentOf(t, cut(t, file[:starts[7]], 6500, 6600))
	assert.Empty(t, middle.Damage())
	assert.True(t, middle.unfinished)

	file[12]++
	assert.Zero(t, contentOf(t, cut(t, file, 6500, 7500)).Start)
}

func TestACutOfAnyDamagedFileHasAllThatCanBeReadInItsWindow(t *testing.T) {
	file, _ := steady()
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		at := HeaderSize + random.IntN(len(file)-HeaderSize)
		damaged := slices.Concat(file[:at], file[min(at+random.IntN(600), len(file)):])
		from := random.Int64N(steadyGenerations * steadyLength)
		to := from + 1 + random.Int64N(3*steadyLength)
		inWindow := func(c *content) []entry {
			return slices.DeleteFunc(append([]entry{}, c.events...), func(e entry) bool { return e.time < from || e.time > to })
		}
		whole := contentOf(t, damaged)
		out, _, err := tryCut(damaged, time.Duration(from), time.Duration(to))
		if from > whole.End() {
			require.Equal(t, &OutsideError{time.Duration(whole.End())}, err)
			continue
		}
		require.NoError(t, err)
		got := contentOf(t, out)
		require.Equal(t, inWindow(whole), inWindow(got))
		if len(inWindow(got)) < len(inWindow(contentOf(t, file))) {
			require.NotEmpty(t, got.Damage())
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestACutTellsAFailureToWrite(t *testing.T) {
	file, _ := steady()
	r, err := NewReader(bytes.NewReader(file))
	require.NoError(t, err)
	_, err = r.Cut(fullDisk{}, 0, 0)
	require.ErrorIs(t, err, io.ErrShortWrite)
	_, isOfOutput := errors.AsType[*WriteError](err)
	assert.True(t, isOfOutput)
}
