package tracefile

import (
	"fmt"
	"io"
	"time"

	"github.com/weft/weft/internal/format/record"
)

// Visitor receives the content of a file. A record is valid during the call.
type Visitor interface {
	// Define is called for each generation's definitions, before its records.
	Define(process uint32, r *record.Record)
	// Records is called, in order of time, with consecutive records of one track. Only
	// the last can be one of the transport's.
	Records(process, track uint32, run []record.Record)
}

// Skipper is a Visitor that does not need every process.
type Skipper interface {
	Visitor
	// Skips reports whether the visitor is done with a track, or for track 0, with a process's definitions.
	// It is asked before each block. Such blocks are not decoded, nor even read and checked if the
	// file can seek. The records of track 0, which say how the process ends, still are.
	Skips(process, track uint32) bool
}

// Reader reads a file one generation at a time, so its memory does not grow
// with the length of the trace.
type Reader struct {
	// Start is the wall time that the file's times count from. It is zero if
	// the header is truncated or damaged.
	Start time.Time
	// Skipped is how much of the run came before Start, in a file that holds only its end,
	// and Discarded the events of that time.
	Skipped   time.Duration
	Discarded uint64

	scanner *scanner
	merger  merger
	next    uint32 // the generation expected next
	count   int    // of its blocks so far
	size    int    // of those, as stored
	missing bool   // whole blocks are absent or ill-formed
	sealed  bool   // the last block was a FinalSeal
}

// NewReader reads the header of a file.
func NewReader(r io.Reader) (*Reader, error) {
	s, start, err := newScanner(r)
	if err != nil {
		return nil, err
	}
	reader := &Reader{Start: start, scanner: s}
	if resumed, ok := s.resumption(); ok {
		reader.Skipped = time.Duration(resumed.From)
		reader.Discarded = resumed.Events
		reader.next = resumed.Generation
		reader.merger.resumed = true
		if !start.IsZero() {
			reader.Start = start.Add(reader.Skipped)
		}
	}
	return reader, nil
}

// Read gives v everything in the file that is whole. Damage is no error:
// [Reader.Damage] describes it.
func (r *Reader) Read(v Visitor) error {
	m := &r.merger
	m.start(v)
	defer m.release()
	return r.walk(m.needs, generationVisitor{
		block: func(b Block) { m.add(r.fromStart(b)) },
		end: func(seal *Block, whole bool) {
			m.run(whole)
			if seal != nil {
				m.now = max(m.now, r.fromStart(*seal).Last)
			}
		},
	})
}

// generationVisitor receives the blocks of a file as they are stored.
type generationVisitor struct {
	// block takes any but a seal. Its body is valid during the call.
	block func(Block)
	// end follows the blocks of each generation. seal is nil if that is missing.
	end func(seal *Block, whole bool)
}

// walk goes through the blocks that are whole and in their place, and keeps track of those that are not.
func (r *Reader) walk(needsBody func(Block) bool, v generationVisitor) error {
	end := func(seal *Block, whole bool) {
		v.end(seal, whole)
		r.count, r.size = 0, 0
	}
	for {
		before := r.scanner.offset - r.scanner.skipped
		b, ok := r.scanner.skim(needsBody)
		if !ok {
			if !r.sealed {
				end(nil, false)
			}
			return r.scanner.err
		}
		if r.sealed && r.Skipped == 0 {
			return fmt.Errorf("another trace follows the end of this one, before byte %d; name the files separately", r.scanner.offset)
		}
		if r.sealed || b.Generation < r.next || !b.isWithinLimits() {
			r.missing = true
			continue
		}
		if b.Generation != r.next {
			r.missing = true
			r.next = b.Generation
			if r.count > 0 {
				end(nil, false)
			}
		}
		if b.isSeal() {
			seal, whole := b, r.count == int(b.Sequence)
			end(&seal, whole)
			r.missing = r.missing || !whole
			r.sealed = b.Type == FinalSeal
			r.next++
			continue
		}
		r.count++
		r.size += int(r.scanner.offset - r.scanner.skipped - before)
		if r.size > maxGenerationSize {
			return fmt.Errorf("generation %d is over the limit of %d MiB", b.Generation, maxGenerationSize>>20)
		}
		v.block(b)
	}
}

// fromStart has the times of b count from Start.
func (r *Reader) fromStart(b Block) Block {
	if b.Type != Definitions {
		b.First = max(b.First-int64(r.Skipped), 0)
		b.Last = max(b.Last-int64(r.Skipped), 0)
	}
	return b
}

// Release passes the reader's buffers on to other readers. Nothing more can be read.
func (r *Reader) Release() { r.scanner.release() }

// End returns the latest time in the blocks that have been read or skipped.
func (r *Reader) End() int64 { return max(r.merger.now, r.merger.skippedUntil) }

// Damage says, after Read, what keeps the file from being whole, or returns "".
func (r *Reader) Damage() string {
	switch s := r.scanner; {
	case !r.sealed && (s.skipped == 0 || s.firstAt+s.skipped == s.offset):
		return fmt.Sprintf("the file is truncated at byte %d; it was read up to the last whole block", s.offset)
	case !r.sealed:
		return fmt.Sprintf("the file is damaged from byte %d and truncated at byte %d; all whole blocks were read", s.firstAt, s.offset)
	case s.skipped > 0:
		return fmt.Sprintf("the file is damaged: %d bytes were skipped, the first at byte %d; the rest was read", s.skipped, s.firstAt)
	case r.missing || r.merger.malformed:
		return "the file is damaged: blocks are missing or ill-formed; the rest was read"
	default:
		return ""
	}
}
