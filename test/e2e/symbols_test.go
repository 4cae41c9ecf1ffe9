//go:build linux

package e2e

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

func TestCopiesOfAConstructAreOneRow(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("tail calls are followed only on amd64")
	}
	for _, build := range []string{
		"clang++-19 -O0", "clang++-19 -O2", "clang++-19 -O2 -gdwarf-4 -fPIC",
		"g++ -O0", "g++ -O2", "g++ -O3 -fno-plt -gz", "g++ -Os -gdwarf-4 -fno-pie -no-pie -fcf-protection",
	} {
		t.Run(build, func(t *testing.T) {
			s, words := newShell(t), strings.Fields(build)
			require.Equal(t, outcome{}, s.record(s.compile(words[0], "copies.cpp", words[1:]...)))
			var rows []string
			for _, row := range s.wholeReport().rows("parallel") {
				rows = append(rows, fmt.Sprint(row.Name, " ", row.Line, " ", row.Count))
			}
			assert.ElementsMatch(t, []string{
				fmt.Sprint("grid::sweep ", s.lineOf("copies.cpp", "inlined"), " 3"),
				fmt.Sprint("grid::relax ", s.lineOf("copies.cpp", "last"), " 2"),
				fmt.Sprint("main ", s.lineOf("copies.cpp", "unrolled"), " 4"),
			}, rows)
		})
	}
}

func TestNamesWithLessAndLessInformation(t *testing.T) {
	forCompilers(t, func(s *shell, compiler string) {
		program := s.compile(compiler, "regions.c", "-O0")
		region := func(tool ...string) (string, int, string) {
			require.Equal(s, outcome{}, s.run(tool[0], append(tool[1:], program)...))
			require.Equal(s, outcome{stdout: "20\n"}, s.record(program))
			rows := s.wholeReport().rows("parallel")
			require.Len(s, rows, 1)
			return rows[0].Name, rows[0].Line, rows[0].Module
		}
		require.Equal(s, outcome{}, s.run("objcopy", "--only-keep-debug", program, program+".debug"))

		name, line, module := region("objcopy", "--strip-debug")
		assert.Equal(s, []any{"main", 0, "regions"}, []any{name, line, module})
		name, _, _ = region("strip")
		assert.Regexp(s, `^regions\+0x[0-9a-f]{4}$`, name)
		name, line, _ = region("objcopy", "--add-gnu-debuglink="+program+".debug")
		assert.Equal(s, []any{"main", s.lineOf("regions.c", "region")}, []any{name, line})
	})
}

func (s *shell) plugin(compiler, function string) string {
	return s.compile(compiler, "plugin.c", "-shared", "-fPIC", "-DNAME="+function)
}

// The libraries differ only in a name, land on the same address, and are deleted after use.
func TestLibrariesThatComeAndGo(t *testing.T) {
	forCompilers(t, func(s *shell, compiler string) {
		require.Equal(s, outcome{}, s.run("cp", s.plugin(compiler, "third"), "relative.so"))
		out := s.record(s.compile(compiler, "host.c"), s.plugin(compiler, "first"), s.plugin(compiler, "other"), "./relative.so")
		require.Equal(s, outcome{stdout: "0\n0\n0\n"}, out)
		r := s.wholeReport()
		assert.Equal(s, map[string]int{"main": 1, "first": 1, "other": 1, "third": 1}, counts(r, "parallel", name))
		assert.Equal(s, 3, counts(r, "parallel", line)[s.lineOf("plugin.c", "region")])
	})
}

func TestTextFromTheProgramStaysText(t *testing.T) {
	s := newShell(t)
	const hostile = "a\x1b[2J\"\n\xff"
	program := s.path(hostile)
	require.Equal(t, outcome{}, s.run("strip", "-o", program, s.compile("gcc", "regions.c")))
	require.Zero(t, s.record(program).status)
	for command, want := range map[string]string{"report": `a\x1b[2J"\n\xff+0x`, "dump": `"a\x1b[2J\"\n\xff+0x`} {
		out := s.weft(command, trace).stdout
		assert.Contains(t, out, want)
		assert.NotContains(t, out, "\x1b")
	}
	assert.Contains(t, find(s.dump(), "parallel", "region_begin").Name, "a\x1b[2J\"\n\ufffd+0x")
}

