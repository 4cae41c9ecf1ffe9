package symbols

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// unitOf returns what r has read of the unit that holds an address in its latest image.
func unitOf(r *Resolver, address uint64) *unit { return r.images[len(r.images)-1].source.unit(address) }

func TestSamplesReadNoUnitTwice(t *testing.T) {
	for _, command := range []string{"g++ -O2", "g++ -O2 -gz"} {
		original := build(t, command)
		address := symbolOf(t, original, "main").Value
		want := framesAt(original, address)
		require.Equal(t, mainLine, want[0].Line)
		var r Resolver
		defer r.Close()
		units := make(map[*Module]*unit)
		for range 3 * activeImages {
			m := &Module{path: copyOf(t, original)}
			r.Frames(m, address)
			units[m] = unitOf(&r, address)
		}
		r.Release()
		for m, read := range units {
			assert.False(t, isMapped(t, m.path))
			assert.Equal(t, want, r.Frames(m, address))
			assert.Same(t, read, unitOf(&r, address))
			assert.Equal(t, mainLine, r.ReturnAddress(m, address+1).Line)
		}
	}
}

func TestCompressedInformationBeyondTheAllowanceLeavesSymbols(t *testing.T) {
	original := build(t, "g++ -O2")
	address := symbolOf(t, original, "main").Value
	strings, err := openELF(t, original).Section(".debug_str").Data()
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(original+".section", append(strings, make([]byte, maxDecompressed/2)...), 0o600))
	objcopy(t, "--update-section", ".debug_str="+original+".section", original)
	objcopy(t, "--compress-debug-sections=zlib", original)

	var r Resolver
	defer r.Close()
	first, second := &Module{path: original}, &Module{path: copyOf(t, original)}
	for range 2 {
		assert.Equal(t, []Frame{{Function: "main", Line: mainLine}}, withoutFiles(r.Frames(first, address)))
		assert.Equal(t, []Frame{{Function: "main"}}, r.Frames(second, address))
		assert.Equal(t, mainLine, r.ReturnAddress(second, address+1).Line, "a construct always gets its line")
		r.Release()
	}
}

func TestIndexesAreBounded(t *testing.T) {
	program := build(t, "g++ -O2")
	address := symbolOf(t, program, "main").Value
	var r Resolver
	defer r.Close()
	old, recent := &Module{path: program}, &Module{path: copyOf(t, program)}
	want := r.Frames(old, address)
	unitOf(&r, address).debug.held += maxIndexes
	r.Frames(recent, address)
	read := unitOf(&r, address)
	for range minLookupsKept {
		r.Frames(recent, address)
	}
	assert.Zero(t, r.images[0].indexSize())
	assert.Same(t, read, unitOf(&r, address))
	assert.Equal(t, want, r.Frames(old, address))
}
