package unwind

import (
	"debug/elf"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft/weft/internal/native"
	_ "github.com/weft/weft/internal/seeded"
)

// withCopy gives p a new unwinder, and a space in which the program is a file with the given contents.
func (p *tracee) withCopy(program string, contents []byte) (path string) {
	path = program + ".copy"
	require.NoError(p, os.WriteFile(path, contents, 0o666))
	p.unwinder.Close()
	p.unwinder = new(Unwinder)
	p.space = p.unwinder.NewSpace(0)
	for _, m := range p.mappings() {
		if m.Path == program {
			m.Path = path
			m.Inode = inodeOf(p, path)
		}
		p.space.Map(m)
	}
	return path
}

func readFile(t testing.TB, path string) []byte {
	contents, err := os.ReadFile(path)
	require.NoError(t, err)
	return contents
}

// sectionIn returns a part of contents.
func sectionIn(t testing.TB, program string, contents []byte, name string) []byte {
	f, err := elf.Open(program)
	require.NoError(t, err)
	defer f.Close()
	return contents[f.Section(name).Offset:][:f.Section(name).FileSize]
}

func TestAnyDamageCostsOnlyStacks(t *testing.T) {
	withTables := buildSteps(t, "gcc", "-O2", "-Wl,-z,now")
	forDebuggers := buildSteps(t, "gcc", "-O2", "-g", "-fno-asynchronous-unwind-tables", "-Wl,-z,now")
	for section, program := range map[string]string{".eh_frame": withTables, ".eh_frame_hdr": withTables, ".text": withTables, "": withTables, ".debug_frame": forDebuggers} {
		t.Run("in"+section, func(t *testing.T) { damage(t, exec.Command(program), section) })
	}
	t.Run("in.gopclntab", func(t *testing.T) {
		native.WithoutRace(t)
		damage(t, goSteps(t, "-ldflags=-s"), ".gopclntab")
	})
}

// damage changes a few bytes of a section, or of the file's headers.
func damage(t *testing.T, cmd *exec.Cmd, section string) {
	p, stops := stepped(t, cmd)
	intact := readFile(t, cmd.Path)
	rapid.Check(t, func(r *rapid.T) {
		contents := slices.Clone(intact)
		target := contents[:1024]
		if section != "" {
			target = sectionIn(t, cmd.Path, contents, section)
		}
		for range rapid.IntRange(1, 20).Draw(r, "changes") {
			target[rapid.IntRange(0, len(target)-1).Draw(r, "offset")] = rapid.Byte().Draw(r, "value")
		}
		path := p.withCopy(cmd.Path, contents)
		for i := rapid.IntRange(0, 15).Draw(r, "first"); i < len(stops); i += 16 {
			addresses, _ := p.unwinder.Walk(p.space, stops[i].Sample, nil)
			require.NotEmpty(r, addresses)
		}
		require.Subset(r, []string{path}, p.unwinder.Damaged())
	})
}

func TestAnyRegistersAndStack(t *testing.T) {
	p, stops := stepped(t, exec.Command(buildSteps(t, "gcc", "-O2")))
	rapid.Check(t, func(r *rapid.T) {
		s := rapid.SampledFrom(stops).Draw(r, "stop")
		other := rapid.SampledFrom(stops).Draw(r, "other")
		word := rapid.OneOf(rapid.Uint64(), rapid.SampledFrom(slices.Concat(s.want, other.want)), rapid.Uint64Range(p.registers.Rsp-8000, p.registers.Rsp))
		some := func(label string) []byte { return words(rapid.SliceOf(word).Draw(r, label)...) }
		registers := slices.Clone(s.Registers)
		copy(registers, some("registers"))
		addresses, _ := p.unwinder.Walk(p.space, Sample{registers, slices.Concat(some("stack"), other.Stack), some("chain")}, nil)
		require.NotEmpty(r, addresses)
		require.LessOrEqual(r, len(addresses), MaxDepth)
	})
	assert.Empty(t, p.unwinder.Damaged())
}

func TestAFileThatChanges(t *testing.T) {
	program := buildSteps(t, "gcc", "-O2", "-Wl,-z,now")
	intact, other := readFile(t, program), readFile(t, buildSteps(t, "gcc", "-O1"))
	p, stops := stepped(t, exec.Command(program))
	first := stops[0]
	wholeStacks := func() (n int) {
		for _, s := range stops {
			if _, reachedRoot := p.unwinder.Walk(p.space, s.Sample, nil); reachedRoot {
				n++
			}
		}
		return n
	}

	t.Run("a damaged table is named once", func(t *testing.T) {
		contents := slices.Clone(intact)
		clear(sectionIn(t, program, contents, ".eh_frame"))
		path := p.withCopy(program, contents)
		assert.Zero(t, wholeStacks())
		assert.Equal(t, []string{path}, p.unwinder.Damaged())
	})
	t.Run("deleted once it is open", func(t *testing.T) {
		path := p.withCopy(program, intact)
		p.walk(first.Sample)
		require.NoError(t, os.Remove(path))
		assert.Zero(t, p.check(stops))
		assert.Equal(t, "trap", p.functions(first.Sample)[0])
	})
	t.Run("replaced before it is open", func(t *testing.T) {
		path := p.withCopy(program, intact)
		require.NoError(t, os.WriteFile(path+".new", other, 0o666))
		require.NoError(t, os.Rename(path+".new", path))
		assert.Zero(t, wholeStacks())
		assert.Equal(t, []string{"?"}, p.functions(first.Sample))
	})
	for name, contents := range map[string][]byte{"truncated": intact[:5000], "written over": other} {
		t.Run(name, func(t *testing.T) {
			path := p.withCopy(program, intact)
			p.walk(first.Sample)
			require.NoError(t, os.WriteFile(path, contents, 0o666))
			require.NoError(t, os.Chtimes(path, time.Time{}, time.Unix(1, 0)))
			assert.Greater(t, p.check(stops), len(stops)/2)
			assert.Equal(t, []string{path}, p.unwinder.Damaged())
		})
	}
}

func TestAProgramThatWasDeletedWhileItRuns(t *testing.T) {
	program := buildSteps(t, "gcc", "-O2", "-Wl,-z,now")
	p := trace(t, exec.Command(program))
	require.NoError(t, os.Remove(program))
	require.True(t, p.runToTrap())
	assert.Zero(t, p.check(p.stepToTrap()))
}

func TestRulesAreDroppedAtTheirLimit(t *testing.T) {
	p, stops := stepped(t, exec.Command(buildSteps(t, "gcc", "-O2", "-Wl,-z,now")))
	p.unwinder.cached = maxCached - 10*ruleBytes
	assert.Zero(t, p.check(stops))
	assert.Less(t, p.unwinder.cached, maxCached/10)
}
