package tracefile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// ErrNotTrace is the error for a file that does not begin as a trace does.
var ErrNotTrace = errors.New("not a weft trace; make one with `weft record`")

// ErrEmpty is an [ErrNotTrace] for a file with nothing in it.
var ErrEmpty = fmt.Errorf("the file is empty: %w", ErrNotTrace)

// scanner finds the whole blocks of a file, and steps over whatever else.
type scanner struct {
	in      *bufio.Reader
	offset  int64
	skipped int64 // bytes that belong to no whole block
	firstAt int64 // where the first of them is
	checked int64 // bytes of bodies that were not whole
	err     error // why scanning ended, unless it was the end of the file
}

func newScanner(r io.Reader) (s *scanner, start time.Time, err error) {
	s = &scanner{in: bufio.NewReaderSize(r, 2*maxBlockSize)}
	h := s.peek(HeaderSize)
	switch {
	case s.err != nil:
		return nil, start, s.err
	case len(h) == 0:
		return nil, start, ErrEmpty
	case !strings.HasPrefix(magic, string(h[:min(len(h), len(magic))])):
		return nil, start, ErrNotTrace
	case len(h) < HeaderSize:
		s.discard(len(h))
	case le.Uint32(h[8:]) > Version:
		return nil, start, fmt.Errorf("the trace has format %d, and this weft reads up to %d; use a newer weft", le.Uint32(h[8:]), Version)
	case le.Uint32(h[20:]) != checksum(h[:20]):
		s.skip(HeaderSize)
	default:
		start = time.Unix(0, int64(le.Uint64(h[12:])))
		s.discard(HeaderSize)
	}
	return s, start, nil
}

// peek returns fewer than n bytes only when there are no more.
func (s *scanner) peek(n int) []byte {
	data, err := s.in.Peek(n)
	if err != nil && !errors.Is(err, io.EOF) {
		s.err = err
	}
	return data
}

func (s *scanner) discard(n int) {
	_, _ = s.in.Discard(n) // they have been peeked
	s.offset += int64(n)
}

func (s *scanner) skip(n int) {
	if s.skipped == 0 {
		s.firstAt = s.offset
	}
	s.skipped += int64(n)
	s.discard(n)
}

// peekBlock returns the block that starts here, if it is whole. Its body is valid until the next peek.
func (s *scanner) peekBlock() (Block, bool) {
	h := s.peek(blockHeaderSize)
	if len(h) < blockHeaderSize {
		return Block{}, false
	}
	b, size, sum, ok := parseBlockHeader(h)
	if !ok {
		return Block{}, false
	}
	if b.Body = s.peek(blockHeaderSize + size)[blockHeaderSize:]; len(b.Body) == size && checksum(b.Body) == sum {
		return b, true
	}
	// Damage has each byte checked about once. Headers that claim each other's bytes could have it be thousands of times.
	if s.checked += int64(len(b.Body)); s.checked > 8*(s.offset+maxBlockSize) {
		s.err = fmt.Errorf("the blocks before byte %d overlap each other; the file is not as weft wrote it", s.offset)
	}
	return Block{}, false
}

func (s *scanner) next() (Block, bool) {
	for s.err == nil {
		h := s.peek(blockHeaderSize)
		if len(h) < blockHeaderSize {
			s.skip(len(h))
			break
		}
		if b, ok := s.peekBlock(); ok {
			b.Body = slices.Clone(b.Body)
			s.discard(blockHeaderSize + len(b.Body))
			return b, true
		}
		buffered := s.peek(s.in.Buffered())
		at := bytes.IndexByte(buffered[1:], syncMarker[0])
		if at < 0 {
			at = len(buffered) - 1
		}
		s.skip(1 + at)
	}
	return Block{}, false
}
