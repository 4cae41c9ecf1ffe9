package unwind

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"github.com/go-delve/delve/pkg/dwarf/frame"
)

// rule says how to get from an address to its caller's frame. The CFA, or canonical frame
// address, is the value that the stack pointer had before the call.
type rule struct {
	function   uint64
	kind       ruleKind
	interrupts bool // the caller did not call, but was interrupted

	// For a plain rule. A slot is where a register is saved, in bytes from the CFA, or 0 if it has not been.
	cfaRegister uint8
	cfaOffset   int32
	linkSlot    int32
	slots       [maxPreserved]int16 // of the machine's preserved registers

	general *generalRule
}

type ruleKind uint8

const (
	unknown      ruleKind = iota // the stack ends here, without its root
	root                         // there is no caller
	plain                        // nearly all of compiled code
	general                      // it has expressions, or is of a signal's frame
	inferred                     // plain, but from the function's epilogue
	framePointer                 // nothing is known of the code
	golang                       // plain, but the frame pointers can be followed too
	goSwitch                     // only they can: the function may have changed stacks
)

// lostSlot is for a register whose value in the caller cannot be found.
const lostSlot = 1

var (
	deadEnd = rule{kind: unknown}
	noTable = rule{kind: framePointer}
)

type generalRule struct {
	cfa      frame.DWRule
	columns  []column
	link     uint8
	isSignal bool
}

type column struct {
	register uint8
	frame.DWRule
}

func (r *rule) isSignal() bool { return r.general != nil && r.general.isSignal }

func (r *rule) size() int {
	const columnBytes = 56
	if r.general == nil {
		return ruleBytes
	}
	return ruleBytes + (1+len(r.general.columns))*columnBytes
}

func (m *machine) ruleFrom(entry *frame.FrameDescriptionEntry, pc uint64) (*rule, error) {
	row, err := entry.EstablishFrame(pc)
	if err != nil || row.RetAddrReg >= maxRegisters {
		return nil, errDamaged
	}
	r := &rule{function: entry.Begin()}
	link := uint8(row.RetAddrReg)
	if saved, ok := row.Regs[row.RetAddrReg]; ok && saved.Rule == frame.RuleUndefined {
		if undefines(entry, link) {
			r.kind = root
			return r, nil
		}
		row.Regs[row.RetAddrReg] = frame.DWRule{Rule: frame.RuleSameVal}
		if m.pushed != 0 {
			row.Regs[row.RetAddrReg] = frame.DWRule{Rule: frame.RuleOffset, Offset: -int64(m.pushed)}
		}
	}
	isSignal := strings.Contains(entry.CIE.Augmentation, "S")
	if !isSignal && m.makePlain(r, row) {
		return r, nil
	}
	r.kind = general
	r.general = &generalRule{cfa: row.CFA, link: link, isSignal: isSignal}
	for register, saved := range row.Regs {
		if register < maxRegisters && !isUnchanged(saved) {
			r.general.columns = append(r.general.columns, column{uint8(register), saved})
		}
	}
	return r, nil
}

// isUnchanged includes what is undefined, since Delve also says that of a register that has been restored.
func isUnchanged(saved frame.DWRule) bool {
	return saved.Rule == frame.RuleUndefined || saved.Rule == frame.RuleSameVal
}

// undefines tells the two apart for the return address. If in doubt, it was restored.
func undefines(entry *frame.FrameDescriptionEntry, link uint8) bool {
	instructions := slices.Concat(entry.CIE.InitialInstructions, entry.Instructions)
	return bytes.Contains(instructions, []byte{frame.DW_CFA_undefined, link}) && !slices.Contains(instructions, frame.DW_CFA_restore|link)
}

// makePlain reports whether the row fits a plain rule.
func (m *machine) makePlain(r *rule, row *frame.FrameContext) bool {
	cfa := row.CFA
	isSum := cfa.Rule == frame.RuleCFA && cfa.Reg < maxRegisters && cfa.Offset == int64(int32(cfa.Offset))
	if !isSum || row.RetAddrReg != uint64(m.link) || !isUnchanged(row.Regs[uint64(m.sp)]) {
		return false
	}
	r.cfaRegister = uint8(cfa.Reg)
	r.cfaOffset = int32(cfa.Offset)
	link, fits := slot(row.Regs[row.RetAddrReg])
	if !fits || link == 0 && m.pushed != 0 {
		return false
	}
	r.linkSlot = int32(link)
	for i, register := range m.preserved {
		if r.slots[i], fits = slot(row.Regs[uint64(register)]); !fits {
			return false
		}
	}
	r.kind = plain
	return true
}

func slot(saved frame.DWRule) (offset int16, fits bool) {
	if isUnchanged(saved) {
		return 0, true
	}
	return int16(saved.Offset), saved.Rule == frame.RuleOffset && math.MinInt16 <= saved.Offset && saved.Offset < 0
}
