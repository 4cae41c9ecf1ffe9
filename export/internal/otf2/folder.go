package otf2

// Invariants of the folder:
//
//  1. Whatever makes or moves a file holds removal for reading. So no file appears while the hidden folder
//     is being removed, an interrupt waits for a publication that has begun, and afterwards all of that fails.
//  2. The anchor is the first file of an archive to go and the last to come, so no reader finds half of one.
//  3. The definitions are the last to go and the first to come. Their signature shows that the other
//     files are weft's to replace, even after a kill between two moves.
//  4. Exports into one folder take turns to publish, so the last one's archive is there, and no mixture.

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// The names are those that Scalasca looks for.
const (
	anchorName      = "traces.otf2"
	definitionsName = "traces.def"
	locationsName   = "traces"
)

var fileOfLocation = regexp.MustCompile(`^\d+\.(evt|def)$`)

// signature is among the first strings of the definitions, within so many bytes.
const (
	signature       = "written by weft export"
	signatureWithin = 128
)

var errAbandoned = errors.New("the export was abandoned")

// folder is the one that the user named, with the hidden one in it in which the archive is made.
type folder struct {
	dir, hidden string
	removal     sync.RWMutex
	isRemoved   bool
}

func newFolder(dir string) (*folder, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	defer lock(dir)()
	if _, err := earlierExport(dir); err != nil { // before a long replay, and again after it
		return nil, err
	}
	hidden, err := os.MkdirTemp(dir, ".partial-")
	if err != nil {
		return nil, err
	}
	f := &folder{dir: dir, hidden: hidden}
	if err := os.Mkdir(f.path(locationsName), 0o777); err != nil {
		f.remove()
		return nil, err
	}
	return f, nil
}

// path returns that of a file in the hidden folder.
func (f *folder) path(name string) string { return filepath.Join(f.hidden, name) }

func (f *folder) unlessRemoved(change func() error) error {
	f.removal.RLock()
	defer f.removal.RUnlock()
	if f.isRemoved {
		return errAbandoned
	}
	return change()
}

func (f *folder) remove() {
	f.removal.Lock()
	defer f.removal.Unlock()
	f.isRemoved = true
	_ = os.RemoveAll(f.hidden) // it is hidden, should it stay
}

// archiveIn lists what a folder has under the names of an archive, in the order in which files come.
func archiveIn(dir string) (names []string, err error) {
	addIfThere := func(name string) {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			names = append(names, name)
		}
	}
	addIfThere(definitionsName)
	entries, err := os.ReadDir(filepath.Join(dir, locationsName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if fileOfLocation.MatchString(entry.Name()) {
			names = append(names, filepath.Join(locationsName, entry.Name()))
		}
	}
	addIfThere(anchorName)
	return names, nil
}

// earlierExport is archiveIn, but fails unless those files are weft's.
func earlierExport(dir string) (names []string, err error) {
	if info, err := os.Stat(filepath.Join(dir, locationsName)); err == nil && !info.IsDir() {
		return nil, inTheWay(dir, locationsName)
	}
	names, err = archiveIn(dir)
	if err != nil || len(names) == 0 {
		return nil, err
	}
	for _, name := range names {
		if info, err := os.Lstat(filepath.Join(dir, name)); err != nil || !info.Mode().IsRegular() {
			return nil, inTheWay(dir, name)
		}
	}
	if !isSigned(filepath.Join(dir, definitionsName)) {
		return nil, inTheWay(dir, names[len(names)-1])
	}
	return names, nil
}

func inTheWay(dir, name string) error {
	return fmt.Errorf("%s: %w, and is not from an export of weft's", filepath.Join(dir, name), fs.ErrExist)
}

func isSigned(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, signatureWithin)) // what cannot be read has no signature
	return strings.Contains(string(start), signature)
}

// publish moves an earlier export out and the new one in, file by file, since the user may keep others among them.
func (f *folder) publish() error {
	defer lock(f.dir)()
	return f.unlessRemoved(func() error {
		earlier, err := earlierExport(f.dir)
		if err != nil {
			return err
		}
		fresh, err := archiveIn(f.hidden)
		if err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Join(f.dir, locationsName), 0o777); err != nil {
			return err
		}
		var moves []move
		for i, name := range slices.Backward(earlier) {
			moves = append(moves, move{filepath.Join(f.dir, name), f.path(fmt.Sprint("earlier-", i))})
		}
		for _, name := range fresh {
			moves = append(moves, move{f.path(name), filepath.Join(f.dir, name)})
		}
		return moveAll(moves)
	})
}

type move struct{ from, to string }

// moveAll makes all the moves, or takes back those that it has made.
func moveAll(moves []move) error {
	for i, m := range moves {
		if err := os.Rename(m.from, m.to); err != nil {
			for _, made := range slices.Backward(moves[:i]) {
				_ = os.Rename(made.to, made.from) // the first error is the one to report
			}
			return err
		}
	}
	return nil
}
