package probe

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/google/renameio/v2/maybe"
)

// cached returns a folder in the first cache that is fit. It has all the libraries, or else
// those of the needed parts, which are built if they are missing.
func cached(all contents, needed Needs) (Folder, error) {
	var found Folder
	dir, err := inFirstCache(func(root string) (string, error) {
		found.Libraries = all.libraries
		if dir, err := entryIn(root, all).find(); dir != "" || err != nil {
			return dir, err
		}
		parts, needsAny := needed()
		if !needsAny {
			found.Libraries = nil
			return "", nil
		}
		entry := entryIn(root, contentsOf(parts))
		found.Libraries = entry.wanted.libraries
		if dir, err := entry.find(); dir != "" || err != nil {
			return dir, err
		}
		dir, err := entry.fill(parts)
		if err != nil {
			return "", err
		}
		return dir, checkFolder(dir) // another user may have been quicker
	})
	found.Dir = dir
	return found, err
}

// entryIn names the folders of a cache for some contents.
//
// One folder serves whatever CC says, since CC often differs between a login node and a job.
// Libraries that may not run everywhere are kept for the same CC instead: those that need their
// compiler's own, as icx's do, and those of a CC with flags, such as -march=native.
func entryIn(root string, wanted contents) cacheEntry {
	system, _ := os.ReadFile("/etc/os-release") // machines of different kinds often share a home folder
	key := fmt.Sprintf("%q %q %q", wanted.stamp, system, userFlags())
	return cacheEntry{
		general:    filepath.Join(root, folderName(key)),
		ofCompiler: filepath.Join(root, folderName(fmt.Sprintf("%s %q", key, Compiler()))),
		wanted:     wanted,
	}
}

func folderName(key string) string { return fmt.Sprintf("probes-%016x", xxhash.Sum64String(key)) }

// cacheEntry is the two folders of a cache in which the wanted libraries may be.
type cacheEntry struct {
	general, ofCompiler string
	wanted              contents
}

// find is filled, for folders that no other user can have changed.
func (e cacheEntry) find() (string, error) {
	if err := cmp.Or(checkLoadable(e.general), checkFolder(e.general), checkFolder(e.ofCompiler)); err != nil {
		return "", err
	}
	return e.filled(), nil
}

// filled returns the folder that has the libraries, or "".
func (e cacheEntry) filled() string {
	for _, dir := range []string{e.general, e.ofCompiler} {
		if e.wanted.check(dir) == nil {
			return dir
		}
	}
	return ""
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
			return "", fmt.Errorf("%w; a cache was skipped because %s", err, strings.Join(reasons, ", and another because "))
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
func (e cacheEntry) fill(parts []Part) (string, error) {
	lock, err := os.OpenFile(e.general+".lock", os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	lockFile(lock)
	if dir := e.filled(); dir != "" {
		return dir, nil
	}
	scratch, err := os.MkdirTemp(filepath.Dir(e.general), ".build-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	built := filepath.Join(scratch, "probes")
	if err := cmp.Or(os.Mkdir(built, 0o755), Build(built, parts)); err != nil {
		return "", err
	}
	if err := e.wanted.check(built); err != nil {
		return "", compilerError{fmt.Errorf("%s built probes that this weft cannot use: %w; set CC to a compiler for this machine", Compiler()[0], err)}
	}
	dir := e.general
	hasFlags := slices.ContainsFunc(Compiler(), func(word string) bool { return strings.HasPrefix(word, "-") })
	if hasFlags || !needOnlyGlibc(built, e.wanted.libraries) {
		dir = e.ofCompiler
	}
	if os.Rename(built, dir) == nil || e.wanted.check(dir) == nil {
		return dir, nil
	}
	if err := os.RemoveAll(dir); err != nil { // something was deleted from it
		return "", err
	}
	return dir, os.Rename(built, dir)
}
