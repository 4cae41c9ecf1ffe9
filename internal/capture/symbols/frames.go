package symbols

// Frame is a function that was running at an address, and the line that it had reached.
type Frame struct {
	Function string // empty if only the line is known
	File     string // empty if Line is 0
	Line     int
}

// Frames describes the instruction that has a byte at address, which is one of m's ELF file.
// The innermost function comes first, and each but the last was inlined into the next.
// There are none if nothing is known. The kernel's own module has the path "[vdso]".
func (r *Resolver) Frames(m *Module, address uint64) (frames []Frame) {
	r.resolve(m, address, func(img *image, pc uint64) Place {
		if symbol, ok := img.function(pc); ok {
			at := place(symbol.Name, img.debug.unit(pc).lines.at(pc), pc)
			frames = []Frame{{at.Function, at.File, at.Line}}
		}
		return Place{}
	})
	return frames
}
