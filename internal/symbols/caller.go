package symbols

import (
	"debug/dwarf"
	"path"
	"slices"
	"strings"
)

// IsLibraryHeader reports whether a file is one of SYCL's or of the C++ library's.
func IsLibraryHeader(file string) bool {
	return strings.Contains(file, "/include/sycl/") || strings.Contains(file, "/include/c++/")
}

// Caller gives the file and line of the call that returns to offset in m. If that was
// inlined from a library's headers, it is the program's call of those, if there is one.
func (r *Resolver) Caller(m *Module, offset uint64) Place {
	return r.resolve(m, offset, (*image).caller)
}

func (img *image) caller(offset uint64) Place {
	place := Place{Offset: offset}
	if img.debug != nil {
		if at := img.debug.outsideHeaders(offset - 1); at.line != 0 || IsLibraryHeader(at.file) {
			place.File, place.Line = at.file, at.line
		}
	}
	return place
}

func (d *debugInfo) outsideHeaders(pc uint64) row {
	u, entries := d.unit(pc), d.data.Reader()
	at := u.rowAt(pc)
	top, err := entries.SeekPC(pc)
	if err != nil {
		return at
	}
	lines, err := d.data.LineReader(top)
	if err != nil || lines == nil {
		return at
	}
	files := lines.Files()
	for _, s := range slices.Backward(u.scopes) {
		if !IsLibraryHeader(at.file) {
			break
		}
		if !covers(s.ranges, pc) {
			continue
		}
		entries.Seek(s.entry)
		e, err := entries.Next()
		if err != nil || e == nil || e.Tag != dwarf.TagInlinedSubroutine {
			break
		}
		at = row{}
		if i := field[int64](e, dwarf.AttrCallFile); i >= 0 && i < int64(len(files)) && files[i] != nil {
			at = row{file: path.Clean(files[i].Name), line: int(field[int64](e, dwarf.AttrCallLine))}
		}
	}
	return at
}
