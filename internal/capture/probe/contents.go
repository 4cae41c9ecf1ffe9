package probe

// What a folder of built libraries holds, and whether it serves this weft.

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// stampName is the file that says which sources a folder's libraries were built from, and for which machine.
const stampName = "weft-probes"

func stamp(arch string, parts []Part) string {
	hash := xxhash.New()
	buffer := make([]byte, 16<<10) // copies of all the sources would cost every recording a collection
	fmt.Fprintf(hash, "%q %#v", slices.Concat(compileFlags, linkFlags, preloadedCompileFlags, preloadedLinkFlags), libraries(parts))
	for _, part := range append([]Part{{Files: runtimeFiles}}, parts...) {
		// Embedded files cannot fail to be read, and a folder reads as empty.
		_ = fs.WalkDir(part.Files, ".", func(name string, _ fs.DirEntry, _ error) error {
			file, err := part.Files.Open(name)
			if err != nil {
				return err
			}
			defer file.Close()
			size, _ := io.CopyBuffer(hash, file, buffer)
			fmt.Fprintf(hash, " %q %d", name, size)
			return nil
		})
	}
	return fmt.Sprintf("%s %016x\n", arch, hash.Sum64())
}

// contents is what this weft needs in a folder.
type contents struct {
	stamp     string
	libraries []string
}

func contentsOf(parts []Part) contents {
	parts = flatten(parts)
	wanted := contents{stamp: stamp(runtime.GOARCH, parts)}
	for _, library := range libraries(parts) {
		wanted.libraries = append(wanted.libraries, library.Name)
	}
	return wanted
}

// check says why the probes in dir do not serve.
func (c contents) check(dir string) error {
	found, err := os.ReadFile(filepath.Join(dir, stampName))
	if err != nil {
		return err
	}
	if string(found) != c.stamp {
		arch, sources, _ := strings.Cut(string(found), " ")
		if runtime.GOARCH+" "+sources == c.stamp {
			return fmt.Errorf("they are for %s, not %s", arch, runtime.GOARCH)
		}
		return errors.New("they are of another version of weft")
	}
	for _, name := range c.libraries {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// architecture returns the machine that a library is for. It is Go's name for those that weft can record on.
func architecture(library string) (string, error) {
	file, err := elf.Open(library)
	if err != nil {
		return "", err
	}
	defer file.Close()
	switch file.Machine {
	case elf.EM_X86_64:
		return "amd64", nil
	case elf.EM_AARCH64:
		return "arm64", nil
	default:
		return file.Machine.String(), nil
	}
}

var glibcLibraries = []string{"libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0", "librt.so.1", "ld-linux-x86-64.so.2", "ld-linux-aarch64.so.1"}

// needOnlyGlibc reports whether the libraries in dir load wherever their glibc is.
func needOnlyGlibc(dir string, names []string) bool {
	known := slices.Concat(glibcLibraries, names)
	isForeign := func(library string) bool { return !slices.Contains(known, library) }
	for _, name := range names {
		needed, symbols, err := imports(filepath.Join(dir, name))
		if err != nil || slices.ContainsFunc(needed, isForeign) {
			return false
		}
		// clang's sanitizers name no library, and expect their symbols in the program.
		// Only the probe is asked, since a preloaded library names none for glibc's either.
		if name == Name && slices.ContainsFunc(symbols, func(s elf.ImportedSymbol) bool { return isForeign(s.Library) }) {
			return false
		}
	}
	return true
}

func imports(library string) (needed []string, symbols []elf.ImportedSymbol, err error) {
	file, err := elf.Open(library)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	if needed, err = file.ImportedLibraries(); err != nil {
		return nil, nil, err
	}
	symbols, err = file.ImportedSymbols()
	return needed, symbols, err
}
