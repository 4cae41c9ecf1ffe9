package linkage

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"io"
	"slices"
)

// These read segments, as the loader does, since a program needs no sections.

// Interpreter returns the loader that a program names, or "".
func Interpreter(path string) string {
	file, err := elf.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			name, _ := io.ReadAll(io.LimitReader(segment.Open(), 4096)) // one that is cut names no file
			return string(bytes.TrimRight(name, "\x00"))
		}
	}
	return ""
}

// dynamicEntries returns what a 64-bit file tells the loader, which finds it by its address.
func dynamicEntries(file *elf.File) map[elf.DynTag]uint64 {
	entries := make(map[elf.DynTag]uint64)
	for _, dynamic := range file.Progs {
		if dynamic.Type != elf.PT_DYNAMIC {
			continue
		}
		for _, load := range file.Progs {
			offset := dynamic.Vaddr - load.Vaddr
			if load.Type != elf.PT_LOAD || offset >= load.Filesz {
				continue
			}
			table := io.NewSectionReader(load, int64(offset), int64(load.Filesz-offset))
			for entry := (elf.Dyn64{}); binary.Read(table, file.ByteOrder, &entry) == nil && entry.Tag != int64(elf.DT_NULL); {
				entries[elf.DynTag(entry.Tag)] = entry.Val
			}
		}
	}
	return entries
}

// NamesAuditor reports whether the loader would run a library of the program's choosing, even just to list the others.
func NamesAuditor(file *elf.File) bool {
	entries := dynamicEntries(file)
	_, direct := entries[elf.DT_AUDIT]
	_, inherited := entries[elf.DT_DEPAUDIT]
	return direct || inherited
}

// IsProgram tells one from a library, an object file or a core dump.
func IsProgram(file *elf.File) bool {
	hasLoader := slices.ContainsFunc(file.Progs, func(segment *elf.Prog) bool { return segment.Type == elf.PT_INTERP })
	return file.Type == elf.ET_EXEC || file.Type == elf.ET_DYN && (hasLoader || elf.DynFlag1(dynamicEntries(file)[elf.DT_FLAGS_1])&elf.DF_1_PIE != 0)
}
