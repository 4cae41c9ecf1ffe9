// Package unwind turns the registers of a thread, and a copy of the top of its stack, into
// the addresses of its calls.
//
// The rule for getting from a frame to its caller's comes from .eh_frame, from Go's own table or
// from .debug_frame. Where there is none, it is inferred from the function's epilogue, and
// failing that the frame pointer is tried. A table has no checksum, so damage that leaves it
// well formed goes unnoticed.
//
//  1. A file is opened when a stack first leads into it, and only the entries that are needed are
//     read. It is not mapped, so truncating it cannot raise a signal here.
//  2. A file is believed only if it is the one that the process mapped, and has not changed since.
//  3. A stack reaches its root only at a frame which is known to have no caller. Whatever else
//     ends a walk leaves the stack partial.
//
// An Unwinder and its spaces are for one goroutine at a time.
package unwind

import (
	"encoding/binary"

	"github.com/weft/weft/internal/capture/symbols"
)

// Sample is what the kernel saved of a thread. The slices are as a perf record has them.
type Sample struct {
	Registers []byte // those of RegisterMask, without the ABI that precedes them
	Stack     []byte // the valid part of the copy

	// Chain is optional: the kernel's own walk by frame pointers, without the count that precedes
	// it. It leads from the stack that Go's runtime works on to the goroutine's, which is not copied,
	// and beyond the copy in a program that keeps frame pointers.
	Chain []byte
}

// Address is a frame of a stack.
type Address struct {
	Module   *symbols.Module // nil for code that is in no file
	PC       uint64          // as in the module's file; for a caller, the return address less 1
	Function uint64          // the address at which its function starts, or 0 if no table says
}

// MaxDepth is the most addresses that a walk gives.
const MaxDepth = 1024

// Unwinder holds what processes share. The zero value is ready to use.
type Unwinder struct {
	machine *machine // nil for this one
	files   map[identity]*file
	open    map[*file]bool // those that have an image, including any that files no longer has
	idle    []*file        // open, but in no space; the oldest first
	cached  int            // about how many bytes the files' caches take
	damaged []string
}

// Damaged returns the paths of the files in which a table has been found damaged, each once.
func (u *Unwinder) Damaged() []string { return u.damaged }

// Close closes the files, and ends the use of its spaces. Modules can then be resolved only by path.
func (u *Unwinder) Close() {
	for f := range u.open {
		f.close()
	}
	u.open = nil
	u.files = nil
	u.idle = nil
}

// Walk appends the sample's frames to into, innermost first, and reports whether the last is the
// thread's or goroutine's first. It keeps no part of the sample.
func (u *Unwinder) Walk(space *Space, sample Sample, into []Address) (addresses []Address, reachedRoot bool) {
	w := walk{machine: space.machine, space: space, sample: sample, exact: true}
	if !w.loadRegisters() {
		return into, false
	}
	for depth := range MaxDepth {
		pc := w.lookupAddress()
		m := space.find(pc)
		if m == nil && depth > 0 {
			break // what was taken for a return address is none
		}
		address, r := space.describe(m, pc, w.pc)
		if r.isSignal() && !w.exact {
			address.PC++ // no call came before
		}
		into = append(into, address)
		if r.kind == root {
			return into, true
		}
		if !w.step(r, address.Module != nil) {
			break
		}
	}
	return into, false
}

// walk is the state of a thread as it was, or will be, in one of its frames.
type walk struct {
	machine *machine
	space   *Space
	sample  Sample
	base    uint64 // the address of the copy's first byte

	registers
	pc    uint64
	exact bool // pc is where the thread was interrupted, and no return address

	sampledFP uint64
	isOnChain bool // only pc is kept up, from sample.Chain, which has what is left
}

// registers are indexed by their numbers in DWARF.
type registers struct {
	value [maxRegisters]uint64
	known uint64 // a bit for each
}

func (r *registers) get(number uint8) (uint64, bool) {
	return r.value[number%maxRegisters], r.known>>number&1 != 0
}

func (r *registers) set(number uint8, value uint64, known bool) {
	r.value[number%maxRegisters] = value
	r.known &^= 1 << number
	if known {
		r.known |= 1 << number
	}
}

const wordSize = 8

func (w *walk) loadRegisters() bool {
	if len(w.sample.Registers) < wordSize*len(w.machine.sampled) {
		return false
	}
	for i, number := range w.machine.sampled {
		w.set(number, binary.LittleEndian.Uint64(w.sample.Registers[wordSize*i:]), true)
	}
	w.pc = w.value[w.machine.pc]
	w.sampledFP = w.value[w.machine.fp]
	w.base = w.value[w.machine.sp]
	return true
}

// lookupAddress is within the call, since the address after one that never returns can be another function's.
func (w *walk) lookupAddress() uint64 {
	if w.exact {
		return w.pc
	}
	return w.pc - 1
}

// word reads from the copy of the stack.
func (w *walk) word(address uint64) (uint64, bool) {
	stack := w.sample.Stack
	offset := address - w.base
	if offset >= uint64(len(stack)) || uint64(len(stack))-offset < wordSize {
		return 0, false
	}
	return binary.LittleEndian.Uint64(stack[offset:]), true
}
