package threads

// The text of /proc. It is parsed in place, since a busy thread is read ten times a second.

import (
	"bytes"
	"math/bits"
	"strconv"
	"strings"
)

// The fields of /proc/PID/stat, numbered as in proc(5).
const (
	fieldState       = 3
	fieldParent      = 4
	fieldMinorFaults = 10
	fieldMajorFaults = 12
	fieldUserTime    = 14
	fieldSystemTime  = 15
	fieldThreads     = 20
	fieldStartTime   = 22
	fieldCode        = 26
	fieldCodeEnd     = 27
	fieldStack       = 28
)

// parseStat takes the running time from ticks, for kernels that have no schedstat.
func parseStat(text []byte, r *reading) (name []byte, ok bool) {
	nameStart, nameEnd := bytes.IndexByte(text, '('), bytes.LastIndexByte(text, ')') // a name may hold anything
	if nameStart < 0 || nameEnd < nameStart {
		return nil, false
	}
	rest := bytes.TrimLeft(text[nameEnd+1:], " ")
	var field [fieldStack + 1]uint64
	if !parseNumbers(rest, field[fieldState:]) {
		return nil, false
	}
	r.isRunnable = rest[0] == 'R'
	r.hasExited = rest[0] == 'Z' || rest[0] == 'X'
	r.parent, r.threads = int(field[fieldParent]), int(field[fieldThreads])
	r.minorFaults, r.majorFaults = int64(field[fieldMinorFaults]), int64(field[fieldMajorFaults])
	r.system = int64(field[fieldSystemTime]) * tick
	r.running = int64(field[fieldUserTime])*tick + r.system
	r.started = int64(field[fieldStartTime]+1) * tick
	const hiddenAddress = 1
	if field[fieldCode] > hiddenAddress {
		r.program = program{field[fieldCode], field[fieldCodeEnd], field[fieldStack]}
	}
	return text[nameStart+1 : nameEnd], true
}

// parseSchedstat fails for the zeros of a kernel that does not keep these figures.
func parseSchedstat(text []byte) (c counters, ok bool) {
	var field [3]uint64
	if !parseNumbers(text, field[:]) || field == [3]uint64{} {
		return c, false
	}
	return counters{running: int64(field[0]), queued: int64(field[1]), switches: int64(field[2])}, true
}

// parseNumbers fills numbers from the first words of text. Words that are not whole numbers give 0.
func parseNumbers(text []byte, numbers []uint64) (isFilled bool) {
	for i := range numbers {
		var word []byte
		word, text, _ = bytes.Cut(text, []byte(" "))
		word = bytes.TrimSuffix(word, []byte("\n"))
		if len(word) == 0 {
			return false
		}
		numbers[i] = parseNumber(word)
	}
	return true
}

func parseNumber(word []byte) (n uint64) {
	for _, c := range word {
		if c < '0' || c > '9' {
			return 0
		}
		n = n*10 + uint64(c-'0')
	}
	return n
}

// appendCPUList writes a mask as the kernel does: "0-3,8".
func appendCPUList(text []byte, mask []uint64) []byte {
	has := func(cpu int) bool { return cpu/64 < len(mask) && mask[cpu/64]>>(cpu%64)&1 == 1 }
	start := len(text)
	for i, word := range mask {
		for ; word != 0; word &= word - 1 {
			cpu := i*64 + bits.TrailingZeros64(word)
			continuesRange := cpu > 0 && has(cpu-1)
			switch {
			case continuesRange && has(cpu+1):
				continue
			case continuesRange:
				text = append(text, '-')
			case len(text) > start:
				text = append(text, ',')
			}
			text = strconv.AppendInt(text, int64(cpu), 10)
		}
	}
	return text
}

// countCPUs is 0 for what is no list of CPUs.
func countCPUs(list string) (count int) {
	for part := range strings.SplitSeq(strings.TrimSpace(list), ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(to)
		if firstErr != nil || lastErr != nil || last < first {
			return 0
		}
		count += last - first + 1
	}
	return count
}
