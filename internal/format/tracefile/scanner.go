package tracefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

// ErrNotTrace is the error for a file that does not begin as a trace does.
var ErrNotTrace = errors.New("not a weft trace; make one with `weft record`")

// ErrEmpty is an [ErrNotTrace] for a file with nothing in it.
var ErrEmpty = fmt.Errorf("the file is empty: %w", ErrNotTrace)

// scanner finds the whole blocks of a file, and steps over whatever else.
type scanner struct {
	input
	skipped int64 // bytes that belong to no whole block
	firstAt int64 // where the first of them is
	checked int64 // bytes of bodies that were not whole
}

func newScanner(r io.Reader) (s *scanner, start time.Time, err error) {
	s = &scanner{input: newInput(r)}
	h := s.peek(HeaderSize)
	switch {
	case s.err != nil:
		return nil, start, s.err
	case len(h) == 0:
		return nil, start, ErrEmpty
	case !fitsMagic(h):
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

// BeginsAsTrace reports whether r does, even as one that is cut short or of a newer format.
func BeginsAsTrace(r io.Reader) bool {
	start := make([]byte, len(magic))
	n, _ := io.ReadFull(r, start) // what could be read decides
	return n > 0 && fitsMagic(start[:n])
}

func fitsMagic(start []byte) bool {
	return strings.HasPrefix(magic, string(start[:min(len(start), len(magic))]))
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
	b, size, sum, ok := s.peekHeader()
	if !ok {
		return Block{}, false
	}
	b.Body = s.peek(blockHeaderSize + size)[blockHeaderSize:]
	if len(b.Body) == size && checksum(b.Body) == sum {
		return b, true
	}
	// Damage has each byte checked about once. Headers that claim each other's bytes could have it be thousands of times.
	s.checked += int64(len(b.Body))
	if s.checked > 8*(s.offset+maxBlockSize) {
		s.fail(fmt.Errorf("the blocks before byte %d overlap each other; the file is not as weft wrote it", s.offset))
	}
	return Block{}, false
}

func (s *scanner) peekHeader() (b Block, size int, sum uint32, ok bool) {
	h := s.peek(blockHeaderSize)
	if len(h) < blockHeaderSize {
		return Block{}, 0, 0, false
	}
	return parseBlockHeader(h)
}

// next returns the next whole block. Its body is valid until the next call.
func (s *scanner) next() (Block, bool) {
	for s.err == nil {
		if rest := s.peek(blockHeaderSize); len(rest) < blockHeaderSize {
			s.skip(len(rest))
			break
		}
		if b, ok := s.peekBlock(); ok {
			s.discard(blockHeaderSize + len(b.Body))
			return b, true
		}
		at := bytes.IndexByte(s.unread[1:], syncMarker[0])
		if at < 0 {
			at = len(s.unread) - 1
		}
		s.skip(1 + at)
	}
	return Block{}, false
}

// skim is like next, but may give a block whose body is not needed without that body, unchecked.
func (s *scanner) skim(needsBody func(Block) bool) (Block, bool) {
	start := s.offset
	b, size, _, ok := s.peekHeader()
	if !ok || needsBody(b) || !s.jump(blockHeaderSize+size) {
		return s.next()
	}
	if !s.isBetweenBlocks() { // the body may lack bytes, and then the jump has passed whole blocks
		s.seek(start)
		return s.next()
	}
	return b, true
}

func (s *scanner) isBetweenBlocks() bool {
	_, _, _, isAtHeader := s.peekHeader()
	return isAtHeader || len(s.peek(1)) == 0
}
