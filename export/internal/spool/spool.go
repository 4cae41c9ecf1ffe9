// Package spool holds the part of a timeline that one file makes, until the parts before it
// have been written. That is in memory while it is small, and then in a temporary file.
//
// The IDs of processes, threads and messages are not known until then, so a spool holds bytes
// that are ready, and between them the threads, flows and samples that are still to be written.
package spool

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"time"
)

// maxInMemory is small, since hundreds of spools may wait for a large file.
const maxInMemory = 128 << 10

// Thread is what a format needs to refer to a thread, or to describe one.
type Thread struct {
	PID, ID int
	Key     uint64
	Name    string
}

// Flow is that of a message which a process sent or received.
type Flow struct {
	PID int
	ID  uint64
}

// Sample is one whose stack has been defined, under an ID that counts within a part.
type Sample struct {
	PID, ID     int
	Part, Stack uint64
	At          time.Duration
}

// Consumer takes the content of a spool.
type Consumer interface {
	io.Writer
	Thread(t Thread)
	Flow(f Flow)
	PlacedSample(s Sample)
	// Trailer takes what belongs after all the events.
	Trailer(item []byte)
}

// OnlyBytes returns the consumer of a spool that has only been written to.
func OnlyBytes(w io.Writer) Consumer { return onlyBytes{w} }

type onlyBytes struct{ io.Writer }

func (onlyBytes) Thread(Thread)       {}
func (onlyBytes) Flow(Flow)           {}
func (onlyBytes) PlacedSample(Sample) {}
func (onlyBytes) Trailer([]byte)      {}

// A spool is a series of frames. Each has a kind, a length and then its content.
const (
	bytesFrame byte = iota
	threadFrame
	flowFrame
	sampleFrame
	trailerFrame

	headerSize = 1 + 4
	threadSize = 4 + 4 + 8 // before the name
	flowSize   = 4 + 8
	sampleSize = 4 + 4 + 8 + 8 + 8
)

var order = binary.LittleEndian

// Spool keeps its first error for Drain. It is not safe for concurrent use.
type Spool struct {
	set    *Set
	buffer []byte
	open   int      // where the last frame starts in buffer if that is one of bytes, or else -1
	file   *os.File // nil until the buffer has been full
	err    error
}

// Write adds bytes that are ready. It never fails.
func (s *Spool) Write(data []byte) (int, error) {
	if s.open < 0 {
		s.open = len(s.buffer)
		s.buffer = order.AppendUint32(append(s.buffer, bytesFrame), 0)
	}
	s.buffer = append(s.buffer, data...)
	order.PutUint32(s.buffer[s.open+1:], uint32(len(s.buffer)-s.open-headerSize))
	s.spillIfFull()
	return len(data), nil
}

// Thread adds a thread.
func (s *Spool) Thread(t Thread) {
	s.open = -1
	s.buffer = order.AppendUint32(append(s.buffer, threadFrame), uint32(threadSize+len(t.Name)))
	s.buffer = order.AppendUint32(s.buffer, uint32(t.PID))
	s.buffer = order.AppendUint32(s.buffer, uint32(t.ID))
	s.buffer = order.AppendUint64(s.buffer, t.Key)
	s.buffer = append(s.buffer, t.Name...)
	s.spillIfFull()
}

func decodeThread(content []byte) Thread {
	return Thread{
		PID: int(order.Uint32(content)), ID: int(order.Uint32(content[4:])),
		Key: order.Uint64(content[8:]), Name: string(content[threadSize:]),
	}
}

// Flow adds a flow.
func (s *Spool) Flow(f Flow) {
	s.open = -1
	s.buffer = order.AppendUint32(append(s.buffer, flowFrame), flowSize)
	s.buffer = order.AppendUint32(s.buffer, uint32(f.PID))
	s.buffer = order.AppendUint64(s.buffer, f.ID)
	s.spillIfFull()
}

func decodeFlow(content []byte) Flow {
	return Flow{PID: int(order.Uint32(content)), ID: order.Uint64(content[4:])}
}

// Sample adds a sample.
func (s *Spool) Sample(sample Sample) {
	s.open = -1
	s.buffer = order.AppendUint32(append(s.buffer, sampleFrame), sampleSize)
	s.buffer = order.AppendUint32(s.buffer, uint32(sample.PID))
	s.buffer = order.AppendUint32(s.buffer, uint32(sample.ID))
	s.buffer = order.AppendUint64(s.buffer, sample.Part)
	s.buffer = order.AppendUint64(s.buffer, sample.Stack)
	s.buffer = order.AppendUint64(s.buffer, uint64(sample.At))
	s.spillIfFull()
}

func decodeSample(content []byte) Sample {
	return Sample{
		PID: int(order.Uint32(content)), ID: int(order.Uint32(content[4:])),
		Part: order.Uint64(content[8:]), Stack: order.Uint64(content[16:]), At: time.Duration(order.Uint64(content[24:])),
	}
}

// Trailer adds an item that belongs after all the events.
func (s *Spool) Trailer(item []byte) {
	s.open = -1
	s.buffer = order.AppendUint32(append(s.buffer, trailerFrame), uint32(len(item)))
	s.buffer = append(s.buffer, item...)
	s.spillIfFull()
}

func (s *Spool) spillIfFull() {
	if len(s.buffer) < maxInMemory {
		return
	}
	if s.file == nil && s.err == nil {
		s.file, s.err = s.set.create()
	}
	if s.err == nil {
		_, s.err = s.file.Write(s.buffer)
	}
	s.buffer, s.open = s.buffer[:0], -1
}

// Drain gives out the content in order, and ends the spool. It leaves errors of w to that, and
// returns only its own.
func (s *Spool) Drain(w Consumer) error {
	if s.file != nil {
		defer s.set.discard(s.file)
	}
	if s.err != nil {
		return s.err
	}
	var from io.Reader = bytes.NewReader(s.buffer)
	if s.file != nil {
		if _, err := s.file.Seek(0, io.SeekStart); err != nil {
			return err
		}
		from = bufio.NewReaderSize(io.MultiReader(s.file, from), maxInMemory)
	}
	var header [headerSize]byte
	var room []byte
	for {
		if _, err := io.ReadFull(from, header[:]); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		size := int(order.Uint32(header[1:]))
		if size > len(room) {
			room = make([]byte, size)
		}
		content := room[:size]
		if _, err := io.ReadFull(from, content); err != nil {
			return err
		}
		switch header[0] {
		case threadFrame:
			w.Thread(decodeThread(content))
		case flowFrame:
			w.Flow(decodeFlow(content))
		case sampleFrame:
			w.PlacedSample(decodeSample(content))
		case trailerFrame:
			w.Trailer(content)
		default:
			_, _ = w.Write(content)
		}
	}
}
