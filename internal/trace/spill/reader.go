package spill

import (
	"encoding/binary"
	"io"
)

const (
	// allBuffers is the memory that the readers of one pass should share.
	allBuffers  = 4 << 20
	leastBuffer = 512
	// MaxPeek is the most that [Reader.Peek] may be asked for.
	MaxPeek = 160
)

// BufferFor returns a good size of buffer for each of so many readers that are open at once.
func BufferFor(readers int) int {
	return min(max(allBuffers/max(readers, 1), leastBuffer), chunkSize)
}

// Reader reads a stream from its start. Past the end, and after a failure, it gives zeros.
type Reader struct {
	stream *Stream
	buffer []byte
	unread []byte // a part of buffer
	next   int64  // where in the stream unread ends
}

// Open closes the stream, and returns a reader with a buffer of at most that size.
// Goroutines may open one stream at once only if it was closed before.
func (s *Stream) Open(buffer int) *Reader {
	if s.pending != nil {
		s.Close()
	}
	size := max(min(int64(buffer), s.size), MaxPeek)
	return &Reader{stream: s, buffer: make([]byte, size, size+MaxPeek)}
}

// More reports whether there are bytes left.
func (r *Reader) More() bool {
	if len(r.unread) == 0 {
		r.fill()
	}
	return len(r.unread) > 0
}

// Byte returns the next byte.
func (r *Reader) Byte() byte {
	if !r.More() {
		return 0
	}
	b := r.unread[0]
	r.unread = r.unread[1:]
	return b
}

// Uvarint reads what [binary.AppendUvarint] wrote.
func (r *Reader) Uvarint() uint64 {
	if len(r.unread) > 0 && r.unread[0] < 0x80 {
		b := r.unread[0]
		r.unread = r.unread[1:]
		return uint64(b)
	}
	if len(r.unread) < binary.MaxVarintLen64 {
		r.fill()
	}
	value, n := binary.Uvarint(r.unread)
	if n <= 0 {
		r.unread = r.buffer[:0]
		return 0
	}
	r.unread = r.unread[n:]
	return value
}

// Varint reads what [binary.AppendVarint] wrote.
func (r *Reader) Varint() int64 {
	zigzag := r.Uvarint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// Peek returns the next n bytes and leaves them unread. Those past the end are of no meaning.
func (r *Reader) Peek(n int) []byte {
	if len(r.unread) < n {
		r.fill()
	}
	return r.unread[:n]
}

// Skip passes over bytes that Peek has returned, and reports whether the stream had them all.
func (r *Reader) Skip(n int) bool {
	hadAll := n <= len(r.unread)
	r.unread = r.unread[min(n, len(r.unread)):]
	return hadAll
}

// Read is that of [io.Reader].
func (r *Reader) Read(p []byte) (int, error) {
	if !r.More() {
		return 0, io.EOF
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *Reader) fill() {
	kept := copy(r.buffer, r.unread)
	n, err := r.stream.ReadAt(r.buffer[kept:], r.next)
	r.unread = r.buffer[:kept+n]
	r.next += int64(n)
	if err != nil { // the end, or a failure that the store has kept
		r.next = r.stream.size
	}
}
