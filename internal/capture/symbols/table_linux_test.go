package symbols

import (
	"debug/elf"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTablesSayWhatPackageELFDoes(t *testing.T) {
	path := runProgram(t, "constructs.c", "-O2", "-rdynamic").path
	f := openObject(path)
	require.NotNil(t, f)
	defer f.close()
	whole := openELF(t, path)
	for kind, read := range map[elf.SectionType]func() ([]elf.Symbol, error){elf.SHT_SYMTAB: whole.Symbols, elf.SHT_DYNSYM: whole.DynamicSymbols} {
		want, err := read()
		require.NoError(t, err)
		got := openTable(f, kind)
		require.Equal(t, len(want)+1, got.len(), "package elf leaves out the null symbol")
		for i, s := range want {
			assert.Equal(t, elf.Symbol{Name: s.Name, Info: s.Info, Section: s.Section, Value: s.Value, Size: s.Size}, got.symbol(i+1))
		}
		assert.Zero(t, got.symbol(got.len()))
	}
	assert.Zero(t, openTable(f, elf.SHT_SHLIB).len())
}

func TestEachByteOfCodeIsItsFunctions(t *testing.T) {
	path := runProgram(t, "constructs.c", "-O2").path
	whole := openELF(t, path)
	all, err := whole.Symbols()
	require.NoError(t, err)
	want := make(map[uint64]string)
	for _, s := range all {
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Section != elf.SHN_UNDEF {
			for pc := s.Value; pc < s.Value+s.Size; pc++ {
				want[pc] = s.Name
			}
		}
	}
	require.Greater(t, len(want), 100)

	f := openObject(path)
	require.NotNil(t, f)
	defer f.close()
	byAddress := functions{tables: []table{openTable(f, elf.SHT_SYMTAB)}}
	got := make(map[uint64]string)
	data := whole.Section(".bss") // the last section, whose variable is no function
	for pc := range data.Addr + data.Size {
		if s, ok := byAddress.function(pc); ok {
			got[pc] = s.Name
		}
	}
	assert.Equal(t, want, got)
}

func TestTheUsualAliasComesFirst(t *testing.T) {
	names := []string{"exp@@GLIBC_2.29", "expf64", "__exp", "exp@GLIBC_2.2.5"}
	global := func(name string) elf.Symbol {
		return elf.Symbol{Name: name, Info: elf.ST_INFO(elf.STB_GLOBAL, elf.STT_FUNC)}
	}
	for i, name := range names[1:] {
		assert.Negative(t, compareAliases(global(names[i]), global(name)), name)
	}
}

func TestStartsAreSortedByAddressAndThenByNumber(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, bits := range []int{1, 12, addressBits} {
		var starts []start
		for number := range uint64(1000) {
			starts = append(starts, start(random.Uint64N(1<<bits)<<numberBits|number))
		}
		want := slices.Sorted(slices.Values(starts))
		assert.Equal(t, want, sortByAddress(starts))
	}
	assert.NotNil(t, sortByAddress([]start{}), "nil would have the tables read again")
}
