package unwind

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// tracee is a program under ptrace, which stands in for the kernel's sampling.
type tracee struct {
	testing.TB
	pid       int
	memory    *os.File
	registers unix.PtraceRegs
	unwinder  *Unwinder
	space     *Space
}

func trace(t testing.TB, cmd *exec.Cmd) *tracee {
	runtime.LockOSThread()
	t.Cleanup(runtime.UnlockOSThread)
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true}
	require.NoError(t, cmd.Start())
	p := &tracee{TB: t, pid: cmd.Process.Pid, unwinder: new(Unwinder)}
	t.Cleanup(func() {
		p.unwinder.Close()
		p.memory.Close()
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	p.space = p.unwinder.NewSpace(p.pid)
	p.wait()
	var err error
	p.memory, err = os.Open(fmt.Sprintf("/proc/%d/mem", p.pid))
	require.NoError(t, err)
	return p
}

// wait returns the signal that stopped the program, or 0 if it has ended.
func (p *tracee) wait() syscall.Signal {
	var status unix.WaitStatus
	_, err := unix.Wait4(p.pid, &status, 0, nil)
	require.NoError(p, err)
	if !status.Stopped() {
		return 0
	}
	require.NoError(p, unix.PtraceGetRegs(p.pid, &p.registers))
	return status.StopSignal()
}

// runToTrap reports whether there was another.
func (p *tracee) runToTrap() bool {
	for signal := syscall.Signal(0); signal != unix.SIGTRAP; {
		require.NoError(p, unix.PtraceCont(p.pid, int(signal)))
		if signal = p.wait(); signal == 0 {
			return false
		}
	}
	for _, m := range p.mappings() {
		p.space.Map(m)
	}
	return true
}

func (p *tracee) stepOnce(signal syscall.Signal) syscall.Signal {
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_SINGLESTEP, uintptr(p.pid), 0, uintptr(signal), 0, 0)
	require.Zero(p, errno)
	return p.wait()
}

func (p *tracee) mappings() (all []Mapping) {
	maps, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", p.pid))
	require.NoError(p, err)
	for line := range strings.Lines(string(maps)) {
		var m Mapping
		var end uint64
		var access, device string
		_, err := fmt.Sscanf(line, "%x-%x %s %x %s %d", &m.Start, &end, &access, &m.Offset, &device, &m.Inode)
		require.NoError(p, err)
		m.Length = end - m.Start
		m.Path = strings.Join(strings.Fields(line)[5:], " ")
		if strings.Contains(access, "x") {
			all = append(all, m)
		}
	}
	return all
}

func (p *tracee) read(address uint64, size int) []byte {
	data := make([]byte, size)
	n, _ := p.memory.ReadAt(data, int64(address)) // short at the end of the stack
	return data[:n]
}

func words(values ...uint64) (data []byte) {
	for _, value := range values {
		data = binary.LittleEndian.AppendUint64(data, value)
	}
	return data
}

func (p *tracee) sample() Sample {
	const copied, userContext, longestChain = 16 << 10, 1<<64 - 512, 127
	r := &p.registers
	chain := words(userContext, r.Rip)
	for fp := r.Rbp; len(chain) < longestChain*wordSize; {
		record := p.read(fp, 2*wordSize)
		if len(record) < 2*wordSize {
			break
		}
		chain = append(chain, record[wordSize:]...)
		fp = binary.LittleEndian.Uint64(record)
	}
	return Sample{
		Registers: words(r.Rax, r.Rbx, r.Rcx, r.Rdx, r.Rsi, r.Rdi, r.Rbp, r.Rsp, r.Rip, r.R8, r.R9, r.R10, r.R11, r.R12, r.R13, r.R14, r.R15),
		Stack:     p.read(r.Rsp, copied),
		Chain:     chain,
	}
}

// walk gives addresses as they are in the process.
func (p *tracee) walk(s Sample) (pcs []uint64, reachedRoot bool) {
	addresses, reachedRoot := p.unwinder.Walk(p.space, s, nil)
	for _, a := range addresses {
		i := slices.IndexFunc(p.space.regions, func(r region) bool { return r.placed && r.file.module == a.Module })
		if i >= 0 {
			a.PC += p.space.regions[i].bias
		}
		pcs = append(pcs, a.PC)
	}
	return pcs, reachedRoot
}

// stop is a sample, and the stack that the program's calls and returns say it has.
type stop struct {
	Sample
	want []uint64
}

// stepToTrap returns a stop for each instruction. What lay below at the start is taken from a walk.
func (p *tracee) stepToTrap() (stops []stop) {
	const trap, ret, sigreturn = 0xcc, 0xc3, "\x0f\x05"
	callers, reachedRoot := p.walk(p.sample())
	require.True(p, reachedRoot, "%x", callers)
	callers = callers[1:]
	for {
		before := p.registers
		stops = append(stops, stop{p.sample(), slices.Concat([]uint64{before.Rip}, callers)})
		code := p.read(before.Rip, 2)
		signal := p.stepOnce(0)
		require.NotZero(p, signal)
		top := func() uint64 { return binary.LittleEndian.Uint64(p.read(p.registers.Rsp, wordSize)) }
		switch {
		case signal == unix.SIGUSR1:
			interrupted := p.registers.Rip
			p.stepOnce(signal)
			callers = slices.Insert(callers, 0, top(), interrupted)
		case code[0] == trap:
			return stops
		case code[0] == ret, string(code) == sigreturn && before.Rax == unix.SYS_RT_SIGRETURN:
			callers = callers[1:]
		case p.registers.Rsp == before.Rsp-wordSize && top()-before.Rip <= maxInstruction && top() != p.registers.Rip:
			callers = slices.Insert(callers, 0, top()-1)
		}
	}
}

// check fails if a walk is wrong, and returns how many are partial.
func (p *tracee) check(stops []stop) (partial int) {
	for _, s := range stops {
		got, reachedRoot := p.walk(s.Sample)
		want := s.want
		if !reachedRoot {
			partial++
			want = want[:min(len(got), len(want)-1)]
		}
		if !slices.Equal(want, got) {
			require.Failf(p, "wrong stack", "at %s\nwant %x\ngot  %x, root %t", p.describe(got[0]), s.want, got, reachedRoot)
		}
	}
	return partial
}

func (p *tracee) describe(pc uint64) string {
	address, _ := p.space.describe(p.space.find(pc), pc, pc)
	return fmt.Sprintf("%s+%#x", address.Module.Path(), address.PC)
}
