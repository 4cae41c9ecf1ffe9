package unwind

// Only the lengths of instructions are needed, and the operands of a few. The tables of
// golang.org/x/arch, which know every instruction, would add far more to the command than this.

import (
	"encoding/binary"
	"strings"
)

// instruction is one of x86-64. Registers have their numbers in the encoding.
type instruction struct {
	length    int
	opcode    int  // a single byte, or twoBytes and the second, or otherOpcode
	wide      bool // it works on 64 bits
	immediate int64

	reg, rm      int // for an opcode that holds a register, rm is that
	operand      operandKind
	displacement int64
}

type operandKind uint8

const (
	inRegister  operandKind = iota // rm
	nearBase                       // at rm plus the displacement
	nearCode                       // at the next instruction plus the displacement
	otherMemory                    // it has an index, or no base
)

const (
	twoBytes    = 0x100
	otherOpcode = 0x200

	maxInstruction = 15
)

// What follows each opcode:
//
//	.  nothing               m  ModRM                  x  it is invalid, or a prefix
//	b  a byte                B  ModRM and a byte       t  ModRM, and for TEST an immediate
//	z  two bytes or four     Z  ModRM and those        v  two, four or eight bytes
//	w  two bytes             e  three                  d  four            q  eight
const (
	oneByteForms = "" +
		"mmmmbzxxmmmmbzxx" + "mmmmbzxxmmmmbzxx" + "mmmmbzxxmmmmbzxx" + "mmmmbzxxmmmmbzxx" +
		"xxxxxxxxxxxxxxxx" + "................" + "xxxmxxxxzZbB...." + "bbbbbbbbbbbbbbbb" +
		"BZxBmmmmmmmmmmmm" + "..........x....." + "qqqq....bz......" + "bbbbbbbbvvvvvvvv" +
		"BBw.xxBZe.w..bx." + "mmmmxxx.mmmmmmmm" + "bbbbbbbbddxb...." + "x.xx..tt......mm"
	twoByteForms = "" +
		"mmmmx.....x.xm.B" + "mmmmmmmmmmmmmmmm" + "mmmmxxxxmmmmmmmm" + "......x.xxxxxxxx" +
		"mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "BBBBmmm.mmxxmmmm" +
		"dddddddddddddddd" + "mmmmmmmmmmmmmmmm" + "...mBmxx...mBmmm" + "mmmmmmmmmmBmmmmm" +
		"mmBmBBBm........" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm"

	legacyPrefixes = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3"
)

// The bits of a REX prefix.
const (
	rexB = 1 << iota
	rexX
	rexR
	rexW
)

// decoder reads one instruction. It has room for the longest that a run of prefixes can lead to.
type decoder struct {
	code [3 * maxInstruction]byte
	instruction
	rex     byte
	isShort bool // it works on 16 bits
}

// decode returns the instruction that code starts with, if that is valid and whole.
func decode(code []byte) (instruction, bool) {
	var d decoder
	available := copy(d.code[:maxInstruction], code)
	form := d.readOpcode(d.readPrefixes())
	if strings.IndexByte("mBZt", form) >= 0 {
		d.readModRM()
	}
	d.immediate = d.number(d.immediateSize(form))
	return d.instruction, form != 'x' && d.length <= available
}

func (d *decoder) next() byte {
	d.length++
	return d.code[d.length-1]
}

func (d *decoder) number(size int) int64 {
	unused := 64 - 8*size
	value := binary.LittleEndian.Uint64(d.code[d.length:]) << unused
	d.length += size
	return int64(value) >> unused
}

// readPrefixes returns the byte after them.
func (d *decoder) readPrefixes() byte {
	for {
		switch b := d.next(); {
		case b&0xf0 == 0x40:
			d.rex = b
		case strings.IndexByte(legacyPrefixes, b) >= 0:
			d.isShort = d.isShort || b == 0x66
		default:
			d.wide = d.rex&rexW != 0
			return b
		}
	}
}

// readOpcode returns its form.
func (d *decoder) readOpcode(first byte) byte {
	const escape, vex2, vex3, evex = 0x0f, 0xc5, 0xc4, 0x62
	d.opcode = otherOpcode
	switch first {
	case vex2:
		d.next()
		return vectorForm(1, d.next())
	case vex3:
		table := d.next() & 0x1f
		d.next()
		return vectorForm(table, d.next())
	case evex:
		table := d.next() & 0x07
		d.length += 2
		return vectorForm(table, d.next())
	case escape:
		second := d.next()
		if second == 0x38 || second == 0x3a {
			return vectorForm(2+(second-0x38)/2, d.next())
		}
		d.opcode = twoBytes | int(second)
		return twoByteForms[second]
	}
	d.opcode = int(first)
	d.rm = d.extended(first, rexB)
	return oneByteForms[first]
}

