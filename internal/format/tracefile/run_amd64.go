package tracefile

import (
	"encoding/binary"
	"math"
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/weft/weft/internal/capture/clock"
	"github.com/weft/weft/internal/format/record"
)

// vectorRun is what encodeRun is given, and gives back.
type vectorRun struct {
	words    []uint64 // over a vector's worth
	tables   *tables
	previous []uint64

	// A stamp is taken if it is less than span after origin. Its product with slope then fits a word.
	origin, span, slope uint64

	// These are brought up to date.
	times, rest []byte // each has room for a longest varint for every word
	last        int64  // in nanoseconds after origin
	lastKind    record.Kind
	left        int // how many more records may be taken; at first, at least 1
}

// addVectorRun takes half the time of the loops in Go, and takes blobs too. It leaves
// the last few words, and any stamp that is seconds after the start of scale.
func (e *Encoder) addVectorRun(words []uint64, scale clock.Scale, cut uint64, limit int) (taken int) {
	origin, slope := scale.Line()
	if !cpu.X86.HasAVX2 || len(words) <= vectorWords || cut <= origin.Ticks {
		return 0
	}
	e.times = slices.Grow(e.times, len(words)*binary.MaxVarintLen64)
	e.rest = slices.Grow(e.rest, len(words)*binary.MaxVarintLen64)
	r := vectorRun{
		words: words, tables: e.tables, previous: e.previous,
		origin: origin.Ticks, span: min(cut-origin.Ticks, math.MaxUint64/max(slope, 1)), slope: slope,
		times: e.times, rest: e.rest, last: e.last - origin.Nanos, lastKind: e.lastKind, left: limit,
	}
	taken = encodeRun(&r)
	e.times = e.times[:len(r.times)]
	e.rest = e.rest[:len(r.rest)]
	e.last = origin.Nanos + r.last
	e.lastKind = r.lastKind
	e.count += limit - r.left
	return taken
}

//go:noescape
func encodeRun(r *vectorRun) (taken int)

// highBits[n] has the bits of the first n words of a vector that a varint of one byte cannot hold.
//
//nolint:unused // run_amd64.s reads it
var highBits = [vectorWords + 1][vectorWords]int64{
	{},
	{^0x7f},
	{^0x7f, ^0x7f},
	{^0x7f, ^0x7f, ^0x7f},
	{^0x7f, ^0x7f, ^0x7f, ^0x7f},
}

// lowBytes is a shuffle that moves the low byte of word n to byte n of its half of a vector, and clears the other three.
//
//nolint:unused // run_amd64.s reads it
var lowBytes = [8 * vectorWords]int8{0, 8, -1, -1, 16: -1, -1, 0, 8}
