package unwind

import "encoding/binary"

// Delve's evaluator allocates, and reads registers and memory through a debugger's interfaces. This one has
// the operations that compilers, linkers, glibc and OpenSSL put in unwind tables, none of which branch.
const (
	opDeref      = 0x06
	opConst1u    = 0x08
	opConst8s    = 0x0f
	opConstu     = 0x10
	opConsts     = 0x11
	opDup        = 0x12
	opDrop       = 0x13
	opAnd        = 0x1a
	opMinus      = 0x1c
	opMul        = 0x1e
	opOr         = 0x21
	opPlus       = 0x22
	opPlusUconst = 0x23
	opShl        = 0x24
	opShr        = 0x25
	opGe         = 0x2a
	opLit0       = 0x30
	opLit31      = 0x4f
	opBreg0      = 0x70
	opBreg31     = 0x8f
)

const maxOperands = 8

// operands is the stack of an expression.
type operands struct {
	values [maxOperands]uint64
	count  int
	failed bool
}

func (s *operands) push(value uint64, ok bool) {
	if !ok || s.count == maxOperands {
		s.failed = true
		return
	}
	s.values[s.count] = value
	s.count++
}

func (s *operands) pop() uint64 {
	if s.count == 0 {
		s.failed = true
		return 0
	}
	s.count--
	return s.values[s.count]
}

func (w *walk) evaluate(code []byte, s operands) (uint64, bool) {
	for len(code) > 0 && !s.failed {
		op := code[0]
		argument, size := argumentOf(op, code[1:])
		if size < 0 {
			return 0, false
		}
		code = code[1+size:]
		switch {
		case opLit0 <= op && op <= opLit31:
			s.push(uint64(op-opLit0), true)
		case opBreg0 <= op && op <= opBreg31:
			value, ok := w.get(op - opBreg0)
			s.push(value+argument, ok)
		case opConst1u <= op && op <= opConsts:
			s.push(argument, true)
		case op == opPlusUconst:
			s.push(s.pop()+argument, true)
		case op == opDeref:
			s.push(w.word(s.pop()))
		case op == opDrop:
			s.pop()
		case op == opDup:
			top := s.pop()
			s.push(top, true)
			s.push(top, true)
		default:
			right := s.pop()
			s.push(combine(op, s.pop(), right))
		}
	}
	result := s.pop()
	return result, !s.failed
}

// argumentOf returns the number that follows an operation, and its size, which is negative if it is cut short.
func argumentOf(op byte, code []byte) (value uint64, size int) {
	isSigned := op == opConsts || opBreg0 <= op && op <= opBreg31
	bits := 0
	switch {
	case opConst1u <= op && op <= opConst8s: // of 1, 2, 4 and 8 bytes, unsigned and signed in turn
		isSigned = op&1 != 0
		size = 1 << ((op - opConst1u) / 2)
		if size > len(code) {
			return 0, -1
		}
		var word [wordSize]byte
		copy(word[:], code[:size])
		value, bits = binary.LittleEndian.Uint64(word[:]), 8*size
	case isSigned || op == opConstu || op == opPlusUconst:
		if value, size = binary.Uvarint(code); size <= 0 {
			return 0, -1
		}
		bits = min(7*size, 64)
	}
	if isSigned {
		value = uint64(int64(value) << (64 - bits) >> (64 - bits))
	}
	return value, size
}

func combine(op byte, left, right uint64) (uint64, bool) {
	switch op {
	case opAnd:
		return left & right, true
	case opOr:
		return left | right, true
	case opPlus:
		return left + right, true
	case opMinus:
		return left - right, true
	case opMul:
		return left * right, true
	case opShl:
		return left << right, true
	case opShr:
		return left >> right, true
	case opGe:
		if int64(left) >= int64(right) {
			return 1, true
		}
		return 0, true
	default:
		return 0, false
	}
}
