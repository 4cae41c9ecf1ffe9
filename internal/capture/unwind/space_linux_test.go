package unwind

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft/weft/internal/native"
	_ "github.com/weft/weft/internal/seeded"
)

func inodeOf(t testing.TB, path string) uint64 {
	info, err := os.Stat(path)
	require.NoError(t, err)
	return info.Sys().(*syscall.Stat_t).Ino
}

func TestTheLastMappingOfAnAddressHolds(t *testing.T) {
	const size = 32
	type origin struct {
		path   string
		offset uint64
	}
	rapid.Check(t, func(t *rapid.T) {
		var u Unwinder
		spaces, models := []*Space{u.NewSpace(0)}, [][size]origin{{}}
		for range rapid.IntRange(1, 20).Draw(t, "steps") {
			i := rapid.IntRange(0, len(spaces)-1).Draw(t, "space")
			if rapid.IntRange(0, 5).Draw(t, "fork") == 0 {
				spaces = append(spaces, spaces[i].Fork(0))
				models = append(models, models[i])
			}
			m := Mapping{Start: rapid.Uint64Range(0, size).Draw(t, "start"), Offset: 100, Path: rapid.SampledFrom([]string{"/absent/a", "/absent/b"}).Draw(t, "path")}
			m.Length = rapid.Uint64Range(0, size-m.Start).Draw(t, "length")
			spaces[i].Map(m)
			for n := range m.Length {
				models[i][m.Start+n] = origin{m.Path, m.Offset + n}
			}
		}
		for i, s := range spaces {
			for pc, want := range models[i] {
				var got origin
				if in := s.find(uint64(pc)); in != nil {
					address, _ := s.describe(in, uint64(pc), uint64(pc))
					got = origin{address.Module.Path(), address.PC}
				}
				require.Equal(t, want, got)
			}
			s.Close()
		}
		require.Empty(t, u.files)
	})
}

func buildLibrary(t *testing.T) string {
	return native.Build(t, "gcc", "plugin.so", "-shared", "-fPIC", "-DFRAME=1", "-Wl,--build-id=0x01020304", "testdata/plugin.c")
}

// opened maps a file into a new space, and looks up an address there.
func opened(u *Unwinder, m Mapping) (*Space, *file) {
	m.Length = 4096
	s := u.NewSpace(0)
	s.Map(m)
	s.describe(s.find(0), 0, 0)
	return s, s.regions[0].file
}

func TestAFileMustBeTheOneThatWasMapped(t *testing.T) {
	path := buildLibrary(t)
	var u Unwinder
	defer u.Close()
	isBelieved := func(m Mapping) bool {
		_, f := opened(&u, m)
		return f.image != nil
	}
	assert.True(t, isBelieved(Mapping{Path: path, BuildID: []byte{1, 2, 3, 4}}))
	assert.False(t, isBelieved(Mapping{Path: path, BuildID: []byte{1, 2, 3, 5}}))
	assert.True(t, isBelieved(Mapping{Path: path, Inode: inodeOf(t, path)}))
	assert.False(t, isBelieved(Mapping{Path: path, Inode: inodeOf(t, path) + 1}))

	pipe := filepath.Join(t.TempDir(), "pipe") // opening it would wait for ever
	require.NoError(t, syscall.Mkfifo(pipe, 0o666))
	assert.False(t, isBelieved(Mapping{Path: pipe, Inode: inodeOf(t, pipe)}))
}

func TestProcessesShareAFileUntilItIsWrittenOver(t *testing.T) {
	path := buildLibrary(t)
	m := Mapping{Path: path, Inode: inodeOf(t, path)}
	var u Unwinder
	defer u.Close()
	s, first := opened(&u, m)
	s.Close()
	_, second := opened(&u, m)
	assert.Same(t, first, second)

	require.NoError(t, os.Chtimes(path, time.Time{}, time.Unix(1, 0)))
	_, third := opened(&u, m)
	assert.NotSame(t, first, third)
	assert.NotNil(t, third.image)
	u.Close()
	assert.Nil(t, first.image)
}

func TestFewFilesStayOpenWithoutAProcess(t *testing.T) {
	path := buildLibrary(t)
	var u Unwinder
	defer u.Close()
	for i := range 3 * maxIdle {
		link := fmt.Sprint(path, i)
		require.NoError(t, os.Link(path, link))
		s, _ := opened(&u, Mapping{Path: link, Inode: inodeOf(t, link)})
		s.Close()
	}
	assert.Len(t, u.files, maxIdle)
}

func TestSegmentsThatShareAPageOfTheFile(t *testing.T) {
	segment := func(flags elf.ProgFlag, offset, address, size uint64) *elf.Prog {
		return &elf.Prog{ProgHeader: elf.ProgHeader{Type: elf.PT_LOAD, Flags: flags, Off: offset, Vaddr: address, Filesz: size}}
	}
	asLLDLinks := image{elf: &elf.File{Progs: []*elf.Prog{
		segment(elf.PF_R, 0, 0, 0x5f4),
		segment(elf.PF_R|elf.PF_X, 0x600, 0x1600, 0x150),
		segment(elf.PF_R|elf.PF_W, 0x750, 0x2750, 0x1c0),
	}}}
	assert.Equal(t, uint64(0x1000), asLLDLinks.addressOf(0, 0x1000))
}
