package unwind

import (
	"bytes"

	"golang.org/x/arch/x86/x86asm"
)

// instruction is one of x86-64.
type instruction struct{ x86asm.Inst }

const maxInstruction = 15 // bytes

// misread are instructions that package x86asm gives a wrong length. None touches a register that matters here.
var misread = []struct {
	code []byte
	as   x86asm.Op
}{
	{[]byte{0xf3, 0x0f, 0x1e, 0xfa}, x86asm.NOP}, // endbr64
	{[]byte{0xc5, 0xf8, 0x77}, x86asm.VZEROUPPER},
	{[]byte{0xc5, 0xfc, 0x77}, x86asm.VZEROALL},
}

// decode returns the instruction that code starts with, if that is valid and whole.
func decode(code []byte) (in instruction, ok bool) {
	defer func() { _ = recover() }() // these are any bytes of any file
	for _, known := range misread {
		if bytes.HasPrefix(code, known.code) {
			return instruction{x86asm.Inst{Op: known.as, Len: len(known.code)}}, true
		}
	}
	decoded, err := x86asm.Decode(code, 64)
	return instruction{decoded}, err == nil && decoded.Op != 0
}

// action is what an instruction does, as far as that matters to finding a caller.
type action uint8

const (
	nothing action = iota
	change         // of a general register, or a move from one to memory
	call
	jump
	branch
	exit   // a return, or a jump to an imported function
	giveUp // a trap, or a jump to somewhere unknown
)

func (in *instruction) action() action {
	_, isDirect := in.target(0)
	switch in.Op {
	case x86asm.CALL:
		return call
	case x86asm.JMP:
		return in.jumpAction()
	case x86asm.RET:
		if in.Args[0] != nil { // it also pops arguments
			return giveUp
		}
		return exit
	case x86asm.INT, x86asm.HLT, x86asm.UD2, x86asm.ENTER:
		return giveUp
	case x86asm.CMP, x86asm.TEST, x86asm.BT, x86asm.NOP:
		return nothing
	case x86asm.PUSH, x86asm.PUSHFQ, x86asm.POP, x86asm.POPFQ, x86asm.LEAVE, x86asm.MOV:
		return change
	}
	if isDirect {
		return branch
	}
	if _, writesRegister := registerOf(in.Args[0]); writesRegister {
		return change
	}
	return nothing
}

func (in *instruction) jumpAction() action {
	switch operand := in.Args[0].(type) {
	case x86asm.Rel:
		return jump
	case x86asm.Mem:
		if operand.Base == x86asm.RIP {
			return exit
		}
	}
	return giveUp
}

// target takes the address of the next instruction, and reports whether this one says where it goes.
func (in *instruction) target(next uint64) (uint64, bool) {
	distance, isDirect := in.Args[0].(x86asm.Rel)
	return next + uint64(distance), isDirect
}

// isPadding reports whether in is what comes between functions, or starts one.
func (in *instruction) isPadding() bool { return in.Op == x86asm.NOP }

// The numbers of registers in an instruction.
const x86SP, x86BP = x86asm.RSP - x86asm.RAX, x86asm.RBP - x86asm.RAX

// registerOf returns the number of the general register that an operand is all of, or the lower half of.
func registerOf(operand x86asm.Arg) (number x86asm.Reg, ok bool) {
	r, _ := operand.(x86asm.Reg)
	if x86asm.EAX <= r && r <= x86asm.R15L {
		return r - x86asm.EAX, true
	}
	return r - x86asm.RAX, isWhole(r)
}

// isWhole reports whether r is all of a general register.
func isWhole(r x86asm.Reg) bool { return x86asm.RAX <= r && r <= x86asm.R15 }
