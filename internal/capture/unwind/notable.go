package unwind

import (
	"bytes"
	"slices"

	"github.com/go-delve/delve/pkg/dwarf/frame"
	"golang.org/x/arch/x86/x86asm"
)

// loaderStartSize covers the code at the loader's entry point, which calls the constructors and has no table.
const loaderStartSize = 128

// ruleWithoutTable takes the address that is looked up, and that of the next instruction to run.
func (img *image) ruleWithoutTable(pc, next uint64) *rule {
	switch {
	case img.isLoader && pc-img.elf.Entry < loaderStartSize:
		return &rule{kind: root, function: img.elf.Entry}
	case img.machine == &amd64:
		return img.ruleFromEpilogue(next)
	case img.isARM64Stub(pc):
		return &rule{kind: plain, cfaRegister: arm64.sp}
	default:
		return &deadEnd
	}
}

// isARM64Stub reports whether pc is in the procedure linkage table, after the first entry, which has a frame.
func (img *image) isARM64Stub(pc uint64) bool {
	const firstEntry = 32
	plt := img.elf.Section(".plt")
	return plt != nil && plt.Addr+firstEntry <= pc && pc < plt.Addr+plt.Size
}

// signalRule returns nil unless next is in the code that a signal's handler returns to. Go, musl and the
// vdso of arm64 have no table for that, or one that does not lead to the interrupted frame.
func (img *image) signalRule(next uint64) *rule {
	m := img.machine
	lead := uint64(len(m.signalReturn) - m.systemCallSize)
	at := bytes.Index(img.load(next-lead, lead+uint64(len(m.signalReturn))), m.signalReturn)
	if at < 0 {
		return nil
	}
	g := &generalRule{cfa: frame.DWRule{Rule: frame.RuleCFA, Reg: uint64(m.sp)}, link: m.pc, isSignal: true}
	for i, register := range m.inContext {
		g.columns = append(g.columns, column{register, frame.DWRule{Rule: frame.RuleOffset, Offset: m.contextOffset + int64(i*wordSize)}})
	}
	return &rule{kind: general, function: next - lead + uint64(at), general: g}
}

// stepInferred believes a rule from an epilogue only if it leads to a call.
func (w *walk) stepInferred(r *rule) bool {
	return w.stepPlain(r) && w.lastCall() != noCall
}

// stepByFramePointer is for generated code, and for a function that has neither table nor return. If it keeps no frame
// pointer, the register may be an outer frame's, and those between would be missed. So the call must suit the code.
func (w *walk) stepByFramePointer(isInFile bool) bool {
	m := w.machine
	fp, ok := w.get(m.fp)
	if m != &amd64 || !ok || fp < w.value[m.sp] {
		return false // on arm64, a frame pointer does not say where its frame ends
	}
	link, ok := w.word(fp + wordSize)
	if !ok {
		return false
	}
	w.known = 0
	w.restore(m.fp, fp)
	w.returnTo(link, fp+2*wordSize)
	if isInFile {
		return w.lastCall() == callToNoTable
	}
	return w.lastCall() == callToAnything
}

// callKind is what the instruction before a return address may have called.
type callKind uint8

const (
	noCall callKind = iota
	callToTable
	callToNoTable
	callToAnything
)

func (w *walk) lastCall() callKind {
	in := w.space.find(w.pc - 1)
	if in == nil {
		return noCall
	}
	address, r := w.space.describe(in, w.pc-1, w.pc)
	if in.file == nil || r.isSignal() {
		return callToAnything
	}
	img := in.file.image
	if img == nil {
		return noCall
	}
	kind, ok := img.calls[address.PC]
	if !ok {
		kind = img.callBefore(address.PC + 1)
		remember(img, &img.calls, address.PC, kind, mapEntryBytes)
	}
	return kind
}

func (img *image) callBefore(link uint64) callKind {
	const longestCall = 7 // without a prefix
	code := img.load(link-longestCall, longestCall)
	kind := noCall
	for start := range slices.Backward(code) {
		in, ok := decode(code[start:])
		if !ok || start+in.Len != longestCall || in.action() != call {
			continue
		}
		if callee, isDirect := in.target(link); isDirect {
			return img.kindOfCallee(callee)
		}
		kind = callToAnything
	}
	return kind
}

func (img *image) kindOfCallee(function uint64) callKind {
	code := img.load(function, 2*maxInstruction)
	first, ok := decode(code)
	if ok && first.isPadding() {
		first, ok = decode(code[first.Len:])
	}
	if isStub := ok && first.Op == x86asm.JMP && first.action() == exit; isStub {
		return callToAnything
	}
	if r, err := img.ruleFromTables(function); r != nil || err != nil {
		return callToTable
	}
	return callToNoTable
}
