package symbols

import (
	"cmp"
	"debug/elf"
	"fmt"
	"path"
	"strings"
)

// Frame is a function that was running at an address, and the line that it had reached.
type Frame struct {
	Function string // empty if only the line is known
	File     string // empty if Line is 0
	Line     int
}

func newFrame(function string, at position) Frame {
	if at.line == 0 { // the compiler merged code from several lines
		at.file = ""
	}
	return Frame{function, at.file, at.line}
}

// maxInlined is more than any compiler nests.
const maxInlined = 256

// Frames describes the instruction that has a byte at address, which is one of m's ELF file.
// The innermost function comes first, and each but the last was inlined into the next.
// There are none if nothing is known.
func (r *Resolver) Frames(m *Module, address uint64) (frames []Frame) {
	isBelieved := r.consult(m, func(img *image) {
		if !img.isSampled {
			img.prepareForSamples(maxDecompressed - r.decompressed())
		}
		frames = img.frames(address)
	})
	r.trim()
	if !isBelieved {
		return nil
	}
	return frames
}

// sampling is what an image has for naming samples.
type sampling struct {
	isSampled    bool
	source       *debugInfo // nil if the samples go without
	decompressed uint64     // the size of what that keeps in memory
	golang       *goTable
	isGo         bool
	names        map[uint64]string // of symbols, by address
	namesSize    int
}

// prepareForSamples decides, once, whether the image's samples get lines and inlined functions.
// If that could change, one function's time would be counted partly as its caller's.
//
// Samples ask for any part at any time, so what is compressed must be kept decompressed. That
// is done if it fits in allowance, except for a distribution's files: those of the C library
// alone would add 40 ms and 9 MB to every recording on a machine that has them.
func (img *image) prepareForSamples(allowance uint64) {
	img.isSampled = true
	img.isGo = img.elf.Section(".go.buildinfo") != nil
	if img.isGo {
		img.golang = openGoTable(img.object)
	}
	var size uint64
	for _, s := range img.debug.sections() {
		if s.compressed {
			size += min(s.size, allowance+1)
		}
	}
	isOfDistribution := strings.HasPrefix(img.debugPath, debugRoot)
	if size > allowance || size > 0 && isOfDistribution {
		return
	}
	img.source = img.debug
	img.decompressed = size
	for _, s := range img.source.sections() {
		s.isSampled = true
	}
}

func (img *image) frames(pc uint64) []Frame {
	if frames := img.golang.frames(pc); frames != nil {
		return frames
	}
	if name := img.stubName(pc); name != "" {
		return []Frame{{Function: name}}
	}
	u := img.source.unit(pc)
	outermost := img.symbolName(pc)
	at := u.lineTable().at(pc)
	var frames []Frame
	for s := range u.scopesAt(pc) {
		if !s.isInlined() {
			outermost = ownName(outermost, u, s)
			break
		}
		if name := u.nameOf(s); name != "" && len(frames) < maxInlined {
			frames = append(frames, newFrame(name, at))
		} else if len(frames) == 0 && isOutlined(u.declarationOfScope(s).name) {
			continue // the body of a task, which has no name of its own but does have its lines
		}
		at = u.callOf(s)
	}
	if outermost == "" && at.line == 0 && len(frames) == 0 {
		return nil
	}
	return withoutRepeats(append(frames, newFrame(outermost, at)))
}

// ownName returns the name of a function that was not inlined. Its symbol's comes first, so
// that it does not depend on how much debug information there is. But a symbol numbers a
// lambda in a way that the inlined copies cannot.
func ownName(ofSymbol string, u *unit, s scope) string {
	if ofSymbol != "" && !strings.Contains(ofSymbol, lambdaPrefix) {
		return ofSymbol
	}
	declared := u.nameOf(s)
	if ofSymbol == "" || strings.Contains(declared, lambdaPrefix) {
		return declared
	}
	return ofSymbol
}

// withoutRepeats makes one frame, with the inner line, of a function that is inlined into
// itself. Compilers do that with the parts that they split off.
func withoutRepeats(frames []Frame) []Frame {
	kept := frames[:1]
	for _, f := range frames[1:] {
		if f.Function != kept[len(kept)-1].Function {
			kept = append(kept, f)
		}
	}
	return kept
}

// symbolName returns "" if no symbol covers pc.
func (img *image) symbolName(pc uint64) string {
	symbol, found := img.function(pc)
	if !found {
		return ""
	}
	name, isKnown := img.names[symbol.Value]
	if !isKnown {
		name = img.nameOfSymbol(symbol)
		if img.names == nil {
			img.names = make(map[uint64]string)
		}
		img.names[symbol.Value] = name
		img.namesSize += len(name) + mapItemSize
	}
	return name
}

func (img *image) nameOfSymbol(symbol elf.Symbol) string {
	if img.isGo && img.golang == nil { // its dots are no suffixes
		return symbol.Name
	}
	name := readableName(symbol.Name)
	if name != "" || !isOutlined(symbol.Name) {
		return cmp.Or(name, symbol.Name)
	}
	// clang does not say in which function a task is, nor did it of a region before version 17.
	name = "OpenMP region"
	if strings.Contains(symbol.Name, "task") {
		name = "OpenMP task"
	}
	if at := img.source.unit(symbol.Value).lineTable().opening(symbol.Value); at.line != 0 {
		return fmt.Sprintf("%s at %s:%d", name, path.Base(at.file), at.line)
	}
	return name
}
