package symbols

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// image is a module's file, with the one that has its debug information if that is separate.
type image struct {
	*object
	files   []*object // the module's first
	buildID []byte
	functions
	dynamic   table
	debug     *debugInfo     // nil if there is none
	imports   map[uint64]int // indexes in dynamic, by slot; nil until one is asked for
	debugPath string         // of the file that has debug
	stubs     []*elf.Section
	sampling

	openedFor identity // the last module that was found to have this file
}

// newImage takes over f.
func newImage(f *object, path string) *image {
	img := &image{object: f, files: []*object{f}, buildID: buildID(f), dynamic: openTable(f, elf.SHT_DYNSYM), debug: openDebugInfo(f)}
	img.debugPath = path
	if img.debug == nil {
		if separate := img.openDebugFile(path); separate != nil {
			img.files = append(img.files, separate)
			img.debug = openDebugInfo(separate)
			img.debugPath = separate.file.Name()
		}
	}
	for _, f := range img.files {
		img.tables = append(img.tables, openTable(f, elf.SHT_SYMTAB))
	}
	// A table with more symbols than are exported has those too.
	if !slices.ContainsFunc(img.tables, func(t table) bool { return t.entries.size > img.dynamic.entries.size }) {
		img.tables = append(img.tables, img.dynamic)
	}
	if img.debug != nil {
		if common := img.openCommonFile(); common != nil {
			img.files = append(img.files, common)
			img.debug.common = newDebugInfo(common)
		}
	}
	for _, name := range stubSections {
		if header := f.elf.Section(name); header != nil {
			img.stubs = append(img.stubs, header)
		}
	}
	return img
}

func (img *image) changed() bool { return slices.ContainsFunc(img.files, (*object).changed) }

// release unmaps the files. Unless samples need the image, it also frees what can be read again quickly.
func (img *image) release() {
	const fewStarts = 1 << 16 // half a megabyte, and milliseconds to find again
	if !img.isSampled {
		img.forget()
	}
	if !img.isSampled && len(img.starts) > fewStarts {
		img.starts = nil
	}
	for _, f := range img.files {
		f.release()
	}
}

// indexSize is about how many bytes forget would free.
func (img *image) indexSize() int {
	return img.debug.size() + img.namesSize + len(img.imports)*mapItemSize/2
}

func (img *image) forget() {
	img.imports = nil
	img.names = nil
	img.namesSize = 0
	img.debug.release()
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
	if len(img.buildID) > 1 {
		if f := openObject(pathByBuildID(img.buildID)); f != nil {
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

// openCommonFile finds the file to which dwz has moved what this one's debug information has in common with others'.
func (img *image) openCommonFile() *object {
	name, id, _ := bytes.Cut(img.debug.file.copyOf(".gnu_debugaltlink"), []byte{0})
	if len(id) == 0 {
		return nil
	}
	path := string(name)
	if !filepath.IsAbs(path) {
		own, _ := filepath.EvalSymlinks(img.debugPath) // if it has gone, the build ID may serve
		path = filepath.Join(filepath.Dir(own), path)
	}
	for _, path := range []string{path, pathByBuildID(id)} {
		f := openObject(path)
		if f == nil {
			continue
		}
		if bytes.Equal(buildID(f), id) {
			return f
		}
		f.close()
	}
	return nil
}

// pathByBuildID takes one that is not empty.
func pathByBuildID(id []byte) string {
	return filepath.Join(debugRoot, ".build-id", hex.EncodeToString(id[:1]), hex.EncodeToString(id[1:])+".debug")
}
