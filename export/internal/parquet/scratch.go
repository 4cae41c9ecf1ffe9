package parquet

import (
	"cmp"
	"os"
	"path/filepath"
	"sync"
)

// scratch is the hidden folder in which files are until they are whole. It is safe for
// concurrent use: a write holds removal for reading, so no file appears while the folder is
// being removed, and afterwards every write fails.
type scratch struct {
	dir     string
	removal sync.RWMutex
}

func (s *scratch) remove() {
	s.removal.Lock()
	defer s.removal.Unlock()
	_ = os.RemoveAll(s.dir) // it is hidden, should it stay
}

// scratchFile holds no descriptor between writes, since hundreds of processes may be live at once.
type scratchFile struct {
	in   *scratch
	name string
}

func (f scratchFile) path() string { return filepath.Join(f.in.dir, f.name) }

func (f scratchFile) Write(data []byte) (int, error) {
	f.in.removal.RLock()
	defer f.in.removal.RUnlock()
	file, err := os.OpenFile(f.path(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return 0, err
	}
	n, err := file.Write(data)
	return n, cmp.Or(err, file.Close())
}
