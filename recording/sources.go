package recording

// Invariants of the sources of a replay:
//
//  1. A source belongs to one goroutine at a time. Only the count of bytes is shared.
//  2. At most maxOpen files are open at once, besides pipes, which cannot be opened twice.

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/format/tracefile"
)

// maxOpen does not follow the cores: on a cluster's file system, most of the time
// for a small file is spent waiting.
const maxOpen = 8

// source is one trace file.
type source struct {
	candidate
	file   *os.File
	reader *tracefile.Reader
	read   *atomic.Int64 // the bytes of all the files so far

	start time.Time
	size  int64 // or -1 for a pipe
}

// Read takes little at a time, so that the count stays close to what has been replayed.
func (s *source) Read(buffer []byte) (int, error) {
	n, err := s.file.Read(buffer[:min(len(buffer), 128<<10)])
	s.read.Add(int64(n))
	return n, err
}

func (s *source) open() (err error) {
	if s.file != nil {
		return nil
	}
	if s.file, err = os.Open(s.path); err == nil {
		s.reader, err = tracefile.NewReader(s)
	}
	return err
}

func (s *source) close() {
	if s.file != nil {
		s.file.Close()
	}
	s.file, s.reader = nil, nil
}

// survey reads the header, and closes the file again unless it is a pipe.
func (s *source) survey(deadline time.Time) (err error) {
	if s.file, err = os.Open(s.path); err != nil {
		return err
	}
	tracefile.AwaitKilledJob(s.file, deadline)
	if s.reader, err = tracefile.NewReader(s); err != nil {
		s.close()
		return err
	}
	s.start, s.size = s.reader.Start, -1
	if info, err := s.file.Stat(); err == nil && info.Mode().IsRegular() {
		s.size = info.Size()
		s.close()
	}
	return nil
}

func (s *source) failure(err error) error {
	if err == nil {
		return nil
	}
	if _, isFileError := errors.AsType[*fs.PathError](err); isFileError {
		return fmt.Errorf("cannot read %s: %w; name a file that `weft record` wrote", s.path, cause(err))
	}
	return fmt.Errorf("cannot read %s: %w", s.path, err)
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
	s := source{candidate: candidate{path: path}, read: new(atomic.Int64)}
	defer s.close()
	return s.open() == nil
}

// surveyAll reads the headers of the files that paths name. It returns those that are traces,
// even with an error, so that they can be closed. What cannot be read in a folder, as when a node
// died, gives a note instead of an error, as long as something else can be.
func surveyAll(paths []string, read *atomic.Int64) (traces []*source, notes []string, err error) {
	files, err := expand(paths)
	if err != nil {
		return nil, nil, err
	}
	sources := make([]source, len(files))
	deadline := time.Now().Add(tracefile.Patience)
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(maxOpen, len(files)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(files)); i = next.Add(1) - 1 {
				sources[i] = source{candidate: files[i], read: read}
				if s := &sources[i]; s.err == nil {
					s.err = s.survey(deadline)
				}
			}
		})
	}
	workers.Wait()

	var firstInFolder error
	for i := range sources {
		switch s := &sources[i]; {
		case s.err == nil:
			traces = append(traces, s)
		case !s.inFolder:
			err = cmp.Or(err, s.failure(s.err))
		case errors.Is(s.err, tracefile.ErrEmpty):
			notes = append(notes, s.path+": the file is empty")
		default:
			notes = append(notes, fmt.Sprintf("%s is left out, since it cannot be read: %v", s.path, cause(s.err)))
			firstInFolder = cmp.Or(firstInFolder, s.failure(s.err))
		}
	}
	if len(traces) == 0 {
		err = cmp.Or(err, firstInFolder)
	}
	return traces, notes, err
}
