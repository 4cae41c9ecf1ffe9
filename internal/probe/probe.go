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
	"sync"

	"github.com/cespare/xxhash/v2"
)

//go:embed runtime
var runtimeFiles embed.FS

// Name is the file name of the library that holds every adapter's probe. They
// share one library so that they share each thread's ring.
const Name = "libweft.so"

// Part is an adapter's share of the native code.
type Part struct {
	Files     fs.FS // laid out under Folder, beside the folder "runtime"
	Folder    string
	Probe     []string  // patterns of the C files that go into the probe
	Libraries []Library // others, in the order in which to build them
	Headers   []string  // files for users to include, which are put beside the libraries
	Needs     []Part    // what it builds on; no other part may list the same
}

// flatten lists parts with all that they need.
func flatten(parts []Part) (all []Part) {
	for _, part := range parts {
		all = append(append(all, flatten(part.Needs)...), part)
	}
	return all
}

// Library says how to build a shared library.
type Library struct {
	Name    string
	Sources []string // patterns of C files
	Flags   []string // for linking
}

func libraries(parts []Part) []Library {
	all := []Library{{Name: Name, Sources: []string{"runtime/*.c"}}}
	for _, part := range parts {
		all[0].Sources = append(all[0].Sources, part.Probe...)
		all = append(all, part.Libraries...)
	}
	return all
}

// These are given to the compiler. A library is never unloaded, since threads
// and fork handlers keep pointers into it.
var (
	compileFlags = []string{"-std=gnu11", "-O2", "-D_GNU_SOURCE", "-fPIC", "-fvisibility=hidden", "-Iruntime", "-pthread", "-pipe"}
	linkFlags    = []string{"-shared", "-pthread", "-Wl,-z,nodelete,-z,now"}
)

// compiler is the command that the user chose, with its arguments.
func compiler() []string {
	command := strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("CC")), "cc"))
	return append(command, strings.Fields(os.Getenv("WEFT_CFLAGS"))...)
}

// Build compiles the libraries into dir. Each appears whole or not at all, so
// many builds may run at once.
func Build(dir string, parts []Part) error {
	parts = flatten(parts)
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
	for _, part := range parts {
		if err := os.CopyFS(filepath.Join(scratch, part.Folder), part.Files); err != nil {
			return err
		}
	}
	if err := buildAll(scratch, libraries(parts)); err != nil {
		return err
	}
	var made []string
	for _, part := range parts {
		made = append(made, part.Headers...)
	}
	for _, library := range libraries(parts) {
		made = append(made, library.Name)
	}
	for _, name := range made {
		if err := os.Rename(filepath.Join(scratch, name), filepath.Join(dir, path.Base(name))); err != nil {
			return err
		}
	}
	return nil
}

// buildAll compiles on every core, since the user's first run waits for it.
func buildAll(dir string, all []Library) error {
	var compiling sync.WaitGroup
	defer compiling.Wait()
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	compiled := make(map[string]func() error)
	sources := make([][]string, len(all))
	for i, library := range all {
		for _, pattern := range library.Sources {
			files, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are constants
			sources[i] = append(sources[i], files...)
		}
		for _, source := range sources[i] {
			if compiled[source] == nil {
				compile := sync.OnceValue(func() error {
					cores <- struct{}{}
					defer func() { <-cores }()
					return runCompiler(dir, library.Name, slices.Concat(compileFlags, []string{"-c", source, "-o", source + ".o"}))
				})
				compiled[source] = compile
				compiling.Go(func() { _ = compile() }) // the error is taken below
			}
		}
	}
	for i, library := range all {
		args := slices.Clone(linkFlags)
		for _, source := range sources[i] {
			if err := compiled[source](); err != nil {
				return err
			}
			args = append(args, source+".o")
		}
		if err := runCompiler(dir, library.Name, slices.Concat(args, library.Flags, []string{"-ldl", "-o", library.Name})); err != nil {
			return err
		}
	}
	return nil
}

func runCompiler(dir, library string, args []string) error {
	command := compiler()
	program, err := exec.LookPath(command[0])
	if err == nil {
		program, err = filepath.Abs(program)
	}
	if err != nil {
		return fmt.Errorf("the C compiler %q, which builds weft's probes, was not found; install gcc or clang, or set CC", command[0])
	}
	cc := exec.Command(program, slices.Concat(command[1:], args)...)
	cc.Dir = dir
	if output, err := cc.CombinedOutput(); err != nil {
		return fmt.Errorf("%s could not build %s (%s); install the C library's headers (libc6-dev), or set CC to another compiler",
			command[0], library, firstError(output, err))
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
func Cached(parts []Part) (string, error) {
	root := os.Getenv("WEFT_CACHE")
	if root == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("there is no folder for the probes: %w; set WEFT_CACHE to one", err)
		}
		root = filepath.Join(cache, "weft")
	}
	dir, err := filepath.Abs(filepath.Join(root, "probes-"+fingerprint(flatten(parts))))
	if err != nil {
		return "", err
	}
	if strings.ContainsAny(dir, ":$") {
		return "", fmt.Errorf("the loader cannot take the ':' or '$' in %s; set WEFT_CACHE to another folder", dir)
	}
	if slices.ContainsFunc(libraries(flatten(parts)), func(library Library) bool {
		_, err := os.Stat(filepath.Join(dir, library.Name))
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
func fingerprint(parts []Part) string {
	hash := xxhash.New()
	system, _ := os.ReadFile("/etc/os-release")
	fmt.Fprintf(hash, "%q %q %q %q %q %q", runtime.GOARCH, system, compiler(), compileFlags, linkFlags, libraries(parts))
	for _, part := range append([]Part{{Files: runtimeFiles}}, parts...) {
		// Embedded files cannot fail to be read, and a folder reads as empty.
		_ = fs.WalkDir(part.Files, ".", func(name string, _ fs.DirEntry, _ error) error {
			content, _ := fs.ReadFile(part.Files, name)
			fmt.Fprintf(hash, "%q %d %s", name, len(content), content)
			return nil
		})
	}
	return fmt.Sprintf("%016x", hash.Sum64())
}
