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
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
)

//go:embed runtime
var runtimeFiles embed.FS

// Name is the file name of the library that holds every adapter's probe. They
// share one library so that they share each thread's ring.
const Name = "libweft.so"

// PreloadSources are what every preloaded library is built with.
const PreloadSources = "runtime/preload/*.c"

// Part is an adapter's share of the native code.
type Part struct {
	Files     fs.FS // laid out under Folder, beside the folder "runtime"
	Folder    string
	Probe     []string  // the C files that go into the probe, as in Library.Sources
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
	Sources []string // patterns of C files; those of one pattern are compiled as one, so their static names must differ
	Flags   []string // for linking

	// Preloaded marks a library for LD_PRELOAD. It shares no sources with one that is not.
	Preloaded bool
}

func libraries(parts []Part) []Library {
	all := []Library{{Name: Name, Sources: []string{"runtime/*.c"}}}
	for _, part := range parts {
		all[0].Sources = append(all[0].Sources, part.Probe...)
		all = append(all, part.Libraries...)
	}
	return all
}

// onlyIfUsed leaves out the libraries that a wrapper such as mpicc adds at the end of the command.
const onlyIfUsed = "-Wl,--as-needed"

// noVectors keeps the compiler from loading together words that were just stored apart, which stalls.
// That is 6% of what an MPI call costs.
const noVectors = "-fno-tree-slp-vectorize"

// These are given to the compiler. No library is ever unloaded, since threads and fork
// handlers keep pointers into them.
var (
	compileFlags = []string{"-std=gnu11", "-O2", "-D_GNU_SOURCE", "-fPIC", "-fvisibility=hidden", "-Iruntime", "-Iinclude", "-pthread", "-pipe", noVectors}
	linkFlags    = []string{"-shared", "-Wl,-z,now", "-Wl,-z,nodelete"}

	// A preloaded library goes into processes that have no sanitizer, and those with an older C
	// library, so it names no version of that. Its calls must be jumps, whatever the user's flags.
	// Unless it is freestanding, Intel's icx has it call a memcpy that only icx's programs have.
	preloadedCompileFlags = []string{"-O2", "-ffreestanding", "-foptimize-sibling-calls", "-fno-sanitize=all", "-U_FORTIFY_SOURCE"}
	preloadedLinkFlags    = []string{"-fno-sanitize=all", "-nodefaultlibs", "-Wl,--no-as-needed", "-l:libdl.so.2", onlyIfUsed, "-lgcc"}
)

// Compiler returns the command that builds the probes, with the user's arguments.
func Compiler() []string { return strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("CC")), "cc")) }

// userFlags come after weft's own, and so win over them.
func userFlags() []string { return strings.Fields(os.Getenv("WEFT_CFLAGS")) }

// Build compiles the libraries into dir. Each appears whole or not at all, so
// many builds may run at once.
func Build(dir string, parts []Part) error {
	parts = flatten(parts)
	if err := os.MkdirAll(dir, 0o755); err != nil {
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
	arch, err := architecture(filepath.Join(scratch, Name))
	if err != nil {
		return compilerError{fmt.Errorf("%s did not make a library (%w); set CC to another compiler", Compiler()[0], err)}
	}
	if err := os.WriteFile(filepath.Join(scratch, stampName), []byte(stamp(arch, parts)), 0o666); err != nil {
		return err
	}
	for _, name := range append(made, stampName) { // which says that the rest is there
		if err := install(filepath.Join(scratch, name), filepath.Join(dir, path.Base(name))); err != nil {
			return err
		}
	}
	return nil
}

// install moves a file, which only its owner may then write, whatever the umask.
func install(from, to string) error {
	info, err := os.Stat(from)
	if err == nil {
		err = os.Chmod(from, info.Mode()&^0o022)
	}
	if err != nil {
		return err
	}
	return os.Rename(from, to)
}

// buildAll compiles on every core, since the user's first run waits for it.
func buildAll(dir string, all []Library) error {
	var compiling sync.WaitGroup
	defer compiling.Wait()
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	compiled := make(map[string]func() error)
	for _, library := range all {
		for _, pattern := range library.Sources {
			if compiled[pattern] == nil {
				compile := sync.OnceValue(func() error {
					defer func() { <-cores }()
					return compileUnit(dir, library, pattern)
				})
				compiled[pattern] = compile
				cores <- struct{}{}                    // in order, since the large ones come first
				compiling.Go(func() { _ = compile() }) // the error is taken below
			}
		}
	}
	for _, library := range all {
		args := slices.Clone(linkFlags)
		for _, pattern := range library.Sources {
			if err := compiled[pattern](); err != nil {
				return err
			}
			args = append(args, unitName(pattern)+".o")
		}
		args = slices.Concat(args, library.Flags, []string{onlyIfUsed, "-o", library.Name}, userFlags())
		if library.Preloaded {
			args = append(args, preloadedLinkFlags...)
		} else {
			args = append(args, "-pthread", "-ldl")
		}
		if err := runCompiler(dir, library.Name, args); err != nil {
			return err
		}
	}
	return nil
}

var unitName = strings.NewReplacer("/", "-", "*", "all").Replace

// compileUnit compiles the files that a pattern matches as one, so that the compiler starts,
// and reads the headers, once.
func compileUnit(dir string, library Library, pattern string) error {
	files, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are constants
	var text []byte
	for _, file := range files {
		text = fmt.Appendf(text, "#include %q\n", file)
	}
	unit := unitName(pattern)
	if err := os.WriteFile(filepath.Join(dir, unit), text, 0o666); err != nil {
		return err
	}
	args := slices.Concat(compileFlags, []string{"-c", unit, "-o", unit + ".o"}, userFlags())
	if library.Preloaded {
		args = append(args, preloadedCompileFlags...)
	}
	return runCompiler(dir, library.Name, args)
}

// compilerError is a failure that building in another folder would not fix.
type compilerError struct{ error }

// noRoom matches what a compiler or a linker says of a full disk.
var noRoom = regexp.MustCompile(`No space left on device|Disk quota exceeded`)

func runCompiler(dir, library string, args []string) error {
	command := Compiler()
	program, err := exec.LookPath(command[0])
	if err == nil {
		program, err = filepath.Abs(program)
	}
	if err != nil {
		return compilerError{fmt.Errorf("the C compiler %q, which builds weft's probes, was not found; install gcc or clang, or set CC; "+
			"or run `weft probes DIR` where there is a compiler, and set WEFT_PROBES to DIR", command[0])}
	}
	cc := exec.Command(program, slices.Concat(command[1:], args)...)
	cc.Dir, cc.Env = dir, append(os.Environ(), "TMPDIR=.", "LC_ALL=C")
	output, err := cc.CombinedOutput()
	if err == nil {
		return nil
	}
	if reason := noRoom.Find(output); reason != nil {
		return &fs.PathError{Op: "build", Path: filepath.Join(dir, library), Err: errors.New(strings.ToLower(string(reason)))}
	}
	return compilerError{fmt.Errorf("%s could not build %s (%s); install the C library's headers (libc6-dev), or set CC to another compiler",
		command[0], library, firstError(output, err))}
}

func firstError(output []byte, fallback error) string {
	for line := range bytes.Lines(output) {
		if bytes.Contains(line, []byte("error")) {
			return string(bytes.TrimSpace(line))
		}
	}
	return fallback.Error()
}
