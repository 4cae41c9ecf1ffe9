package unwind

// The kernel can follow frame pointers beyond the copy, and from one stack to another. What it finds
// is believed only for as long as each function's table says that it keeps a frame pointer.

import "encoding/binary"

// keepsFramePointer reports whether the register points to the function's return address and to its caller's
// frame pointer. A Go function that was interrupted with only that on the stack may have yet to set it.
func (w *walk) keepsFramePointer(r *rule) bool {
	const record = 2 * wordSize
	if w.machine != &amd64 {
		return false
	}
	if r.kind == golang || r.kind == goSwitch {
		return r.cfaOffset > record || r.cfaOffset == record && !w.exact
	}
	return r.kind == plain && r.cfaRegister == amd64.fp && r.cfaOffset == record && r.slots[0] == -record
}

// needsChain reports whether the return address is out of reach otherwise.
func (w *walk) needsChain(r *rule) bool {
	if w.isOnChain || r.kind == goSwitch {
		return true
	}
	if r.linkSlot == 0 {
		return false
	}
	base, _ := w.get(r.cfaRegister)
	_, isInCopy := w.word(base + uint64(r.cfaOffset+r.linkSlot))
	return !isInCopy
}

// stepOnChain takes the next return address that the kernel found.
func (w *walk) stepOnChain(r *rule) bool {
	if !w.isOnChain && !w.joinChain() {
		return false
	}
	if len(w.sample.Chain) < wordSize {
		return false
	}
	w.pc = binary.LittleEndian.Uint64(w.sample.Chain)
	w.exact = r.interrupts
	w.sample.Chain = w.sample.Chain[wordSize:]
	return true
}

// joinChain retraces the kernel's steps in the copy. If they come to this frame, what follows is its callers.
func (w *walk) joinChain() bool {
	const firstMarker = 1<<64 - 4095 // PERF_CONTEXT_MAX
	chain := w.sample.Chain
	for len(chain) >= wordSize && binary.LittleEndian.Uint64(chain) >= firstMarker {
		chain = chain[wordSize:]
	}
	own, ok := w.get(w.machine.fp)
	for fp := w.sampledFP; ok && len(chain) >= wordSize; fp, ok = w.word(fp) {
		chain = chain[wordSize:] // first the sampled address, and then the return address of each frame passed
		if fp == own {
			w.sample.Chain = chain
			w.isOnChain = true
			return true
		}
	}
	return false
}
