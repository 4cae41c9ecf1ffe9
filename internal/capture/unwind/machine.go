package unwind

import (
	"debug/elf"
	"runtime"
)

// machine is what differs between processors. Registers have their numbers in DWARF.
type machine struct {
	elf     elf.Machine
	mask    uint64  // asks perf for the registers in sampled
	sampled []uint8 // in perf's order

	pc, sp, fp uint8
	link       uint8   // the column of the return address
	preserved  []uint8 // what a callee saves, if it uses them

	keptMask uint64 // a bit for each of those

	pushed      int32  // how many bytes a call puts on the stack
	addressMask uint64 // removes the signature from a return address

	signalReturn   []byte  // the instructions that call rt_sigreturn
	systemCallSize int     // of the last of those
	contextOffset  int64   // from the stack pointer there to the interrupted registers
	inContext      []uint8 // those, in order
}

const (
	maxRegisters = 64 // a power of two
	maxPreserved = 11
)

var amd64 = machine{
	elf:         elf.EM_X86_64,
	mask:        0xff01ff, // all but the flags and the segments
	sampled:     []uint8{0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15},
	pc:          16,
	sp:          7,
	fp:          6,
	link:        16,
	preserved:   []uint8{6, 3, 12, 13, 14, 15},
	keptMask:    1<<6 | 1<<3 | 0xf<<12,
	pushed:      wordSize,
	addressMask: 1<<64 - 1,

	signalReturn:   []byte{0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05},
	systemCallSize: 2,
	contextOffset:  40,
	inContext:      []uint8{8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16},
}

var arm64Registers = []uint8{
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16,
	17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32,
}

var arm64 = machine{
	elf:         elf.EM_AARCH64,
	mask:        1<<33 - 1,
	sampled:     arm64Registers,
	pc:          32,
	sp:          31,
	fp:          29,
	link:        30,
	preserved:   []uint8{29, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28},
	keptMask:    0x7ff << 19,
	addressMask: 1<<48 - 1,

	signalReturn:   []byte{0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4},
	systemCallSize: 4,
	contextOffset:  312,
	inContext:      arm64Registers,
}

func thisMachine() *machine {
	if runtime.GOARCH == "arm64" {
		return &arm64
	}
	return &amd64
}

// RegisterMask is the sample_regs_user that a perf event must have.
func RegisterMask() uint64 { return thisMachine().mask }
