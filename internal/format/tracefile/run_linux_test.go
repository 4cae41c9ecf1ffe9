package tracefile

import (
	"math"
	"math/rand/v2"
	"os"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/capture/clock"
)

// fenced returns memory whose next byte cannot be read or written.
func fenced(t *testing.T, size int) []byte {
	page := os.Getpagesize()
	usable := (size + page - 1) / page * page
	memory, err := unix.Mmap(-1, 0, usable+page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, unix.Munmap(memory)) })
	require.NoError(t, unix.Mprotect(memory[usable:], unix.PROT_NONE))
	return memory[usable-size : usable : usable]
}

func fencedWords(t *testing.T, count int) []uint64 {
	return unsafe.Slice((*uint64)(unsafe.Pointer(&fenced(t, 8*count)[0])), count)
}

// Assembly checks no index, so a step too far shows only as a fault.
func TestAddRunStaysInsideItsMemoryWhateverTheRingHolds(t *testing.T) {
	const worstCase = 10 // bytes for a word
	random := rand.New(rand.NewPCG(7, 7))
	scale := clock.Between(clock.Sample{}, clock.Sample{Ticks: 3, Nanos: 1})
	var e Encoder
	var whole [][]uint64
	for _, r := range variedRecords(random, scale, 2000) {
		e.Add(&r.Record)
		whole = append(whole, r.words())
	}
	previous := fencedWords(t, len(e.previous))
	copy(previous, e.previous)
	e.previous = previous
	ring, times, rest := fencedWords(t, runWords), fenced(t, worstCase*runWords), fenced(t, worstCase*runWords)

	allTaken := 0
	for range 50_000 {
		words := ring[runWords-random.IntN(1<<random.IntN(11)):]
		for at := 0; at < len(words); {
			at += copy(words[at:], whole[random.IntN(len(whole))])
		}
		for range min(len(words), random.IntN(4)) {
			words[random.IntN(len(words))] = random.Uint64() >> random.IntN(64)
		}
		room := worstCase * len(words)
		e.times, e.rest, e.count = times[len(times)-room:][:0], rest[len(rest)-room:][:0], 1
		taken := e.AddRun(words, scale, math.MaxUint64, maxRecords)
		require.LessOrEqual(t, taken, len(words))
		allTaken += taken
	}
	require.Greater(t, allTaken, 500_000)
}
