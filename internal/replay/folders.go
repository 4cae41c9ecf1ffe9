package replay

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// candidate is a path that should be a trace.
type candidate struct {
	path     string
	inFolder bool  // the user named its folder, and not it
	err      error // why it cannot be read
}

// expand puts the traces in a folder, and in the folders below it, in its place, unless
// they are named already.
func expand(paths []string) ([]candidate, error) {
	named := make(map[string]bool)
	for _, path := range paths {
		named[filepath.Clean(path)] = true
	}
	var files []candidate
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			files = append(files, candidate{path: path})
			continue
		}
		found, err := search(path)
		if err != nil {
			return nil, err
		}
		for _, file := range found {
			if !named[file.path] {
				named[file.path] = true
				files = append(files, file)
			}
		}
	}
	return files, nil
}

// search lists the traces in and below a folder, and the folders below it that cannot be read.
func search(folder string) (found []candidate, err error) {
	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(folder, name)
		switch {
		case name == ".":
			return err
		case err != nil:
			found = append(found, candidate{path: path, inFolder: true, err: err})
		case !entry.IsDir() && strings.HasSuffix(name, ".weft") && !strings.HasPrefix(entry.Name(), "."):
			found = append(found, candidate{path: path, inFolder: true, err: checkRegular(path)})
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read the folder %s: %w", folder, err)
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("cannot read %s: the folder has no file whose name ends in .weft", folder)
	}
	return found, nil
}

// checkRegular keeps a pipe that was left in a folder from holding up its report for ever.
func checkRegular(path string) error {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	return err
}
