package unwind

// Code that has no table often has no frame pointer either: OpenBLAS's kernels, for one, where
// numerical programs spend much of their time. But every function undoes its frame before it
// returns. So the instructions are followed from an address to a return, and what they do to
// the stack pointer and the preserved registers on the way is the rule. This is for amd64 only.

import (
	"maps"
	"math"
	"slices"

	"golang.org/x/arch/x86/x86asm"
)

const (
	maxFollowed = 20_000 // instructions, on all the paths from an address
	maxPaths    = 256
	maxStores   = 128 // on one path
)

// dwarfNumbers has each register's, by its number in an instruction.
var dwarfNumbers = [16]uint8{0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15}

// term is a value, in terms of those that the registers had at the start.
type term struct {
	kind     termKind
	register uint8 // as in DWARF
	offset   int64
}

type termKind uint8

const (
	lost     termKind = iota
	sum               // of the register and the offset
	contents          // of the memory at that sum
)

func (t term) plus(offset int64) term {
	if t.kind != sum {
		return term{}
	}
	t.offset += offset
	return t
}

// path is one way on from the start. It misses what an instruction writes besides its first operand. That
// seldom matters, as a function ends by restoring what it has used, and a walk checks the result.
type path struct {
	pc        uint64
	registers [16]term
	stores    map[term]term // by address
}

// search tries the paths without a call first, since one that never returns can lead into another function.
type search struct {
	code     codeReader
	waiting  []path // the last is next
	seen     map[uint64]bool
	followed int
}

// ruleFromEpilogue takes the address of an instruction.
func (img *image) ruleFromEpilogue(pc uint64) *rule {
	s := search{code: codeReader{image: img}}
	pc = s.firstAction(pc) // most of a kernel's addresses share their rule with many others
	r, ok := img.inferred[pc]
	if !ok {
		r = s.run(pc)
		remember(img, &img.inferred, pc, r, ruleBytes)
	}
	return r
}

func (s *search) firstAction(pc uint64) uint64 {
	for range maxFollowed {
		in, ok := decode(s.code.at(pc))
		if !ok || in.action() != nothing {
			break
		}
		pc += uint64(in.Len)
	}
	return pc
}

func (s *search) run(pc uint64) *rule {
	start := path{pc: pc, stores: make(map[term]term)}
	for i, number := range dwarfNumbers {
		start.registers[i] = term{kind: sum, register: number}
	}
	s.seen = make(map[uint64]bool)
	s.waiting = append(s.waiting, start)
	failure := &noTable
	for len(s.waiting) > 0 {
		p := s.waiting[len(s.waiting)-1]
		s.waiting = s.waiting[:len(s.waiting)-1]
		if !s.follow(&p) {
			continue
		}
		if r := p.rule(); r != nil {
			return r
		}
		failure = &deadEnd // the frame is of a kind that a frame pointer would get wrong too
	}
	return failure
}

// follow reports whether p comes to a return.
func (s *search) follow(p *path) bool {
	for ; s.followed < maxFollowed && len(p.stores) <= maxStores; s.followed++ {
		in, ok := decode(s.code.at(p.pc))
		if !ok {
			return false
		}
		p.pc += uint64(in.Len)
		switch action := in.action(); action {
		case exit:
			return true
		case giveUp:
			return false
		case call, jump, branch:
			if target, _ := in.target(p.pc); !s.turn(p, action, target) {
				return false
			}
		case change:
			p.apply(&in)
		}
	}
	return false
}

// turn reports whether p goes on now.
func (s *search) turn(p *path, action action, target uint64) bool {
	if s.seen[p.pc] {
		return false
	}
	s.seen[p.pc] = true
	hasRoom := len(s.waiting) < maxPaths
	switch action {
	case call:
		if next, ok := decode(s.code.at(p.pc)); ok && !next.isPadding() && hasRoom {
			s.waiting = slices.Insert(s.waiting, 0, *p)
		}
		return false
	case branch: // the way out is more likely further on
		other := path{min(p.pc, target), p.registers, maps.Clone(p.stores)}
		if hasRoom {
			s.waiting = append(s.waiting, other)
		}
		p.pc = max(p.pc, target)
	default:
		p.pc = target
	}
	return true
}

