package probe

// Whoever can write the libraries, or a folder above them, can run code in the traced program.

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// longestFolder leaves room for a library's name. Older loaders pass over an entry of
// LD_PRELOAD that is 255 bytes long, and say nothing.
const longestFolder = 220

// checkLoadable reports why runtimes could not load libraries from dir, which need not exist.
func checkLoadable(dir string) error {
	if i := strings.IndexAny(dir, ":;,$"); i >= 0 {
		return fmt.Errorf("lists of libraries cannot hold the %q in %s", dir[i], dir)
	}
	if len(dir) > longestFolder {
		return fmt.Errorf("%.60s... is too long a path for the loader", dir)
	}
	if isNoexec(dir) || isNoexec(filepath.Dir(dir)) && !exists(dir) {
		return fmt.Errorf("%s is on a file system that is mounted noexec", dir)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// makeSafe makes a folder, unless another user could replace it. It returns its path
// with no links in it, since those could be changed later.
func makeSafe(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	nearest := dir
	for !exists(nearest) && nearest != filepath.Dir(nearest) {
		nearest = filepath.Dir(nearest)
	}
	if _, err := checkWay(nearest); err != nil { // root is to leave nothing in another's home
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	if dir, err = checkWay(dir); err != nil {
		return "", err
	}
	// In a container, what passes for the system's may be any user's.
	if info, err := os.Lstat(dir); err == nil && !isOurs(info) {
		return "", fmt.Errorf("%s belongs to another user", dir)
	}
	return dir, nil
}

// checkWay resolves the links in dir, and checks every folder from there up.
func checkWay(dir string) (string, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", err
	}
	way := []string{dir}
	for at := dir; at != filepath.Dir(at); at = filepath.Dir(at) {
		way = append(way, filepath.Dir(at))
	}
	return dir, eachOf(way, func(path string, info fs.FileInfo) error {
		switch {
		case !isOurs(info) && !isSystems(info):
			return fmt.Errorf("%s belongs to another user", path)
		case othersCanWrite(info) && info.Mode()&fs.ModeSticky == 0:
			return fmt.Errorf("other users can write %s", path)
		}
		return nil
	})
}

// checkFolder checks a folder of libraries in a safe cache, if it is there.
func checkFolder(dir string) error { return eachFile(dir, checkOwn) }

func checkOwn(path string, info fs.FileInfo) error {
	switch {
	case !isOurs(info):
		return fmt.Errorf("%s belongs to another user", path)
	case info.Mode()&fs.ModeSymlink != 0:
		return fmt.Errorf("%s is a link", path)
	case othersCanWrite(info):
		return fmt.Errorf("other users can write %s", path)
	}
	return nil
}

func checkNotPublic(path string, _ fs.FileInfo) error {
	if info, err := os.Stat(path); err == nil && info.Mode()&0o002 != 0 {
		return fmt.Errorf("anyone can write %s", path)
	}
	return nil
}

// eachFile is eachOf for a folder and what is in it.
func eachFile(dir string, check func(string, fs.FileInfo) error) error {
	paths := []string{dir}
	entries, _ := os.ReadDir(dir) // what cannot be listed is absent, or another user's
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return eachOf(paths, check)
}

// eachOf checks those of the paths that exist.
func eachOf(paths []string, check func(string, fs.FileInfo) error) error {
	for _, path := range paths {
		info, err := os.Lstat(path)
		if err == nil {
			err = check(path, info)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
