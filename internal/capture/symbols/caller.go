package symbols

import "strings"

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
	pc := offset - 1
	if at := img.debug.unit(pc).outsideHeaders(pc); at.line != 0 || IsLibraryHeader(at.file) {
		place.File, place.Line = at.file, at.line
	}
	return place
}

func (u *unit) outsideHeaders(pc uint64) position {
	at := u.lineTable().at(pc)
	for s := range u.scopesAt(pc) {
		if !IsLibraryHeader(at.file) || !s.isInlined() {
			break
		}
		at = u.callOf(s)
	}
	return at
}
