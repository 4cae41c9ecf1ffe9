// Package image keeps weft's own executable from counting as memory of a process that no longer uses it.
//
// Starting touches pages all over the file, and the kernel may map 2 MiB around each. That can make 25 MB
// in each of a rank's three processes, which ps and batch systems add up.
package image

import (
	"os"
	"runtime"
	"strconv"
	"strings"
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
	for line := range strings.Lines(smaps) {
		first, rest, _ := strings.Cut(line, " ")
		if first == "Anonymous:" && len(all) > 0 {
			all[len(all)-1].isAsInFile = strings.TrimSpace(rest) == "0 kB"
		}
		if from, to, isRange := strings.Cut(first, "-"); isRange {
			const permissions, inode = 0, 3
			if fields := strings.Fields(rest); len(fields) > inode {
				all = append(all, mapping{start: address(from), end: address(to), inode: fields[inode], isWritable: strings.Contains(fields[permissions], "w")})
			}
		}
	}
	return all
}

func address(hex string) uintptr {
	n, _ := strconv.ParseUint(hex, 16, 64) // the kernel wrote it
	return uintptr(n)
}
