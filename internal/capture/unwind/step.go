package unwind

import "github.com/go-delve/delve/pkg/dwarf/frame"

// step goes to the caller's frame, and reports whether it could.
func (w *walk) step(r *rule, isInFile bool) bool {
	if w.needsChain(r) {
		return w.keepsFramePointer(r) && w.stepOnChain(r)
	}
	switch r.kind {
	case plain, golang:
		return w.stepPlain(r)
	case general:
		return w.stepGeneral(r.general)
	case inferred:
		return w.stepInferred(r)
	case framePointer:
		return w.stepByFramePointer(isInFile)
	default:
		return false
	}
}

func (w *walk) stepPlain(r *rule) bool {
	m := w.machine
	cfa, ok := w.get(r.cfaRegister)
	cfa += uint64(r.cfaOffset)
	if !ok || !w.isOutward(cfa) {
		return false
	}
	link, ok := w.get(m.link)
	if r.linkSlot != 0 {
		link, ok = w.word(cfa + uint64(r.linkSlot))
	}
	for i, register := range m.preserved {
		if slot := r.slots[i]; slot < 0 {
			w.restore(register, cfa+uint64(slot))
		} else if slot == lostSlot {
			w.set(register, 0, false)
		}
	}
	w.returnTo(link, cfa)
	w.exact = r.interrupts
	return ok
}

// isOutward reports whether a caller's frame can start at cfa. Only a function
// that was interrupted can have nothing on the stack.
func (w *walk) isOutward(cfa uint64) bool {
	sp := w.value[w.machine.sp]
	return cfa > sp || cfa == sp && w.exact
}

// restore reads a saved register. gcc's tables still say that it is saved once an epilogue has
// popped it. That slot is below the stack pointer and so not in the copy, but the register is right.
func (w *walk) restore(register uint8, address uint64) {
	if address < w.base {
		return
	}
	value, ok := w.word(address)
	w.set(register, value, ok)
}

// returnTo forgets the registers that a call does not preserve.
func (w *walk) returnTo(link, sp uint64) {
	w.known &= w.machine.keptMask
	w.set(w.machine.sp, sp, true)
	w.pc = link & w.machine.addressMask
	w.exact = false
}

func (w *walk) stepGeneral(r *generalRule) bool {
	m := w.machine
	w.set(m.pc, w.pc, true)
	cfa, ok := w.frameAddress(r.cfa)
	if !ok {
		return false
	}
	caller := w.registers
	caller.set(m.sp, cfa, true)
	if r.link == m.pc {
		caller.set(m.pc, 0, false)
	}
	for _, c := range r.columns {
		if w.isStale(c, cfa) {
			continue
		}
		value, known := w.valueOf(c, cfa)
		caller.set(c.register, value, known)
	}
	link, hasLink := caller.get(r.link)
	sp, hasSP := caller.get(m.sp)
	if !hasLink || !hasSP {
		return false
	}
	if r.isSignal { // the handler may have had a stack of its own
		w.registers = caller
		w.pc = link
		w.exact = true
		return true
	}
	if !w.isOutward(sp) {
		return false
	}
	w.registers = caller
	w.returnTo(link, sp)
	return true
}

// isStale reports whether a register is said to be saved near the frame pointer, although that is the caller's
// again. gcc's table says so at the end of a function that realigns the stack.
func (w *walk) isStale(c column, cfa uint64) bool {
	m := w.machine
	isNearFP := c.Rule == frame.RuleExpression && len(c.Expression) > 0 && c.Expression[0] == opBreg0+m.fp
	isOwnFP := w.value[m.sp] <= w.value[m.fp] && w.value[m.fp] < cfa
	return w.exact && isNearFP && !isOwnFP
}

func (w *walk) frameAddress(r frame.DWRule) (uint64, bool) {
	switch r.Rule {
	case frame.RuleCFA:
		value, ok := w.register(r.Reg)
		return value + uint64(r.Offset), ok
	case frame.RuleValExpression:
		return w.evaluate(r.Expression, operands{})
	default:
		return 0, false
	}
}

func (w *walk) register(number uint64) (uint64, bool) {
	if number >= maxRegisters {
		return 0, false
	}
	return w.get(uint8(number))
}

// valueOf returns what a register held in the caller.
func (w *walk) valueOf(c column, cfa uint64) (uint64, bool) {
	withCFA := operands{values: [maxOperands]uint64{cfa}, count: 1}
	switch c.Rule {
	case frame.RuleOffset:
		return w.saved(c.register, cfa+uint64(c.Offset))
	case frame.RuleRegister:
		return w.register(c.Reg)
	case frame.RuleValExpression:
		return w.evaluate(c.Expression, withCFA)
	case frame.RuleExpression:
		if address, ok := w.evaluate(c.Expression, withCFA); ok {
			return w.saved(c.register, address)
		}
	}
	return 0, false
}

// saved is like restore, but leaves the registers as they are.
func (w *walk) saved(register uint8, address uint64) (uint64, bool) {
	if address < w.base && register != w.machine.pc {
		return w.get(register)
	}
	return w.word(address)
}
