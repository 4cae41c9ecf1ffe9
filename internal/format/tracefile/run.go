package tracefile

// Nearly every record goes from its ring to its block in a run, so runs are most of what a recorder does.
// The loops here work anywhere, and run_amd64.s has one that is faster. All write exactly what Add would.

import (
	"encoding/binary"
	"slices"

	"github.com/weft/weft/internal/capture/clock"
	"github.com/weft/weft/internal/format/record"
)

// runWords bounds a run, so that room for the worst case can be made beforehand.
const runWords = 1024

// AddRun is a shortcut for Add that takes records as they lie in a ring, and
// costs a fraction as much. It takes those at the start of words that are
// stamped from the start of scale until cut, while the block has fewer than limit records,
// and stops at the first that needs any decision. It returns how many words it took.
func (e *Encoder) AddRun(words []uint64, scale clock.Scale, cut uint64, limit int) int {
	limit = min(limit, maxRecords)
	if e.count == 0 || e.count >= limit {
		return 0
	}
	words = words[:min(len(words), runWords)]
	taken := e.addVectorRun(words, scale, cut, limit-e.count)
	return taken + e.addPortableRun(words[taken:], scale, cut, limit-e.count)
}

// addPortableRun takes no blob. Two loops, each of which fits the registers, are faster than one.
func (e *Encoder) addPortableRun(words []uint64, scale clock.Scale, cut uint64, limit int) int {
	origin, _ := scale.Line()
	taken, count := e.addRunRest(words, origin.Ticks, cut, limit)
	e.addRunTimes(e.tables.stamps[:count], scale)
	e.count += count
	return taken
}

// addRunRest leaves the stamps of the records in the tables.
func (e *Encoder) addRunRest(words []uint64, origin, cut uint64, limit int) (taken, count int) {
	end := len(e.rest)
	e.rest = slices.Grow(e.rest, len(words)*binary.MaxVarintLen64)
	out := e.rest[:cap(e.rest)]
	for ; count < limit && taken+1 < len(words); count++ {
		h, ticks := record.Header(words[taken]), words[taken+1]
		s, next := e.tables.find(h, e.lastKind), taken+2+h.Args()
		isPlain := s.inRuns && h&record.HasBlob == 0
		isInTime := origin <= ticks && ticks < cut
		if !isPlain || !isInTime || next > len(words) {
			break
		}
		if s.refs > 0 && !e.tables.areReported(words[taken+2:][:s.refs]) {
			break
		}
		e.tables.stamps[count] = ticks
		e.lastKind = h.Kind()
		end = putUvarint(out, end, uint64(s.number))
		taken += 2
		for at := s.firstWord(); taken < next; at, taken = at+1, taken+1 {
			if arg := words[taken]; arg == e.previous[at] {
				out[end] = 0
				end++
			} else {
				delta := int64(arg - e.previous[at])
				e.previous[at] = arg
				end = putUvarint(out, end, uint64(delta<<1^delta>>63))
			}
		}
	}
	e.rest = out[:end]
	return taken, count
}

func (t *tables) areReported(refs []uint64) bool {
	for _, id := range refs {
		if t.reported[id%reportedIDs] != uint32(id) {
			return false
		}
	}
	return true
}

func (e *Encoder) addRunTimes(stamps []uint64, scale clock.Scale) {
	times, last := e.times, e.last
	for _, ticks := range stamps {
		now := max(scale.Nanos(ticks), last)
		times, last = binary.AppendUvarint(times, uint64(now-last)), now
	}
	e.times, e.last = times, last
}

func putUvarint(out []byte, at int, value uint64) int {
	for ; value >= 0x80; value >>= 7 {
		out[at] = byte(value) | 0x80
		at++
	}
	out[at] = byte(value)
	return at + 1
}
