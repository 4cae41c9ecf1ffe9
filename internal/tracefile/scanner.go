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

// scanner finds the whole blocks of a file, and steps over whatever else.
type scanner struct {
	in      *bufio.Reader
	offset  int64
	skipped int64 // bytes that belong to no whole block
	firstAt int64 // where the first of them is
	err     error // why scanning ended, unless it was the end of the file
}

func newScanner(r io.Reader) (s *scanner, start time.Time, err error) {
	s = &scanner{in: bufio.NewReaderSize(r, 2*maxBlockSize)}
	h := s.peek(fileHeaderSize)
	switch {
	case s.err != nil:
		return nil, start, s.err
	case len(h) == 0:
		return nil, start, fmt.Errorf("the file is empty: %w", ErrNotTrace)
	case !strings.HasPrefix(magic, string(h[:min(len(h), len(magic))])):
		return nil, start, ErrNotTrace
	case len(h) < fileHeaderSize:
		s.discard(len(h))
	case le.Uint32(h[8:]) > Version:
		return nil, start, fmt.Errorf("the trace has format %d, and this weft reads up to %d; use a newer weft", le.Uint32(h[8:]), Version)
	case le.Uint32(h[20:]) != checksum(h[:20]):
		s.skip(fileHeaderSize)
	default:
		start = time.Unix(0, int64(le.Uint64(h[12:])))
		s.discard(fileHeaderSize)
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

func (s *scanner) next() (Block, bool) {
	for s.err == nil {
		h := s.peek(blockHeaderSize)
		if len(h) < blockHeaderSize {
			s.skip(len(h))
			break
		}
		if b, size, sum, ok := parseBlockHeader(h); ok {
			if body := s.peek(blockHeaderSize + size)[blockHeaderSize:]; len(body) == size && checksum(body) == sum {
				b.Body = slices.Clone(body)
				s.discard(blockHeaderSize + size)
				return b, true
			}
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
