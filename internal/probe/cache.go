package probe

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// stampName is the file that says which sources a folder's libraries were built from.
const stampName = "weft-probes"

func stamp(parts []Part) string {
	hash := xxhash.New()
	fmt.Fprintf(hash, "%q %q %q", compileFlags, linkFlags, libraries(parts))
	for _, part := range append([]Part{{Files: runtimeFiles}}, parts...) {
		// Embedded files cannot fail to be read, and a folder reads as empty.
		_ = fs.WalkDir(part.Files, ".", func(name string, _ fs.DirEntry, _ error) error {
			content, _ := fs.ReadFile(part.Files, name)
			fmt.Fprintf(hash, "%q %d %s", name, len(content), content)
			return nil
		})
	}
	return fmt.Sprintf("%s %016x\n", runtime.GOARCH, hash.Sum64())
}

func isWhole(dir, wanted string, parts []Part) bool {
	found, _ := os.ReadFile(filepath.Join(dir, stampName)) // one that is missing is not the wanted one
	return string(found) == wanted && !slices.ContainsFunc(libraries(parts), func(library Library) bool {
		_, err := os.Stat(filepath.Join(dir, library.Name))
		return err != nil
	})
}

// Cached returns a folder that holds the libraries: the one that WEFT_PROBES names,
// or else one in the user's cache, into which it builds them first if need be.
func Cached(parts []Part) (string, error) {
	flat := flatten(parts)
	wanted := stamp(flat)
	if given := os.Getenv("WEFT_PROBES"); given != "" {
		if !isWhole(given, wanted, flat) {
			return "", fmt.Errorf("WEFT_PROBES names %s, which does not hold the probes of this weft for %s; run `weft probes %[1]s` again", given, runtime.GOARCH)
		}
		return loadable(given, "WEFT_PROBES")
	}
	root := os.Getenv("WEFT_CACHE")
	if root == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("there is no folder for the probes: %w; set WEFT_CACHE to one", err)
		}
		root = filepath.Join(cache, "weft")
	}
	system, _ := os.ReadFile("/etc/os-release") // machines of different kinds often share a home folder
	name := fmt.Sprintf("probes-%016x", xxhash.Sum64String(fmt.Sprintf("%q %q %q", wanted, system, compiler())))
	dir, err := loadable(filepath.Join(root, name), "WEFT_CACHE")
	if err != nil || isWhole(dir, wanted, flat) {
		return dir, err
	}
	err = fill(dir, parts, func() bool { return isWhole(dir, wanted, flat) })
	if _, isFileError := errors.AsType[*fs.PathError](err); isFileError {
		return "", fmt.Errorf("cannot store the probes: %w; set WEFT_CACHE to a folder that you can write", err)
	}
	return dir, err
}

func loadable(dir, variable string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err == nil && strings.ContainsAny(dir, ":$") {
		err = fmt.Errorf("the loader cannot take the ':' or '$' in %s; set %s to another folder", dir, variable)
	}
	return dir, err
}

// fill builds a folder of the cache, for which thousands of ranks may ask at once.
// A lock has one of them do it. Not every shared file system has locks, so a folder
// also appears whole and is then never written to: over NFS, replacing a library kills
// those that have it mapped.
func fill(dir string, parts []Part, isDone func() bool) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return err
	}
	lock, err := os.OpenFile(dir+".lock", os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer lock.Close()
	if lockFile(lock); isDone() {
		return nil
	}
	scratch, err := os.MkdirTemp(filepath.Dir(dir), ".build-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	built := filepath.Join(scratch, "probes")
	if err := Build(built, parts); err != nil {
		return err
	}
	if os.Rename(built, dir) == nil || isDone() {
		return nil
	}
	if err := os.RemoveAll(dir); err != nil { // something was deleted from it
		return err
	}
	return os.Rename(built, dir)
}
