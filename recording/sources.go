package recording

// Invariants of the sources of a replay:
//
//  1. A source belongs to one goroutine at a time. Only the count of bytes is shared.
//  2. At most maxOpen files are open at once, besides pipes, which cannot be opened twice.

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/tracefile"
)

// maxOpen does not follow the cores: on a cluster's file system, most of the time
// for a small file is spent waiting.
const maxOpen = 8

// source is one trace file.
type source struct {
	path   string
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
func (s *source) survey() error {
	if err := s.open(); err != nil {
		s.close()
		return s.failure(err)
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
	s := source{path: path, read: new(atomic.Int64)}
	defer s.close()
	return s.open() == nil
}

// expand puts the traces in a folder, and in the folders below it, in its place, unless
// they are named already. It sets aside those that are empty, as when a node died.
func expand(paths []string) (files, empty []string, err error) {
	named := make(map[string]bool)
	for _, path := range paths {
		named[filepath.Clean(path)] = true
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			files = append(files, path)
			continue
		}
		found := false
		err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || !strings.HasSuffix(name, ".weft") || strings.HasPrefix(entry.Name(), ".") {
				return err
			}
			file := filepath.Join(path, name)
			switch info, err := entry.Info(); {
			case named[file]:
			case err == nil && info.Size() == 0 && info.Mode().IsRegular():
				empty = append(empty, file)
			default:
				files = append(files, file)
			}
			found, named[file] = true, true
			return nil
		})
		if err != nil {
			return nil, nil, fmt.Errorf("cannot read the folder %s: %w", path, err)
		}
		if !found {
			return nil, nil, fmt.Errorf("cannot read %s: the folder has no file whose name ends in .weft", path)
		}
	}
	return files, empty, nil
}

// surveyAll returns the sources even with an error, so that they can be closed.
func surveyAll(paths []string, read *atomic.Int64) ([]source, error) {
	sources, errs := make([]source, len(paths)), make([]error, len(paths))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(maxOpen, len(paths)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(paths)); i = next.Add(1) - 1 {
				sources[i] = source{path: paths[i], read: read}
				errs[i] = sources[i].survey()
			}
		})
	}
	workers.Wait()
	for _, err := range errs {
		if err != nil {
			return sources, err
		}
	}
	return sources, nil
}
