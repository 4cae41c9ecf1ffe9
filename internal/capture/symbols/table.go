package symbols

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"slices"
	"sort"
	"strings"
)

// table is a symbol table as it lies in the file. Package elf would make every name a
// string, which for a large library takes a tenth of a second from the traced program's cores.
type table struct{ entries, names *section }

// openTable returns an empty table if f has no readable one of that type.
func openTable(f *object, of elf.SectionType) table {
	header := f.elf.SectionByType(of)
	if header == nil || int(header.Link) >= len(f.elf.Sections) {
		return table{new(section), new(section)}
	}
	return table{f.section(header), f.section(f.elf.Sections[header.Link])}
}

func (t table) len() int { return len(t.entries.whole()) / elf.Sym64Size }

func (t table) entry(i int) []byte { return t.entries.whole()[i*elf.Sym64Size:][:elf.Sym64Size] }

func unnamed(entry []byte) elf.Symbol {
	le := binary.LittleEndian
	return elf.Symbol{Info: entry[4], Section: elf.SectionIndex(le.Uint16(entry[6:])), Value: le.Uint64(entry[8:]), Size: le.Uint64(entry[16:])}
}

// symbol returns entry i, or the zero Symbol if there is none.
func (t table) symbol(i int) (s elf.Symbol) {
	if i < t.len() {
		names := t.names.whole()
		at := min(int(binary.LittleEndian.Uint32(t.entry(i))), len(names))
		name, _, _ := bytes.Cut(names[at:], []byte{0})
		s = unnamed(t.entry(i))
		s.Name = string(name)
	}
	return s
}

// functions finds the defined functions of some tables by address.
type functions struct {
	tables []table
	starts []start // in order; nil until one is asked for
}

// start has a function's address above the number of its symbol, which counts through all the
// tables. Plain numbers take half the memory of pairs, and sort several times as fast.
type start uint64

const (
	numberBits  = 24
	addressBits = 64 - numberBits
)

func (s start) address() uint64 { return uint64(s) >> numberBits }

// sortStarts returns nil if there is no room for them.
func sortStarts(tables []table) []start {
	const startSize = 8 // and sorting needs as much again
	count := 0
	for _, t := range tables {
		count += t.len()
	}
	if !hasRoom(2 * uint64(count) * startSize) {
		return nil
	}
	starts := make([]start, 0, min(count, 1<<numberBits))
	number := 0
	for _, t := range tables {
		entries := t.entries.whole()
		for ; len(entries) >= elf.Sym64Size && number < 1<<numberBits; entries = entries[elf.Sym64Size:] {
			if s := unnamed(entries); isFunction(s) && s.Value < 1<<addressBits {
				starts = append(starts, start(s.Value<<numberBits|uint64(number)))
			}
			number++
		}
		t.entries.evict()
	}
	return sortByAddress(starts)
}

// sortByAddress keeps the order of starts that have one address, and leaves its argument in none. It is a radix
// sort: with comparisons, the symbols of a large library cost more than a second's samples do.
func sortByAddress(starts []start) []start {
	const digitBits, digits, digitMask = 8, addressBits / 8, 1<<8 - 1
	from, to := starts, make([]start, len(starts))
	for digit := range digits { // an odd number, so the result is the slice with no spare capacity
		shift := numberBits + digit*digitBits
		var next [digitMask + 1]int
		for _, s := range from {
			next[s>>shift&digitMask]++
		}
		total := 0
		for value, count := range next {
			next[value] = total
			total += count
		}
		for _, s := range from {
			value := s >> shift & digitMask
			to[next[value]] = s
			next[value]++
		}
		from, to = to, from
	}
	return from
}

func isFunction(s elf.Symbol) bool {
	return elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Section != elf.SHN_UNDEF && s.Size > 0
}

// locate returns the table and the index of the symbol of a start.
func (f *functions) locate(s start) (t table, i int) {
	i = int(s % (1 << numberBits))
	for _, t = range f.tables {
		if i < t.len() {
			break
		}
		i -= t.len()
	}
	return t, i
}

// maxLookBack is how many symbols before an address are tried. Aliases, and entry points
// within a function that is written in assembly, can hide the one that covers it.
const maxLookBack = 32

// function returns the nearest symbol whose code holds pc. Of aliases, the most public one counts.
func (f *functions) function(pc uint64) (best elf.Symbol, found bool) {
	if f.starts == nil {
		f.starts = sortStarts(f.tables)
	}
	end := sort.Search(len(f.starts), func(i int) bool { return f.starts[i].address() > pc })
	for _, s := range slices.Backward(f.starts[max(end-maxLookBack, 0):end]) {
		if found && s.address() != best.Value {
			break
		}
		t, i := f.locate(s)
		if i >= t.len() || pc-s.address() >= unnamed(t.entry(i)).Size {
			continue
		}
		if alias := t.symbol(i); !found || compareAliases(alias, best) < 0 {
			best, found = alias, true
		}
	}
	return best, found
}

// compareAliases puts first the name that programs call: malloc before __libc_malloc, and MPI_Send before PMPI_Send.
func compareAliases(a, b elf.Symbol) int {
	return cmp.Or(cmp.Compare(privacy(a), privacy(b)), cmp.Compare(nameLength(a), nameLength(b)), cmp.Compare(a.Name, b.Name))
}

// nameLength leaves out any version.
func nameLength(s elf.Symbol) int {
	name, _, _ := strings.Cut(s.Name, "@")
	return len(name)
}

func privacy(s elf.Symbol) int {
	const local, obsolete = 16, 8 // either counts for more than underscores do
	name, version, _ := strings.Cut(s.Name, "@")
	score := len(name) - len(strings.TrimLeft(name, "_"))
	if elf.ST_BIND(s.Info) == elf.STB_LOCAL {
		score += local
	}
	if version != "" && !strings.HasPrefix(version, "@") {
		score += obsolete
	}
	return score
}
