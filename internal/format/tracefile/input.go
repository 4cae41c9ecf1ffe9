package tracefile

import (
	"errors"
	"io"
	"sync"
)

// Seekable is a file of a known size, such as an [io.SectionReader]. A reader of one seeks over
// the bodies that it does not need. Anything else is read from end to end.
type Seekable interface {
	io.ReadSeeker
	Size() int64
}

// Reads start small, for whoever wants only a header, and double from there.
const (
	leastRead = 1 << 10
	mostRead  = 128 << 10
)

// input is a buffered reader whose buffer grows with the blocks, and is passed on to the next file.
type input struct {
	from     io.Reader
	buffer   *[]byte
	unread   []byte // the part of buffer from offset on
	readSize int
	offset   int64
	atEnd    bool
	err      error // why reading ended, unless it was the end of the file
}

var inputBuffers = sync.Pool{New: func() any { return new([]byte) }}

func newInput(from io.Reader) input {
	buffer := inputBuffers.Get().(*[]byte)
	return input{from: from, buffer: buffer, unread: (*buffer)[:0], readSize: leastRead}
}

// release gives up the buffer. Nothing more can be read.
func (in *input) release() {
	if in.buffer != nil {
		inputBuffers.Put(in.buffer)
	}
	in.buffer, in.unread = nil, nil
	in.atEnd = true
}

// peek returns fewer than n bytes only when there are no more. They are valid until the next peek.
func (in *input) peek(n int) []byte {
	for len(in.unread) < n && !in.atEnd {
		in.fill(max(n-len(in.unread), in.readSize))
	}
	return in.unread[:min(n, len(in.unread))]
}

func (in *input) fill(most int) {
	held := len(in.unread)
	if held+most > cap(in.unread) {
		if held+most > len(*in.buffer) {
			*in.buffer = make([]byte, 2*(held+most))
		}
		in.unread = append((*in.buffer)[:0], in.unread...)
	}
	n, err := io.ReadAtLeast(in.from, in.unread[held:held+most], 1)
	in.unread = in.unread[:held+n]
	in.readSize = min(2*in.readSize, mostRead)
	if err != nil {
		in.fail(err)
	}
}

func (in *input) fail(err error) {
	in.atEnd = true
	if !errors.Is(err, io.EOF) {
		in.err = err
	}
}

// discard passes bytes that have been peeked.
func (in *input) discard(n int) {
	in.unread = in.unread[n:]
	in.offset += int64(n)
}

// jump passes n bytes without reading them, if the file can seek and has that many.
func (in *input) jump(n int) bool {
	file, canSeek := in.from.(Seekable)
	if !canSeek || in.offset+int64(n) > file.Size() {
		return false
	}
	if n <= len(in.unread) {
		in.discard(n)
	} else {
		in.seek(in.offset + int64(n))
	}
	return true
}

// seek is only for a file that can.
func (in *input) seek(offset int64) {
	in.offset = offset
	in.unread = (*in.buffer)[:0]
	in.readSize = leastRead
	in.atEnd = in.err != nil
	if _, err := in.from.(Seekable).Seek(offset, io.SeekStart); err != nil {
		in.fail(err)
	}
}
