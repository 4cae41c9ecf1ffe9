// Package spill keeps append-only streams of bytes: in memory while they are small in all, and otherwise
// in one temporary file that has no name.
//
// Invariants:
//  1. A stream is written by one goroutine at a time, and read only once it is closed. Different streams
//     may be written at once, and any number of readers may run at once.
//  2. Every chunk of a stream but its last is chunkSize long, and those in memory come first.
//  3. Each chunk in the file has a range of its own, reserved under the lock, so writes need no lock.
//  4. The first failure is kept. From then on any stream may be cut short, so whoever has read streams
//     must look at [Store.Err] before using the result.
package spill

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"runtime"
	"sync"
)

const (
	// chunkSize is the most that a stream holds back while it is written.
	chunkSize = 16 << 10
	// DefaultMemory is small beside what any reader of traces needs anyway.
	DefaultMemory = 2 << 20
	// Unlimited keeps everything in memory.
	Unlimited = math.MaxInt
)

// Store holds streams. One that is dropped without Close gives its file back when it is collected.
type Store struct {
	mu   sync.Mutex
	room int // bytes that may still stay in memory
	file *os.File
	size int64
	err  error
	// spares are the buffers of closed streams, so that many short streams make no garbage.
	spares [][]byte
}

// New returns a store that keeps up to so many bytes in memory. It makes no file until it needs one.
func New(memory int) *Store { return &Store{room: memory} }

// Err returns the first failure to write or read the file, in words for a user.
func (s *Store) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// Close gives the file back. The streams can no longer be used.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file != nil {
		_ = s.file.Close() // nothing in it is needed any more
	}
	if s.err == nil {
		s.err = fs.ErrClosed
	}
}

func (s *Store) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failLocked(err)
}

func (s *Store) failLocked(err error) {
	if s.err != nil {
		return
	}
	if pathErr, hasPath := errors.AsType[*fs.PathError](err); hasPath {
		err = pathErr.Err // the file's name is random, and gone
	}
	s.err = fmt.Errorf("cannot use a temporary file in %s: %w; set TMPDIR to a folder that has room", os.TempDir(), err)
}

// takeMemory reports whether n more bytes may stay in memory, and counts them if so.
func (s *Store) takeMemory(n int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n > s.room {
		return false
	}
	s.room -= n
	return true
}

// takeSpare returns nil if there is none.
func (s *Store) takeSpare() (buffer []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.spares) - 1; last >= 0 {
		buffer = s.spares[last]
		s.spares = s.spares[:last]
	}
	return buffer
}

func (s *Store) putSpare(buffer []byte) {
	const mostSpares = 8
	s.mu.Lock()
	defer s.mu.Unlock()
	if cap(buffer) >= chunkSize && len(s.spares) < mostSpares {
		s.spares = append(s.spares, buffer[:0])
	}
}

// reserve returns the file and a range of n bytes in it, or nil after a failure.
func (s *Store) reserve(n int) (file *os.File, offset int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil && s.err == nil {
		s.create()
	}
	if s.err != nil {
		return nil, 0
	}
	offset = s.size
	s.size += int64(n)
	return s.file, offset
}

func (s *Store) create() {
	file, err := os.CreateTemp("", "weft-spill-")
	if err != nil {
		s.failLocked(err)
		return
	}
	s.file = file
	if name := file.Name(); os.Remove(name) != nil { // Windows keeps the name of an open file
		runtime.AddCleanup(s, func(file *os.File) {
			_ = file.Close()
			_ = os.Remove(name)
		}, file)
	}
}
