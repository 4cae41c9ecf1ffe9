// Package image keeps weft's own executable from counting as memory of a process that no longer uses it.
//
// Starting touches pages all over the file, and the kernel may map 2 MiB around each. That can make 25 MB
// in each of a rank's three processes, which ps and batch systems add up.
package image

import (
	"os"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// EvictSoon is for a process that has finished starting. The delay spares a very short recording the work.
func EvictSoon() {
	const delay = 30 * time.Millisecond
	time.AfterFunc(delay, evict)
}

// evict unmaps the pages of the executable's code and constants. Those that are used again come back from the kernel's cache.
func evict() {
	smaps, _ := os.ReadFile("/proc/self/smaps") // without it, they stay
	code, _, _, _ := runtime.Caller(0)
	for _, m := range evictable(parseMappings(string(smaps)), code) {
		_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, m.start, m.end-m.start, syscall.MADV_DONTNEED) // if it fails, they stay
	}
}

type mapping struct {
	start, end uintptr
	inode      string
	isWritable bool
	isAsInFile bool // no page has been changed, as by a relocation or a debugger
}

// evictable returns the mapping that holds code, and the next if that has the same file's constants.
// Unlike any other, those cannot be replaced while this runs.
func evictable(all []mapping, code uintptr) (found []mapping) {
	var text mapping
	for _, m := range all {
		if m.start <= code && code < m.end {
			text = m
		}
		isOfExecutable := m == text || m.start == text.end && m.inode == text.inode
		if isOfExecutable && m.isAsInFile && !m.isWritable {
			found = append(found, m)
		}
	}
	return found
}

// parseMappings reads lines of "START-END PERMISSIONS OFFSET DEVICE INODE PATH", each followed by lines of "Name: value".
func parseMappings(smaps string) (all []mapping) {
	const first, value, permissions, inode = 0, 1, 1, 4
	for _, line := range split(smaps, '\n') {
		words := split(line, ' ')
		if len(words) <= value {
			continue
		}
		if words[first] == "Anonymous:" && len(all) > 0 {
			all[len(all)-1].isAsInFile = words[value] == "0"
		}
		if words[first] == "Swap:" && words[value] != "0" && len(all) > 0 { // it follows Anonymous, which leaves such pages out
			all[len(all)-1].isAsInFile = false
		}
		if ends := split(words[first], '-'); len(ends) == 2 && len(words) > inode {
			isReadOnly := words[permissions] == "r--p" || words[permissions] == "r-xp"
			all = append(all, mapping{start: address(ends[0]), end: address(ends[1]), inode: words[inode], isWritable: !isReadOnly})
		}
	}
	return all
}

// split leaves out empty parts. The witness imports this package, and with package strings it would start much later.
func split(text string, separator byte) (parts []string) {
	start := 0
	for i := range len(text) + 1 {
		if i < len(text) && text[i] != separator {
			continue
		}
		if i > start {
			parts = append(parts, text[start:i])
		}
		start = i + 1
	}
	return parts
}

func address(hex string) (n uintptr) {
	const digits = "0123456789abcdef"
	for _, digit := range []byte(hex) {
		n = n<<4 | uintptr(slices.Index([]byte(digits), digit))
	}
	return n
}
