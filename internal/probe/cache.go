package probe

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/google/renameio/v2/maybe"
)

// stampName is the file that says which sources a folder's libraries were built from.
const stampName = "weft-probes"

func stamp(parts []Part) string {
	hash := xxhash.New()
	fmt.Fprintf(hash, "%q %#v", slices.Concat(compileFlags, linkFlags, preloadedCompileFlags, preloadedLinkFlags), libraries(parts))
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
// or else one in the first cache that is fit for them, into which it builds them first
// if need be.
func Cached(parts []Part) (string, error) {
	flat := flatten(parts)
	wanted := stamp(flat)
	if given := os.Getenv("WEFT_PROBES"); given != "" {
		return prebuilt(given, wanted, flat)
	}
	system, _ := os.ReadFile("/etc/os-release") // machines of different kinds often share a home folder
	name := fmt.Sprintf("probes-%016x", xxhash.Sum64String(fmt.Sprintf("%q %q %q %q", wanted, system, compiler(), userFlags())))
	return inFirstCache(func(root string) (string, error) {
		dir := filepath.Join(root, name)
		if err := cmp.Or(checkLoadable(dir), checkFolder(dir)); err != nil || isWhole(dir, wanted, flat) {
			return dir, err
		}
		if err := fill(dir, parts, func() bool { return isWhole(dir, wanted, flat) }); err != nil {
			return "", err
		}
		return dir, checkFolder(dir) // another user may have been quicker
	})
}

// prebuilt checks the folder that the user named. Its owner may be whoever installed it.
func prebuilt(given, wanted string, parts []Part) (string, error) {
	dir, err := filepath.Abs(given)
	if err != nil || !isWhole(dir, wanted, parts) {
		return "", fmt.Errorf("WEFT_PROBES names %s, which does not hold the probes of this weft for %s; run `weft probes %[1]s` again", given, runtime.GOARCH)
	}
	if err := cmp.Or(checkLoadable(dir), eachFile(dir, checkNotPublic)); err != nil {
		return "", fmt.Errorf("cannot use the probes that WEFT_PROBES names: %w", err)
	}
	return dir, nil
}

// ForPreloading returns the path of a library in the folder probes, for LD_PRELOAD. That list cannot
// hold a space, so a library whose path has one is copied to the first cache whose path has none.
func ForPreloading(probes, name string) (string, error) {
	path := filepath.Join(probes, name)
	if !strings.Contains(path, " ") {
		return path, nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	return inFirstCache(func(root string) (string, error) {
		if strings.Contains(root, " ") {
			return "", fmt.Errorf("LD_PRELOAD cannot hold the space in %s", root)
		}
		dir := filepath.Join(root, fmt.Sprintf("preload-%016x", xxhash.Sum64(content)))
		if err := cmp.Or(checkLoadable(dir), checkFolder(dir)); err != nil {
			return "", err
		}
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return "", err
		}
		copied := filepath.Join(dir, name)
		if stored, _ := os.ReadFile(copied); bytes.Equal(stored, content) { // one that is missing differs
			return copied, nil
		}
		return copied, maybe.WriteFile(copied, content, 0o644)
	})
}

// caches lists the places for the libraries, the best first.
func caches() (roots []string) {
	if chosen := os.Getenv("WEFT_CACHE"); chosen != "" {
		roots = append(roots, chosen)
	} else if cache, err := os.UserCacheDir(); err == nil {
		roots = append(roots, filepath.Join(cache, "weft"))
	}
	for _, temporary := range []string{os.TempDir(), "/var/tmp", "/tmp"} {
		if root := filepath.Join(temporary, fmt.Sprint("weft-", os.Geteuid())); !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	return roots
}

// inFirstCache calls use for each cache that is safe, until it succeeds or the compiler is at fault.
func inFirstCache(use func(root string) (string, error)) (string, error) {
	if info, err := os.Stat(os.Getenv("WEFT_CACHE")); err == nil && !info.IsDir() {
		return "", fmt.Errorf("cannot store the probes: %s is not a folder; set WEFT_CACHE to one", os.Getenv("WEFT_CACHE"))
	}
	var reasons []string
	for _, root := range caches() {
		path, err := makeSafe(root)
		if err == nil {
			path, err = use(path)
		}
		_, isCompilers := errors.AsType[compilerError](err)
		if isCompilers && len(reasons) > 0 { // the user may have built them there
			return "", fmt.Errorf("%w; a cache was passed over because %s", err, strings.Join(reasons, ", and another because "))
		}
		if err == nil || isCompilers {
			return path, err
		}
		reasons = append(reasons, err.Error())
	}
	return "", fmt.Errorf("cannot store the probes: %s; set WEFT_CACHE to a folder that only you can write, "+
		"or run `weft probes DIR` and set WEFT_PROBES to DIR", strings.Join(reasons, "; "))
}

// fill builds a folder of the cache, for which thousands of ranks may ask at once.
// A lock has one of them do it. Not every shared file system has locks, so a folder
// also appears whole and is then never written to: over NFS, replacing a library kills
// those that have it mapped.
func fill(dir string, parts []Part, isDone func() bool) error {
	lock, err := os.OpenFile(dir+".lock", os.O_RDWR|os.O_CREATE, 0o600)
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
	if err := cmp.Or(os.Mkdir(built, 0o755), Build(built, parts)); err != nil {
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
