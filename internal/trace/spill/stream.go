package spill

import (
	"bytes"
	"io"
	"os"
)

// Stream is a sequence of bytes that is written once, and then read any number of times.
type Stream struct {
	store   *Store
	pending []byte
	memory  [][]byte
	file    *os.File
	offsets []int64 // of the chunks that follow those in memory
	tail    []byte  // the last chunk of a snapshot, which follows those
	size    int64   // of all chunks
}

// Create returns an empty stream.
func (s *Store) Create() *Stream { return &Stream{store: s, pending: s.takeSpare()} }

// Append adds a copy of p. A failure goes to [Store.Err].
func (s *Stream) Append(p []byte) {
	for len(s.pending)+len(p) >= chunkSize {
		fits := chunkSize - len(s.pending)
		s.pending = append(s.pending, p[:fits]...)
		s.flush()
		p = p[fits:]
	}
	s.pending = append(s.pending, p...)
}

// Close ends the writing. It may be called more than once.
func (s *Stream) Close() {
	if len(s.pending) > 0 {
		s.flush()
	}
	s.store.putSpare(s.pending)
	s.pending = nil
}

// Snapshot returns a closed stream of what has been written so far. The writing may go on.
func (s *Stream) Snapshot() *Stream {
	return &Stream{store: s.store, memory: s.memory, file: s.file, offsets: s.offsets, tail: bytes.Clone(s.pending), size: s.Len()}
}

// Len returns how many bytes the stream has.
func (s *Stream) Len() int64 { return s.size + int64(len(s.pending)) }

func (s *Stream) flush() {
	chunk := s.pending
	s.pending = s.pending[:0]
	if s.file == nil && s.store.takeMemory(len(chunk)) {
		s.memory = append(s.memory, bytes.Clone(chunk))
		s.size += int64(len(chunk))
		return
	}
	file, offset := s.store.reserve(len(chunk))
	if file == nil {
		return
	}
	s.file = file
	if _, err := file.WriteAt(chunk, offset); err != nil {
		s.store.fail(err)
		return
	}
	s.offsets = append(s.offsets, offset)
	s.size += int64(len(chunk))
}

// ReadAt reads from a closed stream, as [io.ReaderAt] says. A failure also goes to [Store.Err].
func (s *Stream) ReadAt(p []byte, at int64) (n int, err error) {
	for n < len(p) {
		if at < 0 || at >= s.size {
			return n, io.EOF
		}
		chunk, within := int(at/chunkSize), at%chunkSize
		part := p[n:][:min(int64(len(p)-n), chunkSize-within, s.size-at)]
		if chunk < len(s.memory) {
			copy(part, s.memory[chunk][within:])
		} else if chunk == len(s.memory)+len(s.offsets) {
			copy(part, s.tail[within:])
		} else if _, err := s.file.ReadAt(part, s.offsets[chunk-len(s.memory)]+within); err != nil {
			s.store.fail(err)
			return n, err
		}
		n += len(part)
		at += int64(len(part))
	}
	return n, nil
}
