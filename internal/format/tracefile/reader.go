package tracefile

import (
	"fmt"
	"io"
	"slices"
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

// Reader reads a file one generation at a time, so its memory does not grow
// with the length of the trace.
type Reader struct {
	// Start is the wall time that the file's times count from. It is zero if
	// the header is cut or damaged.
	Start time.Time
	// Skipped is how much of the run came before Start, in a file that holds only its end,
	// and Discarded the events of that time.
	Skipped   time.Duration
	Discarded uint64

	scanner *scanner
	merger  merger
	blocks  []Block // of the generation being gathered
	size    int
	next    uint32 // the generation expected next
	missing bool   // whole blocks are absent or ill-formed
	sealed  bool   // the last block was a FinalSeal
}

// NewReader reads the header of a file.
func NewReader(r io.Reader) (*Reader, error) {
	s, start, err := newScanner(r)
	if err != nil {
		return nil, err
	}
	reader := &Reader{Start: start, scanner: s, merger: merger{sequences: map[uint32]map[uint32]uint32{}, unbroken: map[uint64]struct{}{}}}
	if resumed, ok := s.resumption(); ok {
		reader.Skipped, reader.Discarded, reader.next = time.Duration(resumed.From), resumed.Events, resumed.Generation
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
	for {
		b, ok := r.scanner.next()
		if !ok {
			r.flush(v, r.sealed)
			return r.scanner.err
		}
		if r.sealed && r.Skipped == 0 {
			return fmt.Errorf("another trace follows the end of this one, before byte %d; name the files separately", r.scanner.offset)
		}
		if r.sealed || b.Generation < r.next || !r.admit(&b) {
			r.missing = true
			continue
		}
		if len(r.blocks) > 0 && b.Generation != r.blocks[0].Generation {
			r.flush(v, false)
		}
		r.missing = r.missing || b.Generation != r.next
		r.next = b.Generation
		if b.Type == Seal || b.Type == FinalSeal {
			whole := len(r.blocks) == int(b.Sequence)
			r.missing = r.missing || !whole
			r.flush(v, whole)
			r.next, r.sealed = b.Generation+1, b.Type == FinalSeal
			r.merger.now = max(r.merger.now, b.Last)
			continue
		}
		b.Body = slices.Clone(b.Body)
		r.blocks = append(r.blocks, b)
		if r.size += blockHeaderSize + len(b.Body); r.size > maxGenerationSize {
			return fmt.Errorf("generation %d is over the limit of %d MiB", b.Generation, maxGenerationSize>>20)
		}
	}
}

// admit has the times of b count from Start, and reports whether b is within the limits.
func (r *Reader) admit(b *Block) bool {
	if b.First < 0 || b.First > b.Last || b.Last > maxTime {
		return false
	}
	if b.Type != Definitions {
		from := int64(r.Skipped)
		b.First, b.Last = max(b.First-from, 0), max(b.Last-from, 0)
	}
	if b.Type != Definitions && b.Type != Records {
		return true
	}
	body := record.Cursor{Data: b.Body}
	body.Bytes()
	return body.Uvarint() <= maxRatio*uint64(len(b.Body))
}

func (r *Reader) flush(v Visitor, whole bool) {
	if !whole { // a copy that was interrupted may have left a block twice
		seen := make(map[[3]uint32]bool)
		r.blocks = slices.DeleteFunc(r.blocks, func(b Block) bool {
			key := [3]uint32{b.Process, b.Track, b.Sequence}
			again := seen[key] && b.Type == Records
			seen[key] = seen[key] || b.Type == Records
			return again
		})
	}
	r.merger.run(r.blocks, v, whole)
	clear(r.blocks)
	r.blocks, r.size = r.blocks[:0], 0
}

// Release passes the reader's buffers on to other readers. Nothing more can be read.
func (r *Reader) Release() { r.scanner.release() }

// End returns the latest time that has been read.
func (r *Reader) End() int64 { return r.merger.now }

// Damage says, after Read, what keeps the file from being whole, or returns "".
func (r *Reader) Damage() string {
	switch s := r.scanner; {
	case !r.sealed && (s.skipped == 0 || s.firstAt+s.skipped == s.offset):
		return fmt.Sprintf("the file is cut short at byte %d; it was read up to the last whole block", s.offset)
	case !r.sealed:
		return fmt.Sprintf("the file is damaged from byte %d and cut short at byte %d; all whole blocks were read", s.firstAt, s.offset)
	case s.skipped > 0:
		return fmt.Sprintf("the file is damaged: %d bytes were skipped, the first at byte %d; the rest was read", s.skipped, s.firstAt)
	case r.missing || r.merger.malformed:
		return "the file is damaged: blocks are missing or ill-formed; the rest was read"
	default:
		return ""
	}
}
