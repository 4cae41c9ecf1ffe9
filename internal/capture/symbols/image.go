package symbols

import (
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// image is a module's file, with the one that has its debug information if that is separate.
type image struct {
	*object
	files   []*object // the module's first
	buildID []byte
	functions
	dynamic table
	debug   *debugInfo     // nil if there is none
	imports map[uint64]int // indexes in dynamic, by slot; nil until one is asked for
}

// newImage takes over f.
func newImage(f *object, path string) *image {
	img := &image{object: f, files: []*object{f}, buildID: buildID(f), dynamic: openTable(f, elf.SHT_DYNSYM), debug: openDebugInfo(f)}
	if img.debug == nil {
		if separate := img.openDebugFile(path); separate != nil {
			img.files = append(img.files, separate)
			img.debug = openDebugInfo(separate)
		}
	}
	for _, f := range img.files {
		img.tables = append(img.tables, openTable(f, elf.SHT_SYMTAB), openTable(f, elf.SHT_DYNSYM))
	}
	return img
}

func (img *image) changed() bool { return slices.ContainsFunc(img.files, (*object).changed) }

// release frees what can be read again quickly.
func (img *image) release() {
	img.starts = nil
	img.imports = nil
	if img.debug != nil {
		img.debug.release()
	}
	for _, f := range img.files {
		f.release()
	}
}

func (img *image) close() {
	for _, f := range img.files {
		f.close()
	}
}

func (img *image) evict() {
	for _, f := range img.files {
		f.evict()
	}
}

func buildID(f *object) []byte {
	const noteHeader = 16 // three words and "GNU\0"
	note := f.copyOf(".note.gnu.build-id")
	if len(note) < noteHeader {
		return nil
	}
	return note[noteHeader:][:min(len(note)-noteHeader, int(binary.LittleEndian.Uint32(note[4:])))]
}

// debugRoot is where distributions install debug files. Only tests change it.
var debugRoot = "/usr/lib/debug"

// openDebugFile looks where gdb does: by build ID, and by debug link.
func (img *image) openDebugFile(path string) *object {
	if id := hex.EncodeToString(img.buildID); len(id) > 2 {
		if f := openObject(filepath.Join(debugRoot, ".build-id", id[:2], id[2:]+".debug")); f != nil {
			return f
		}
	}
	link := img.copyOf(".gnu_debuglink")
	name, _, _ := strings.Cut(string(link), "\x00")
	if len(link) < len(name)+4 {
		return nil
	}
	dir := filepath.Dir(path)
	for _, folder := range []string{dir, filepath.Join(dir, ".debug"), filepath.Join(debugRoot, dir)} {
		f := openObject(filepath.Join(folder, name))
		if f == nil {
			continue
		}
		if f.hasChecksum(binary.LittleEndian.Uint32(link[len(link)-4:])) {
			return f
		}
		f.close()
	}
	return nil
}

func (f *object) hasChecksum(want uint32) bool {
	sum := crc32.NewIEEE()
	_, err := io.Copy(sum, io.NewSectionReader(f.file, 0, f.info.Size()))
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
