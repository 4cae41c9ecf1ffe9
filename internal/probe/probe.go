// Package probe builds the native libraries that run inside traced programs.
// They travel as source, so that `go install` gives the whole product.
package probe

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
)

//go:embed runtime
var runtimeFiles embed.FS

// Name is the file name of the library that holds every adapter's probe. They
// share one library so that they share each thread's ring.
const Name = "libweft.so"

// Library says how to build a shared library from the runtime and an adapter.
type Library struct {
	Name    string
	Files   fs.FS    // laid beside the folder "runtime", whose headers they may include
	Sources []string // patterns of the C files to compile
}

// flags are given to the compiler. A library is never unloaded, since threads
// and fork handlers keep pointers into it.
var flags = []string{
	"-std=gnu11", "-O2", "-D_GNU_SOURCE", "-fPIC", "-fvisibility=hidden", "-Iruntime",
	"-shared", "-pthread", "-Wl,-z,nodelete,-z,now",
}

// compiler is the command that the user chose, with its arguments.
func compiler() []string {
	command := strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("CC")), "cc"))
	return append(command, strings.Fields(os.Getenv("WEFT_CFLAGS"))...)
}

// Build compiles the libraries into dir. Parts that have the same name make one
// library. Each appears whole or not at all, so many builds may run at once.
func Build(dir string, parts []Library) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(dir, ".build-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := os.CopyFS(scratch, runtimeFiles); err != nil {
		return err
	}
	sources := make(map[string][]string)
	for i, part := range parts {
		folder := fmt.Sprint("part", i)
		if err := os.CopyFS(filepath.Join(scratch, folder), part.Files); err != nil {
			return err
		}
		for _, pattern := range part.Sources {
			if !strings.HasPrefix(pattern, "runtime/") {
				pattern = path.Join(folder, pattern)
			}
			files, _ := fs.Glob(os.DirFS(scratch), pattern) // the patterns are constants
			sources[part.Name] = append(sources[part.Name], files...)
		}
	}
	for name, files := range sources {
		slices.Sort(files)
		if err := compile(scratch, name, slices.Compact(files)); err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(scratch, name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

func compile(dir, name string, sources []string) error {
	command := compiler()
	program, err := exec.LookPath(command[0])
	if err == nil {
		program, err = filepath.Abs(program)
	}
	if err != nil {
		return fmt.Errorf("the C compiler %q, which builds weft's probes, was not found; install gcc or clang, or set CC", command[0])
	}
	cc := exec.Command(program, slices.Concat(command[1:], flags, sources, []string{"-o", name})...)
	cc.Dir = dir
	if output, err := cc.CombinedOutput(); err != nil {
		return fmt.Errorf("%s could not build %s (%s); install the C library's headers (libc6-dev), or set CC to another compiler",
			command[0], name, firstError(output, err))
	}
	return nil
}

func firstError(output []byte, fallback error) string {
	for line := range bytes.Lines(output) {
		if bytes.Contains(line, []byte("error")) {
			return string(bytes.TrimSpace(line))
		}
	}
	return fallback.Error()
}

// Cached returns a folder of the user's cache that holds the libraries, and
// builds them first if need be.
func Cached(parts []Library) (string, error) {
	root := os.Getenv("WEFT_CACHE")
	if root == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("there is no folder for the probes: %w; set WEFT_CACHE to one", err)
		}
		root = filepath.Join(cache, "weft")
	}
	dir, err := filepath.Abs(filepath.Join(root, "probes-"+fingerprint(parts)))
	if err != nil {
		return "", err
	}
	if strings.ContainsAny(dir, ":$") {
		return "", fmt.Errorf("the loader cannot take the ':' or '$' in %s; set WEFT_CACHE to another folder", dir)
	}
	if slices.ContainsFunc(parts, func(part Library) bool {
		_, err := os.Stat(filepath.Join(dir, part.Name))
		return err != nil
	}) {
		err = Build(dir, parts)
	}
	if _, isFileError := errors.AsType[*fs.PathError](err); isFileError {
		return "", fmt.Errorf("cannot store the probes: %w; set WEFT_CACHE to a folder that you can write", err)
	}
	return dir, err
}

// fingerprint covers all that the libraries depend on. It includes the system,
// because machines of different kinds often share a home folder.
func fingerprint(parts []Library) string {
	hash := xxhash.New()
	system, _ := os.ReadFile("/etc/os-release")
	fmt.Fprintf(hash, "%q %q %q %q", runtime.GOARCH, system, compiler(), flags)
	for _, part := range append([]Library{{Files: runtimeFiles}}, parts...) {
		fmt.Fprintf(hash, "%q %q", part.Name, part.Sources)
		// Embedded files cannot fail to be read, and a folder reads as empty.
		_ = fs.WalkDir(part.Files, ".", func(name string, _ fs.DirEntry, _ error) error {
			content, _ := fs.ReadFile(part.Files, name)
			fmt.Fprintf(hash, "%q %d %s", name, len(content), content)
			return nil
		})
	}
	return fmt.Sprintf("%016x", hash.Sum64())
}
