package symbols

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// inMain returns what stands for a construct on the line that opens main.
func inMain(t *testing.T, program string) uint64 {
	return symbolOf(t, program, "main").Value + 1
}

const mainLine = 3

func isMapped(t *testing.T, path string) bool {
	maps, err := os.ReadFile("/proc/self/maps")
	require.NoError(t, err)
	return strings.Contains(string(maps), path)
}

func overwrite(t *testing.T, path string, offset uint64, data []byte) {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	require.NoError(t, err)
	_, err = file.WriteAt(data, int64(offset))
	require.NoError(t, err)
	require.NoError(t, file.Close())
}

func TestFilesThatChange(t *testing.T) {
	original := build(t, "g++ -O2")
	address := inMain(t, original)
	start := func(t *testing.T) (*Resolver, *Module) {
		r, m := new(Resolver), &Module{path: copyOf(t, original)}
		t.Cleanup(r.Close)
		require.Equal(t, mainLine, r.ReturnAddress(m, address).Line)
		require.True(t, isMapped(t, m.path))
		return r, m
	}
	t.Run("released", func(t *testing.T) {
		r, m := start(t)
		r.Release()
		assert.False(t, isMapped(t, m.path))
		assert.Equal(t, mainLine, r.ReturnAddress(m, address).Line)
		r.Close()
		assert.False(t, isMapped(t, m.path))
	})
	t.Run("truncated while it is read", func(t *testing.T) {
		r, m := start(t)
		faulted := true
		got := r.resolve(m, address, func(img *image, offset uint64) Place {
			require.NoError(t, os.Truncate(m.path, 0))
			place := img.construct(offset)
			faulted = false
			return place
		})
		assert.True(t, faulted)
		assert.Equal(t, Place{Module: m.path, Offset: address}, got)
		assert.Equal(t, got, r.ReturnAddress(m, address))
		assert.False(t, isMapped(t, m.path))
	})
	t.Run("written to while it is read", func(t *testing.T) {
		r, m := start(t)
		got := r.resolve(m, address, func(img *image, offset uint64) Place {
			overwrite(t, m.path, uint64(img.info.Size()), []byte{0})
			return img.construct(offset)
		})
		assert.Equal(t, Place{Module: m.path, Offset: address}, got)
		assert.Equal(t, mainLine, r.ReturnAddress(m, address).Line)
	})
	t.Run("replaced", func(t *testing.T) {
		r, m := start(t)
		file, err := os.Open(m.path)
		require.NoError(t, err)
		m.Adopt(file)
		defer m.Close()
		require.NoError(t, os.Rename(copyOf(t, "/bin/sh"), m.path))
		r.Release()
		assert.Equal(t, mainLine, r.ReturnAddress(m, address).Line)
	})
}

// resolveCheaply fails if naming address allocates more than a sound file of this size ever would.
func resolveCheaply(t *testing.T, program string, address uint64) Place {
	const most = 200 << 20
	var before, after runtime.MemStats
	var r Resolver
	defer r.Close()
	runtime.ReadMemStats(&before)
	place := r.ReturnAddress(&Module{path: program}, address)
	r.Caller(&Module{path: program}, address+32)
	frames := r.Frames(&Module{path: program}, address)
	require.NotEmpty(t, frames)
	require.Equal(t, "main", frames[len(frames)-1].Function)
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(most))
	return place
}

func TestDamagedInformationLeavesTheSymbol(t *testing.T) {
	for _, command := range []string{"g++ -O2", "g++ -O2 -gdwarf-4 -gz", "clang++-19 -O2"} {
		t.Run(command, func(t *testing.T) { damageEachSection(t, command) })
	}
}

func damageEachSection(t *testing.T, command string) {
	original := build(t, command)
	address := inMain(t, original)
	random := rand.New(rand.NewPCG(1, 2))
	for _, section := range openELF(t, original).Sections {
		if !strings.HasPrefix(section.Name, ".debug_") {
			continue
		}
		t.Run(section.Name, func(t *testing.T) {
			for round := range 24 {
				program := copyOf(t, original)
				reach := section.FileSize
				if round%2 == 0 { // headers are at the start
					reach = min(reach, 64)
				}
				offset := random.Uint64N(reach)
				length := min(section.FileSize-offset, 1<<random.IntN(14))
				filling := []byte{0, 1, 0x7f, 0x80, 0xff, byte(random.Uint32())}[round/2%6]
				overwrite(t, program, section.Offset+offset, bytes.Repeat([]byte{filling}, int(length)))
				require.Equal(t, "main", resolveCheaply(t, program, address).Function, "%d of %#x at %d", length, filling, offset)
			}
		})
	}
}

func TestALineTableThatClaimsBillionsOfFiles(t *testing.T) {
	original := build(t, "g++ -O2")
	section := openELF(t, original).Section(".debug_line")
	table, err := section.Data()
	require.NoError(t, err)
	// gcc's header has 30 bytes, and three for the layout of a folder. A folder takes four, and the layout of a file five.
	const folderCount = 33
	fileCount := folderCount + 1 + 4*uint64(table[folderCount]) + 5
	for _, count := range []uint64{folderCount, fileCount} {
		program := copyOf(t, original)
		overwrite(t, program, section.Offset+count, binary.AppendUvarint(nil, 1<<40))
		place := resolveCheaply(t, program, inMain(t, program))
		assert.Equal(t, []any{"main", 0}, []any{place.Function, place.Line})
	}
}

func TestStringsAndListsThatRunOn(t *testing.T) {
	original := build(t, "g++ -O2 -gdwarf-4")
	for name, size := range map[string]int{".debug_str": 2 << 20, ".debug_ranges": 1 << 20} {
		t.Run(name, func(t *testing.T) {
			program := copyOf(t, original)
			damaged := append(bytes.Repeat([]byte{1}, size), 0)
			if name == ".debug_ranges" { // the unit keeps its own, or it would never be read
				text := openELF(t, program).Section(".text")
				pair := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, text.Addr), text.Addr+text.Size)
				damaged = bytes.Repeat(pair, size/len(pair))
			} else { // so does the top entry keep its strings, which come early
				copy(damaged, make([]byte, 8<<10))
			}
			require.NoError(t, os.WriteFile(program+".section", damaged, 0o600))
			objcopy(t, "--update-section", name+"="+program+".section", program)
			place := resolveCheaply(t, program, inMain(t, program))
			assert.Equal(t, []any{"main", mainLine}, []any{place.Function, place.Line})
		})
	}
}

func TestTheLastOfTheAddressSpaceIsLeftForTheHeap(t *testing.T) {
	statm, err := os.ReadFile("/proc/self/statm")
	require.NoError(t, err)
	var pages uint64
	_, err = fmt.Sscan(string(statm), &pages)
	require.NoError(t, err)
	var before unix.Rlimit
	require.NoError(t, unix.Getrlimit(unix.RLIMIT_AS, &before))
	const free = 1 << 30
	require.NoError(t, unix.Setrlimit(unix.RLIMIT_AS, &unix.Rlimit{Cur: pages*uint64(os.Getpagesize()) + free, Max: before.Max}))
	defer func() { require.NoError(t, unix.Setrlimit(unix.RLIMIT_AS, &before)) }()

	assert.True(t, hasRoom(free/2))
	assert.False(t, hasRoom(free-64<<20))
	assert.False(t, hasRoom(^uint64(0)))
}
