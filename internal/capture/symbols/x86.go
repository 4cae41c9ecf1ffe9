package symbols

// This file recognises the few x86-64 instructions that construct.go asks about.
// It needs no disassembler: a match counts only if its operand is exactly the
// start of a function, which stray bytes all but never are. For other machines
// it finds nothing.

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"iter"
)

var (
	callDirect   = []byte{0xe8}
	callIndirect = []byte{0xff, 0x15}
	jumpDirect   = []byte{0xe9}
	jumpIndirect = []byte{0xff, 0x25}
	branchTarget = []byte{0xf3, 0x0f, 0x1e, 0xfa}
	boundsPrefix = []byte{0xf2}
)

// code returns up to size bytes of the instructions at address.
func (img *image) code(address, size uint64) []byte {
	for _, p := range img.elf.Progs {
		if img.elf.Machine == elf.EM_X86_64 && p.Type == elf.PT_LOAD && p.Flags&elf.PF_X != 0 && address-p.Vaddr < p.Filesz {
			code := make([]byte, min(size, 1<<24))
			n, _ := p.ReadAt(code, int64(address-p.Vaddr)) // short at the end of the segment
			return code[:n]
		}
	}
	return nil
}

// operand returns the last four bytes of code, if opcode comes just before them.
func operand(code, opcode []byte) (uint64, bool) {
	if len(code) < 4 || !bytes.HasSuffix(code[:len(code)-4], opcode) {
		return 0, false
	}
	return uint64(int32(binary.LittleEndian.Uint32(code[len(code)-4:]))), true
}

// target returns the function that the last instruction of code, which ends at
// end, transfers control to. It has no name if there is no such function.
func (img *image) target(code []byte, end uint64, direct, indirect []byte) elf.Symbol {
	if distance, ok := operand(code, indirect); ok {
		return img.imported(end + distance)
	}
	distance, ok := operand(code, direct)
	if !ok {
		return elf.Symbol{}
	}
	address := end + distance
	if function, ok := img.function(address); ok {
		if function.Value != address {
			return elf.Symbol{}
		}
		return function
	}
	return img.importOfStub(address)
}

// importOfStub returns the symbol through whose slot a stub of the procedure linkage table jumps.
func (img *image) importOfStub(address uint64) elf.Symbol {
	stub := img.code(address, 11)
	jump := bytes.TrimPrefix(bytes.TrimPrefix(stub, branchTarget), boundsPrefix)
	if distance, ok := operand(jump[:min(len(jump), 6)], jumpIndirect); ok {
		return img.imported(address + uint64(len(stub)-len(jump)) + 6 + distance)
	}
	return elf.Symbol{}
}

// imported returns the symbol whose address the loader stores in slot.
func (img *image) imported(slot uint64) elf.Symbol {
	if img.imports == nil {
		img.imports = make(map[uint64]int)
		for _, table := range []string{".rela.plt", ".rela.dyn"} {
			for data := img.named(table).whole(); len(data) >= 24; data = data[24:] {
				info := binary.LittleEndian.Uint64(data[8:])
				index, kind := int(elf.R_SYM64(info)), elf.R_X86_64(elf.R_TYPE64(info))
				if kind == elf.R_X86_64_JMP_SLOT || kind == elf.R_X86_64_GLOB_DAT {
					img.imports[binary.LittleEndian.Uint64(data)] = index
				}
			}
		}
	}
	return img.dynamic.symbol(img.imports[slot]) // the first is no symbol
}

// callee returns the function that the call before ret calls.
func (img *image) callee(ret uint64) elf.Symbol {
	return img.target(img.code(ret-6, 6), ret, callDirect, callIndirect)
}

// jumps yields the end and the target of each jump from function to another.
func (img *image) jumps(function elf.Symbol) iter.Seq2[uint64, elf.Symbol] {
	return func(yield func(uint64, elf.Symbol) bool) {
		code := img.code(function.Value, function.Size)
		for i := 5; i <= len(code); i++ {
			end := function.Value + uint64(i)
			direct := jumpDirect
			if code[i-5]&0xf0 == 0x80 { // a conditional jump
				direct = []byte{0x0f, code[i-5]}
			}
			if target := img.target(code[:i], end, direct, jumpIndirect); target.Name != "" && !yield(end, target) {
				return
			}
		}
	}
}