func TestRegionsThatShareAnAddressStayApart(t *testing.T) {
	s := newShell(t)
	at := func(comment string) int { return s.lineOf("confusable.c", comment) }
	require.Equal(t, outcome{}, s.record(s.compile("gcc", "confusable.c", "-Os")))
	assert.Equal(t, map[int]int{at("tasks"): 1, at("in a task"): 20, at("outer"): 1, at("inner"): 2, at("then"): 1, at("else"): 2},
		counts(s.wholeReport(), "parallel", line))
}

// clang jumps from the outer body to the runtime, so the inner region has no address.
func TestARegionWithNoAddressIsNamedByItsParent(t *testing.T) {
	s := newShell(t)
	require.Equal(t, outcome{}, s.record(s.compile(native.Clang, "confusable.c")))
	byName := counts(s.wholeReport(), "parallel", name)
	assert.Equal(t, []int{2, 2}, []int{byName["main"], byName["region inside main"]})
}

func TestAStrippedLibraryIsNamedByItsExports(t *testing.T) {
	forCompilers(t, func(s *shell, compiler string) {
		library := s.plugin(compiler, "exported")
		require.Equal(s, outcome{}, s.run("strip", library))
		require.Zero(s, s.record(s.compile(compiler, "host.c"), library).status)
		assert.Equal(s, map[string]int{"main": 1, "exported": 1}, counts(s.wholeReport(), "parallel", name))
	})
}

// enlarge moves a section to the end of its file, and pads it to size with a hole, which takes no disk.
func (s *shell) enlarge(program, name string, size uint64) {
	f, err := elf.Open(program)
	require.NoError(s, err)
	defer f.Close()
	index := slices.Index(f.Sections, f.Section(name))
	data, err := f.Sections[index].Data()
	require.NoError(s, err)
	contents, err := os.ReadFile(program)
	require.NoError(s, err)

	const tableField, headerSize, offsetField, sizeField = 40, 64, 24, 32
	header := contents[int(binary.LittleEndian.Uint64(contents[tableField:]))+index*headerSize:]
	binary.LittleEndian.PutUint64(header[offsetField:], uint64(len(contents)))
	binary.LittleEndian.PutUint64(header[sizeField:], size)
	// A descriptor for writing that another test's child inherited would keep the program from starting.
	require.NoError(s, os.WriteFile(s.path("enlarged"), append(contents, data...), 0o600))
	require.Equal(s, outcome{}, s.run("cp", "enlarged", program))
	require.Equal(s, outcome{}, s.run("truncate", "--size", fmt.Sprint(uint64(len(contents))+size), program))
}

func TestDebugInformationIsNeitherCopiedNorKept(t *testing.T) {
	s := newShell(t)
	program := s.compile("gcc", "paced.c")
	const padded = 1 << 30
	s.enlarge(program, ".debug_str", padded)
	s.enlarge(program, ".debug_line", padded)
	weft, stdin, _ := s.start(program)
	s.eventually(func() bool { return strings.Contains(s.weft("report", trace).stdout, "paced.c:") })
	ofRecorder := func(file string) string {
		text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", s.recorder().Pid, file))
		require.NoError(t, err)
		return string(text)
	}
	s.eventually(func() bool { return !strings.Contains(ofRecorder("maps"), program) })

	_, peak, _ := strings.Cut(ofRecorder("status"), "VmHWM:")
	var kiB int
	_, err := fmt.Sscan(peak, &kiB)
	require.NoError(t, err)
	assert.Less(t, kiB<<10, padded/4)
	require.NoError(t, stdin.Close())
	require.NoError(t, weft.Wait())
}

func TestDebugInformationLargerThanTheAddressSpace(t *testing.T) {
	s := newShell(t)
	native.WithoutRace(t) // which reserves terabytes
	for size, wantLine := range map[uint64]int{32 << 20: s.lineOf("regions.c", "region"), 3 << 30: 0} {
		program := s.compile("gcc", "regions.c", "-O0")
		s.enlarge(program, ".debug_str", size)
		out := s.run("sh", "-c", `ulimit -v 2500000 && exec "$@"`, "sh", weftPath, "record", "-o", trace, program)
		require.Equal(t, outcome{stdout: "20\n"}, out)
		r := s.wholeReport()
		assert.Equal(t, wantLine == 0, strings.Contains(strings.Join(r.Notes, "\n"), "ulimit -v"), r.Notes)
		rows := r.rows("parallel")
		require.Len(t, rows, 1)
		assert.Equal(t, []any{"main", wantLine}, []any{rows[0].Name, rows[0].Line})
	}
}
