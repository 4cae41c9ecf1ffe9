package symbols

import (
	"debug/elf"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// image is a parsed ELF file.
type image struct {
	file    *os.File
	info    fs.FileInfo
	elf     *elf.File
	buildID []byte
	functions
	dynamic *table
	debug   *debugInfo     // nil if there is none
	imports map[uint64]int // indexes in dynamic, by slot
}

// reopen returns a file that the caller owns.
func reopen(path string, adopted *os.File) (*os.File, fs.FileInfo, error) {
	if adopted != nil {
		path = fmt.Sprint("/proc/self/fd/", adopted.Fd())
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, nil, errors.Join(err, fs.ErrInvalid)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
	}
	return file, info, err
}

// openImage takes over file, and returns nil if it is not ELF.
func openImage(file *os.File, info fs.FileInfo, path string) *image {
	parsed, err := elf.NewFile(file)
	if err != nil {
		file.Close()
		return nil
	}
	img := &image{file: file, info: info, elf: parsed, buildID: buildID(parsed), dynamic: readTable(parsed, elf.SHT_DYNSYM)}
	tables := []*table{readTable(parsed, elf.SHT_SYMTAB), img.dynamic}
	if img.readDebugInfo(parsed); img.debug == nil {
		if separate := img.openDebugFile(path); separate != nil {
			tables = append(tables, readTable(separate, elf.SHT_SYMTAB), readTable(separate, elf.SHT_DYNSYM))
			img.readDebugInfo(separate)
			separate.Close()
		}
	}
	img.functions = indexFunctions(tables)
	return img
}

func (img *image) readDebugInfo(f *elf.File) {
	if data, err := f.DWARF(); err == nil {
		img.debug = &debugInfo{data: data}
	}
}

func sectionData(f *elf.File, name string) []byte {
	if section := f.Section(name); section != nil {
		data, _ := section.Data() // an unreadable section counts as absent
		return data
	}
	return nil
}

func buildID(f *elf.File) []byte {
	const noteHeader = 16 // three words and "GNU\0"
	note := sectionData(f, ".note.gnu.build-id")
	if len(note) < noteHeader {
		return nil
	}
	return note[noteHeader:][:min(len(note)-noteHeader, int(f.ByteOrder.Uint32(note[4:])))]
}

const debugRoot = "/usr/lib/debug"

// openDebugFile looks where gdb does: by build ID, and by debug link.
func (img *image) openDebugFile(path string) *elf.File {
	if id := hex.EncodeToString(img.buildID); len(id) > 2 {
		if f, err := elf.Open(filepath.Join(debugRoot, ".build-id", id[:2], id[2:]+".debug")); err == nil {
			return f
		}
	}
	link := sectionData(img.elf, ".gnu_debuglink")
	name, _, _ := strings.Cut(string(link), "\x00")
	if len(link) < len(name)+4 {
		return nil
	}
	dir := filepath.Dir(path)
	for _, folder := range []string{dir, filepath.Join(dir, ".debug"), filepath.Join(debugRoot, dir)} {
		if candidate := filepath.Join(folder, name); hasChecksum(candidate, img.elf.ByteOrder.Uint32(link[len(link)-4:])) {
			f, _ := elf.Open(candidate)
			return f
		}
	}
	return nil
}

func hasChecksum(path string, want uint32) bool {
	file, _, err := reopen(path, nil)
	if err != nil {
		return false
	}
	defer file.Close()
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, file)
	return err == nil && sum.Sum32() == want
}

// sourceName turns a symbol into the name that the programmer wrote.
func sourceName(symbol string) string {
	// Compilers name outlined bodies and clones after their parent, with a
	// suffix: main._omp_fn.0, main.omp_outlined, f.constprop.1, f.cold.
	// clang's tasks have only the suffix, and so no name.
	if parent, _, _ := strings.Cut(symbol, "."); !strings.Contains(parent, "<") {
		symbol = parent
	}
	if module, procedure, isFortran := strings.Cut(symbol, "_MOD_"); isFortran && strings.HasPrefix(module, "__") {
		return module[2:] + "::" + procedure
	}
	return demangle.Filter(symbol, demangle.NoParams, demangle.MaxLength(12))
}
