package unwind

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

func TestARM64(t *testing.T) {
	native.Require(t, "aarch64-linux-gnu-gcc", "qemu-aarch64")
	program := native.Build(t, "aarch64-linux-gnu-gcc", "arm64", "-O2", "-static", "-mbranch-protection=standard", "testdata/arm64.c")
	output, err := exec.Command("qemu-aarch64", program).Output()
	require.NoError(t, err)
	f, err := elf.Open(program)
	require.NoError(t, err)
	defer f.Close()

	u := Unwinder{machine: &arm64}
	defer u.Close()
	space := u.NewSpace(0)
	code := f.Progs[slices.IndexFunc(f.Progs, func(p *elf.Prog) bool { return p.Flags&elf.PF_X != 0 })]
	space.Map(Mapping{Start: code.Vaddr, Length: code.Filesz, Offset: code.Off, Path: program, Inode: inodeOf(t, program)})

	samples := 0
	for rest := bytes.NewBuffer(output); rest.Len() > 0; samples++ {
		word := func() uint64 { return binary.LittleEndian.Uint64(rest.Next(wordSize)) }
		registers := rest.Next(wordSize * len(arm64.sampled))
		var want []uint64
		for range word() {
			want = append(want, word()-1)
		}
		want = append(want, binary.LittleEndian.Uint64(registers[wordSize*int(arm64.pc):]))
		slices.Reverse(want)

		addresses, reachedRoot := u.Walk(space, Sample{Registers: registers, Stack: rest.Next(int(word()))}, nil)
		var got []uint64
		for _, a := range addresses {
			got = append(got, a.PC)
		}
		require.True(t, reachedRoot, "sample %d: %x", samples, got)
		assert.Equal(t, want, got[:len(want)])
		assert.Equal(t, f.Entry, addresses[len(addresses)-1].Function)
	}
	assert.Equal(t, 7, samples)
	assert.Empty(t, u.Damaged())
}
