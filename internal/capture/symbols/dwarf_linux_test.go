package symbols

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

// build takes a compiler and its flags.
func build(t *testing.T, command string) string {
	words := strings.Fields(command)
	sources := []string{"testdata/main.cpp", "testdata/grid.cpp"}
	if words[0] == "gfortran" {
		sources = []string{"testdata/waves.f90", "-J", t.TempDir()}
	}
	return native.Build(t, words[0], "program", append(append(sources, "-g"), words[1:]...)...)
}

func objcopy(t *testing.T, args ...string) {
	native.Require(t, "objcopy")
	output, err := exec.Command("objcopy", args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func copyOf(t *testing.T, program string) string {
	contents, err := os.ReadFile(program)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "copy")
	require.NoError(t, os.WriteFile(path, contents, 0o600))
	return path
}

func openELF(t *testing.T, program string) *elf.File {
	f, err := elf.Open(program)
	require.NoError(t, err)
	t.Cleanup(func() { f.Close() })
	return f
}

// answer is what debug information says of an instruction.
type answer struct {
	function, file string
	line           int
}

// readWhole asks package dwarf, given the whole file, about every instruction.
func readWhole(t *testing.T, program string) map[uint64]answer {
	data, err := openELF(t, program).DWARF()
	require.NoError(t, err)
	answers := make(map[uint64]answer)
	var positions map[uint64]answer // of the current unit, without what an earlier one has
	for entries := data.Reader(); ; {
		e, err := entries.Next()
		require.NoError(t, err)
		if e == nil {
			return answers
		}
		switch e.Tag {
		case dwarf.TagCompileUnit:
			positions = wholePositions(t, data, e)
			for pc := range answers {
				delete(positions, pc)
			}
		case dwarf.TagSubprogram, dwarf.TagInlinedSubroutine:
			ranges, err := data.Ranges(e)
			require.NoError(t, err)
			for _, r := range ranges {
				for pc := r[0]; pc < r[1]; pc++ {
					if a, ok := positions[pc]; ok {
						a.function = wholeName(data, e)
						answers[pc] = a
					}
				}
			}
		}
	}
}

func wholePositions(t *testing.T, data *dwarf.Data, top *dwarf.Entry) map[uint64]answer {
	positions := make(map[uint64]answer)
	lines, err := data.LineReader(top)
	require.NoError(t, err)
	const firstCode = 0x1000 // what is below was discarded
	last := dwarf.LineEntry{EndSequence: true}
	for next := last; lines != nil && lines.Next(&next) == nil; last = next {
		for pc := max(last.Address, firstCode); !last.EndSequence && pc < next.Address; pc++ {
			positions[pc] = answer{file: fullPath(attributeOf[string](top, dwarf.AttrCompDir), last.File.Name), line: last.Line}
		}
	}
	return positions
}

func wholeName(data *dwarf.Data, e *dwarf.Entry) (name string) {
	for {
		if symbol := attributeOf[string](e, dwarf.AttrLinkageName, attrMIPSLinkageName); symbol != "" {
			return symbol
		}
		name = cmp.Or(name, attributeOf[string](e, dwarf.AttrName))
		origin := attributeOf[dwarf.Offset](e, dwarf.AttrAbstractOrigin, dwarf.AttrSpecification)
		if origin == 0 {
			return name
		}
		entries := data.Reader()
		entries.Seek(origin)
		e, _ = entries.Next()
	}
}

// attributeOf returns the first of the attributes that e has with the given type.
func attributeOf[T string | dwarf.Offset](e *dwarf.Entry, attrs ...dwarf.Attr) (value T) {
	for _, attr := range attrs {
		if value, ok := e.Val(attr).(T); ok {
			return value
		}
	}
	return value
}

// requireAnswers asks in no order, and releases now and then.
func requireAnswers(t *testing.T, program string, want map[uint64]answer) {
	require.Greater(t, len(want), 100)
	var r Resolver
	defer r.Close()
	asked := 0
	for pc, expected := range want {
		var got answer
		r.resolve(&Module{path: program}, pc, func(img *image, pc uint64) Place {
			at := img.debug.unit(pc).lineTable().at(pc)
			got = answer{img.debug.functionName(pc), at.file, at.line}
			return Place{}
		})
		require.Equal(t, expected, got, "at %#x", pc)
		if asked++; asked%500 == 0 {
			r.Release()
		}
	}
}

func TestAUnitAloneSaysWhatTheWholeFileDoes(t *testing.T) {
	for _, command := range []string{
		"g++ -O2", "g++ -O0", "g++ -O2 -gdwarf-4", "g++ -O2 -gdwarf-3", "g++ -O2 -gdwarf64", "g++ -O2 -flto",
		"clang++-19 -O2", "clang++-19 -O2 -gdwarf-4 -gdwarf-aranges", "clang++-19 -O2 -flto",
		"clang++-19 -O2 -ffunction-sections -Wl,--gc-sections", "gfortran -O2",
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			program := build(t, command)
			requireAnswers(t, program, readWhole(t, program))
		})
	}
}

func TestCompressedAndSeparateInformation(t *testing.T) {
	program := build(t, "g++ -O2 -flto")
	want := readWhole(t, program)
	for _, method := range []string{"none", "zlib", "zlib-gnu", "zstd"} {
		t.Run(method, func(t *testing.T) {
			changed := copyOf(t, program)
			objcopy(t, "--compress-debug-sections="+method, changed)
			requireAnswers(t, changed, want)

			objcopy(t, "--only-keep-debug", changed, changed+".debug")
			objcopy(t, "--strip-all", "--add-gnu-debuglink="+changed+".debug", changed)
			requireAnswers(t, changed, want)
		})
	}
}

func TestATopEntryLongerThanTheIndexReads(t *testing.T) {
	// gcc lists its flags in the top entry, and without merging, the list is in place.
	flags := " -fno-merge-debug-strings -frandom-seed=" + strings.Repeat("x", topBytes)
	program := build(t, "g++ -O2"+flags)
	info, err := openELF(t, program).Section(".debug_info").Data()
	require.NoError(t, err)
	require.Contains(t, string(info), strings.Repeat("x", topBytes))
	requireAnswers(t, program, readWhole(t, program))
}

func TestAnOutlineCoversEverySpan(t *testing.T) {
	spans := []span{{5000, 5010}, {100, 110}, {120, 130}, {105, 125}, {9000, 9001}}
	assert.Equal(t, []span{{100, 130}, {5000, 5010}, {9000, 9001}}, outline(spans, 3))
	assert.Equal(t, []span{{100, 9001}}, outline(spans, 1))
}