func (p *path) apply(in *instruction) {
	to, from := in.Args[0], in.Args[1]
	immediate, hasImmediate := from.(x86asm.Imm)
	switch op := in.Op; {
	case op == x86asm.PUSH, op == x86asm.PUSHFQ:
		p.push(p.read(to))
	case op == x86asm.POP, op == x86asm.POPFQ:
		p.write(to, p.pop())
	case op == x86asm.LEAVE:
		p.registers[x86SP] = p.registers[x86BP]
		p.registers[x86BP] = p.pop()
	case in.DataSize != 8*wordSize:
		p.write(to, term{})
	case op == x86asm.ADD && hasImmediate:
		p.write(to, p.read(to).plus(int64(immediate)))
	case op == x86asm.SUB && hasImmediate:
		p.write(to, p.read(to).plus(-int64(immediate)))
	case op == x86asm.LEA:
		p.write(to, p.address(from))
	case op == x86asm.MOV:
		p.write(to, p.read(from))
	case op == x86asm.XCHG:
		p.write(to, term{})
		p.write(from, term{})
	default:
		p.write(to, term{})
	}
}

func (p *path) push(value term) {
	p.registers[x86SP] = p.registers[x86SP].plus(-wordSize)
	p.store(p.registers[x86SP], value)
}

func (p *path) pop() term {
	top := p.registers[x86SP]
	p.registers[x86SP] = top.plus(wordSize)
	return p.load(top)
}

// address is lost unless the operand is memory at a fixed distance from a register.
func (p *path) address(operand x86asm.Arg) term {
	memory, _ := operand.(x86asm.Mem)
	if !isWhole(memory.Base) || memory.Index != 0 || memory.Segment != 0 {
		return term{}
	}
	return p.read(memory.Base).plus(int64(int32(memory.Disp))) // the decoder does not extend its sign
}

func (p *path) read(operand x86asm.Arg) term {
	if number, ok := registerOf(operand); ok {
		return p.registers[number]
	}
	return p.load(p.address(operand))
}

func (p *path) write(operand x86asm.Arg, value term) {
	if number, ok := registerOf(operand); ok {
		p.registers[number] = value
		return
	}
	p.store(p.address(operand), value)
}

func (p *path) load(address term) term {
	if value, ok := p.stores[address]; ok || address.kind != sum {
		return value
	}
	address.kind = contents
	return address
}

func (p *path) store(address, value term) {
	if address.kind == sum {
		p.stores[address] = value
	}
}

// rule returns nil unless the path, which has come to a return, says where the return address is.
func (p *path) rule() *rule {
	sp := p.registers[x86SP]
	cfa := sp.plus(wordSize)
	if p.load(sp) != (term{contents, sp.register, sp.offset}) || cfa.offset != int64(int32(cfa.offset)) {
		return nil
	}
	r := &rule{kind: inferred, cfaRegister: cfa.register, cfaOffset: int32(cfa.offset), linkSlot: -wordSize}
	for i, number := range amd64.preserved {
		value := p.registers[slices.Index(dwarfNumbers[:], number)]
		offset := value.offset - cfa.offset
		isInFrame := value.kind == contents && value.register == cfa.register
		switch {
		case value == term{kind: sum, register: number}:
		case isInFrame && math.MinInt16 <= offset && offset < 0:
			r.slots[i] = int16(offset)
		default:
			r.slots[i] = lostSlot
		}
	}
	return r
}

// codeReader keeps the last piece of a file that it has read.
type codeReader struct {
	image *image
	start uint64
	piece []byte
}

func (c *codeReader) at(address uint64) []byte {
	const pieceSize = 1 << 10
	if offset := address - c.start; offset >= uint64(len(c.piece)) || offset > pieceSize-maxInstruction {
		c.start = address
		c.piece = c.image.load(address, pieceSize)
	}
	return c.piece[address-c.start:]
}
