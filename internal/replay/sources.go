package replay

// Invariants of a source:
//
//  1. It belongs to one goroutine at a time. Others use only its counters and closePipe.
//  2. A regular file is open only while it is surveyed or read, so few are open at once.
//     A pipe cannot be opened twice: it stays open, and what the survey took from it is kept.

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/format/tracefile"
	"github.com/weft/weft/stream"
)

// source is one trace file.
type source struct {
	candidate
	shared     *counters
	hasCompany bool // it is not the only trace

	start   time.Time
	first   stream.Process // the first with a probe, or else the first of all, if the survey looked
	leftOut bool           // the survey found that no process has a chosen rank
	size    int64          // 0 for a pipe
	counted int64          // the bytes of it that shared.read includes

	hasMessages bool       // it is known only if there are several hosts
	clock       *fileClock // nil unless its times are corrected, as start then is

	pipe     *os.File     // nil for a regular file
	surveyed bytes.Buffer // the start of a pipe
}

// counters are common to the sources of a replay.
type counters struct {
	read        atomic.Int64 // bytes
	interrupted atomic.Bool
}

var errInterrupted = errors.New("the replay has ended")

// outcome is what is known of a file once it has been read.
type outcome struct {
	end       int64
	damage    string
	skipped   time.Duration
	discarded uint64
	err       error
}

// reading gives the content of a file to a visitor.
type reading func(tracefile.Visitor) outcome

func readAll(reader *tracefile.Reader, v tracefile.Visitor) outcome {
	err := reader.Read(v)
	return outcome{reader.End(), reader.Damage(), reader.Skipped, reader.Discarded, err}
}

// read is the source's reading.
func (s *source) read(v tracefile.Visitor) outcome {
	defer s.finish()
	result := s.readFile(v)
	if result.err != nil && s.inFolder && s.hasCompany { // the others are still worth reading
		result.damage = "the rest of the file cannot be read: " + cause(result.err).Error()
		result.err = nil
	}
	return result
}

func (s *source) readFile(v tracefile.Visitor) (result outcome) {
	if err := s.open(func(reader *tracefile.Reader) { result = readAll(reader, v) }); err != nil {
		return outcome{err: err}
	}
	return result
}

// open lends a reader of the file to use.
func (s *source) open(use func(*tracefile.Reader)) error {
	var content io.Reader
	if s.pipe != nil {
		content = &meter{s, io.MultiReader(&s.surveyed, s.pipe)}
	} else {
		file, err := os.Open(s.path)
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		content = newSeekingMeter(s, io.NewSectionReader(file, 0, info.Size()))
	}
	reader, err := tracefile.NewReader(content)
	if err != nil {
		return err
	}
	defer reader.Release()
	use(reader)
	return nil
}

// finish counts what was not read as done, and closes a pipe.
func (s *source) finish() {
	s.count(max(s.size-s.counted, 0))
	s.closePipe()
}

func (s *source) count(bytes int64) {
	s.counted += bytes
	s.shared.read.Add(bytes)
}

// closePipe also ends a read that is waiting for it.
func (s *source) closePipe() {
	if s.pipe != nil {
		s.pipe.Close()
	}
}

// meter counts the bytes that are read, and fails once the replay is interrupted.
type meter struct {
	source *source
	from   io.Reader
}

func (m *meter) Read(buffer []byte) (int, error) {
	if m.source.shared.interrupted.Load() {
		return 0, errInterrupted
	}
	n, err := m.from.Read(buffer)
	m.source.count(int64(n))
	return n, err
}

// seekingMeter also counts the bytes that are passed over.
type seekingMeter struct {
	meter
	file *io.SectionReader
}

func newSeekingMeter(s *source, file *io.SectionReader) tracefile.Seekable {
	return &seekingMeter{meter{s, file}, file}
}

func (m *seekingMeter) Size() int64 { return m.file.Size() }

func (m *seekingMeter) Seek(offset int64, whence int) (int64, error) {
	at, err := m.file.Seek(offset, whence)
	if err == nil {
		m.source.count(at - m.source.counted)
	}
	return at, err
}

// failure puts an error of reading in the user's words.
func (s *source) failure(err error) error {
	if err == nil {
		return nil
	}
	return Unreadable(s.path, err)
}

// Unreadable returns the error for a file that cannot be read as a trace.
func Unreadable(path string, err error) error {
	if _, isFileError := errors.AsType[*fs.PathError](err); isFileError {
		return fmt.Errorf("cannot read %s: %w; name a file that `weft record` wrote", path, cause(err))
	}
	return fmt.Errorf("cannot read %s: %w", path, err)
}

// cause strips the operation and the path, which callers put in their own words.
func cause(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

// IsTrace reports whether the file at path begins as a trace does.
func IsTrace(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return tracefile.BeginsAsTrace(file)
}
