package spool

import (
	"io"
	"os"
	"path/filepath"
	"sync"
)

// Set makes spools and owns their files. It is safe for concurrent use: mu guards files.
type Set struct {
	dir   string // "" for the system's
	mu    sync.Mutex
	files map[*os.File]struct{}
}

// Beside returns a set whose files are in the folder of output, if that is a regular file. There is
// room there, whereas the system's folder for temporary files may be in memory.
func Beside(output io.Writer) *Set {
	set := &Set{files: make(map[*os.File]struct{})}
	if file, ok := output.(interface{ Name() string }); ok {
		if info, err := os.Lstat(file.Name()); err == nil && info.Mode().IsRegular() {
			set.dir = filepath.Dir(file.Name())
		}
	}
	return set
}

// New returns an empty spool.
func (s *Set) New() *Spool { return &Spool{set: s, open: -1} }

// create removes the name of the file at once, so that not even a kill leaves it behind.
func (s *Set) create() (*os.File, error) {
	const pattern = ".weft-part-"
	file, err := os.CreateTemp(s.dir, pattern)
	if err != nil && s.dir != "" { // one may write to a file and not to its folder
		file, err = os.CreateTemp("", pattern)
	}
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // where an open file cannot be removed, discard does that
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files[file] = struct{}{}
	return file, nil
}

func (s *Set) discard(file *os.File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.files, file)
	remove(file)
}

// Close discards the files of the spools that have not been drained, which then fail.
func (s *Set) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for file := range s.files {
		remove(file)
	}
	clear(s.files)
}

// remove ignores errors, since nothing in the file is needed any more.
func remove(file *os.File) {
	_ = file.Close()
	_ = os.Remove(file.Name())
}