func vectorForm(table, opcode byte) byte {
	const zeroUpper = 0x77
	switch {
	case table == 1 && opcode == zeroUpper:
		return '.'
	case table == 3, table == 1 && twoByteForms[opcode] == 'B':
		return 'B'
	default:
		return 'm'
	}
}

// extended returns the register that three bits and one of REX stand for.
func (d *decoder) extended(bits, rexBit byte) int {
	if d.rex&rexBit != 0 {
		return int(bits&7) + 8
	}
	return int(bits & 7)
}

func (d *decoder) readModRM() {
	const direct, hasSIB, noIndex, noBase = 3, 4, 4, 5
	modRM := d.next()
	mode, base := modRM>>6, modRM&7
	d.reg = d.extended(modRM>>3, rexR)
	d.rm = d.extended(base, rexB)
	if mode == direct {
		return
	}
	d.operand = nearBase
	withoutBase := nearCode
	if base == hasSIB {
		sib := d.next()
		base = sib & 7
		d.rm = d.extended(base, rexB)
		withoutBase = otherMemory
		if d.extended(sib>>3, rexX) != noIndex {
			d.operand = otherMemory
		}
	}
	size := [direct]int{0, 1, 4}[mode]
	if mode == 0 && base == noBase {
		d.operand = withoutBase
		size = 4
	}
	d.displacement = d.number(size)
}

func (d *decoder) immediateSize(form byte) int {
	full := 4
	if d.isShort && !d.wide {
		full = 2
	}
	isTest := form == 't' && d.reg&7 < 2
	switch {
	case form == 'b', form == 'B', isTest && d.opcode&1 == 0:
		return 1
	case form == 'w':
		return 2
	case form == 'e':
		return 3
	case form == 'd':
		return 4
	case form == 'q', form == 'v' && d.wide:
		return 8
	case form == 'z', form == 'Z', form == 'v', isTest:
		return full
	default:
		return 0
	}
}

// action is what an instruction does, as far as that matters to finding a caller.
type action uint8

const (
	nothing action = iota
	push
	pop
	leave
	add         // an immediate to rm
	subtract    // the same
	moveToRM    // from reg
	moveToReg   // from rm
	loadAddress // of rm into reg
	loseSP      // any other arithmetic on the stack pointer
	call
	jump
	branch
	exit   // a return, or a jump to an imported function
	giveUp // a trap, or a jump to somewhere unknown
)

const x86SP, x86BP = 4, 5

func (in *instruction) action() action {
	const extCall, extJump, extPush = 2, 4, 6
	switch op, extension := in.opcode, in.reg&7; {
	case op&^7 == 0x50, op == 0x68, op == 0x6a, op == 0x9c, op == 0xff && extension == extPush:
		return push
	case op&^7 == 0x58, op == 0x9d:
		return pop
	case op == 0xc9:
		return leave
	case op == 0xe8, op == 0xff && extension == extCall:
		return call
	case op == 0xe9, op == 0xeb:
		return jump
	case op&^15 == 0x70, op&^3 == 0xe0, op&^15 == twoBytes|0x80:
		return branch
	case op == 0xc3, op == 0xff && extension == extJump && in.operand == nearCode:
		return exit
	case op == 0xff && extension == extJump, op == 0xcc, op == 0xf4, op == 0xc2, op == 0xc8, op == 0x8f, op == twoBytes|0x0b:
		return giveUp
	case in.wide:
		return in.wideAction()
	default:
		return nothing
	}
}

func (in *instruction) wideAction() action {
	const extAdd, extSubtract, extCompare, firstCompare = 0, 5, 7, 0x38
	op, extension := in.opcode, in.reg&7
	withImmediate := (op == 0x81 || op == 0x83) && in.operand == inRegister
	rmIsSP := in.operand == inRegister && in.rm == x86SP
	switch {
	case op == 0x89:
		return moveToRM
	case op == 0x8b:
		return moveToReg
	case op == 0x8d:
		return loadAddress
	case withImmediate && extension == extAdd:
		return add
	case withImmediate && extension == extSubtract:
		return subtract
	case withImmediate && rmIsSP && extension != extCompare,
		op < firstCompare && op&7 == 1 && rmIsSP,
		op < firstCompare && op&7 == 3 && in.reg == x86SP,
		op == 0x87 && (rmIsSP || in.reg == x86SP):
		return loseSP
	default:
		return nothing
	}
}

// isPadding reports whether in is what comes between functions, or starts one.
func (in *instruction) isPadding() bool {
	return in.opcode == 0x90 || in.opcode == twoBytes|0x1f || in.opcode == twoBytes|0x1e
}
