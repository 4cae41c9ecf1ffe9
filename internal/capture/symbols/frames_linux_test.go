package symbols

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

func buildSampled(t *testing.T, command string) string {
	words := strings.Fields(command)
	if strings.HasPrefix(words[0], "clang") {
		native.RequireOpenMP(t)
	}
	return native.Build(t, words[0], "program", slices.Concat([]string{"-g", "-fopenmp", "testdata/sampled.cpp"}, words[1:])...)
}

func symbolOf(t *testing.T, program, name string) elf.Symbol {
	all, err := openELF(t, program).Symbols()
	require.NoError(t, err)
	i := slices.IndexFunc(all, func(s elf.Symbol) bool { return s.Name == name })
	require.GreaterOrEqual(t, i, 0, name)
	return all[i]
}

func framesAt(program string, address uint64) []Frame {
	var r Resolver
	defer r.Close()
	return r.Frames(&Module{path: program}, address)
}

// allFrames returns those of each byte of a program's sections of code.
func allFrames(t *testing.T, program string) (all [][]Frame) {
	var r Resolver
	defer r.Close()
	m := &Module{path: program}
	for _, s := range openELF(t, program).Sections {
		for offset := uint64(0); s.Flags&elf.SHF_EXECINSTR != 0 && offset < s.Size; offset++ {
			all = append(all, r.Frames(m, s.Addr+offset))
		}
	}
	return all
}

// stacks returns the distinct ones, each as "function:line < function:line".
func stacks(t *testing.T, program string) (distinct []string) {
	for _, frames := range allFrames(t, program) {
		var calls []string
		for _, f := range frames {
			calls = append(calls, fmt.Sprintf("%s:%d", f.Function, f.Line))
		}
		distinct = append(distinct, strings.Join(calls, " < "))
	}
	slices.Sort(distinct)
	return slices.Compact(distinct)
}

func TestInlinedFunctionsClonesAndOutlinedBodies(t *testing.T) {
	line := func(comment string) int { return at(t, "", "sampled.cpp", comment).Line }
	in := func(function, comment string) string { return fmt.Sprintf("%s:%d", function, line(comment)) }
	for _, command := range []string{
		"g++ -O2", "g++ -O0", "g++ -O3 -gdwarf-4", "g++ -O2 -flto", "g++ -O2 -gz", "g++ -O2 -fno-pie -no-pie",
		"clang++-19 -O2", "clang++-19 -O0 -gdwarf-4", "clang++-19 -O2 -flto",
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			task, lambda := "mesh::parallel", fmt.Sprintf("main::{lambda:%d}::operator()", line("opens a lambda"))
			if strings.HasPrefix(command, "clang") {
				task, lambda = fmt.Sprint("OpenMP task at sampled.cpp:", line("opens a task")), "main::$_0::operator()"
			}
			assert.Subset(t, stacks(t, buildSampled(t, command)), []string{
				in("mesh::touch", "touch") + " < " + in("mesh::cell::update", "update") + " < " + in("mesh::sweep<long>", "sweep"),
				in("mesh::scaled", "cloned"), in("mesh::scaled", "cold"),
				in("mesh::parallel", "region"), in(task, "task"),
				in(lambda, "lambda") + " < " + in("main", "visit"),
				"puts@plt:0",
			})
		})
	}
}

func TestFortranProceduresHaveTheirModulesName(t *testing.T) {
	assert.Contains(t, stacks(t, build(t, "gfortran -O1 -fno-inline")), "waves::height:8")
	assert.Contains(t, stacks(t, build(t, "gfortran -O2 -flto")), "waves::height:8 < MAIN__:15")
}

func TestStubsAreNamedAfterTheirTargets(t *testing.T) {
	for _, flags := range []string{"", "-Wl,-z,now", "-fuse-ld=gold"} {
		assert.Subset(t, stacks(t, buildSampled(t, "g++ -g0 "+flags)), []string{"puts@plt:0", "abort@plt:0", "GOMP_parallel@plt:0"}, flags)
	}
}

func TestAliasesAndWhatNoSymbolCovers(t *testing.T) {
	library := native.Build(t, "gcc", "aliases.so", "-O1", "-shared", "-fPIC", "testdata/aliases.c")
	stripped := copyOf(t, library)
	objcopy(t, "--strip-all", stripped)
	for _, test := range []struct {
		symbol            string
		offset            uint64
		want, wantIfStrip string
	}{
		{"__libc_take", 0, "take", "take"},
		{"PMPI_Give", 1, "MPI_Give", "MPI_Give"},
		{"hidden", 1, "hidden", ""},
		{"outer", 3, "outer", "outer"},
		{"outer", 4, "inner", "inner"},
		{"outer", 8, "outer", "outer"},
		{"outer", 12, "", ""},
	} {
		address := symbolOf(t, library, test.symbol).Value + test.offset
		for path, name := range map[string]string{library: test.want, stripped: test.wantIfStrip} {
			var want []Frame
			if name != "" {
				want = []Frame{{Function: name}}
			}
			assert.Equal(t, want, framesAt(path, address), "%+v", test)
		}
	}
}

func TestSamplesFindSeparateDebugFiles(t *testing.T) {
	program := buildSampled(t, "g++ -O2 "+buildIDFlag)
	whole := allFrames(t, program)
	withSymbols := copyOf(t, program)
	objcopy(t, "--strip-debug", withSymbols)
	systems := debugRoot
	t.Cleanup(func() { debugRoot = systems })
	for name, test := range map[string]struct {
		compression   string
		isDistributed bool
		want          [][]Frame
	}{
		"beside it":                     {"none", false, whole},
		"beside it and compressed":      {"zlib", false, whole},
		"a distribution's":              {"none", true, whole},
		"a distribution's, compressed,": {"zlib", true, allFrames(t, withSymbols)},
	} {
		debugRoot = t.TempDir()
		stripped := copyOf(t, program)
		debugFile := stripped + ".debug"
		if test.isDistributed {
			debugFile = pathByBuildID(buildIDOfFlag)
			require.NoError(t, os.MkdirAll(filepath.Dir(debugFile), 0o700))
		}
		objcopy(t, "--only-keep-debug", "--compress-debug-sections="+test.compression, program, debugFile)
		objcopy(t, "--strip-all", "--add-gnu-debuglink="+debugFile, stripped)
		assert.Equal(t, test.want, allFrames(t, stripped), name)
	}
}

func TestInformationThatDwzHasMovedToACommonFile(t *testing.T) {
	native.Require(t, "dwz")
	program := build(t, "g++ -O2")
	want := allFrames(t, program)
	common := filepath.Join(t.TempDir(), "common.debug")
	output, err := exec.Command("dwz", "--relative", "--multifile", common, program, copyOf(t, program)).CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Equal(t, want, allFrames(t, program))

	require.NoError(t, os.Remove(common))
	assert.NotEqual(t, want, allFrames(t, program))
	assert.Equal(t, []Frame{{Function: "main", Line: mainLine}}, withoutFiles(framesAt(program, inMain(t, program)-1)))
}

func withoutFiles(frames []Frame) []Frame {
	for i := range frames {
		frames[i].File = ""
	}
	return frames
}

func TestSplitInformationGivesLinesOnly(t *testing.T) {
	for _, command := range []string{"g++ -O2 -gsplit-dwarf", "g++ -O2 -gsplit-dwarf -gdwarf-4"} {
		want := fmt.Sprint("mesh::sweep<long>:", at(t, "", "sampled.cpp", "touch").Line)
		assert.Contains(t, stacks(t, buildSampled(t, command)), want, command)
	}
}

// framesOfAddr2line has binutils describe addresses.
func framesOfAddr2line(t *testing.T, program string, addresses []uint64) (all [][]Frame) {
	native.Require(t, "addr2line")
	var input strings.Builder
	for _, address := range addresses {
		fmt.Fprintf(&input, "%#x\n", address)
	}
	addr2line := exec.Command("addr2line", "--addresses", "--pretty-print", "--functions", "--inlines", "--exe", program)
	addr2line.Stdin = strings.NewReader(input.String())
	output, err := addr2line.Output()
	require.NoError(t, err)
	call := regexp.MustCompile(`(\S+) at (.*):(\d+)`)
	for _, answer := range strings.Split("\n"+string(output), "\n0x")[1:] {
		var frames []Frame
		for _, parts := range call.FindAllStringSubmatch(answer, -1) {
			line, err := strconv.Atoi(parts[3])
			require.NoError(t, err)
			frames = append(frames, Frame{parts[1], parts[2], line})
		}
		all = append(all, frames)
	}
	return all
}

func TestEveryInstructionHasTheLinesThatAddr2lineGives(t *testing.T) {
	positions := func(frames []Frame) (all []position) {
		for _, f := range frames {
			all = append(all, position{f.File, f.Line})
		}
		return all
	}
	program := buildSampled(t, "g++ -O2 -gdwarf-4")
	var addresses []uint64
	for _, name := range []string{"main", "_ZN4mesh5sweepIlEEvT_", "_ZN4mesh8parallelEi"} {
		function := symbolOf(t, program, name)
		for offset := range function.Size {
			addresses = append(addresses, function.Value+offset)
		}
	}
	want := framesOfAddr2line(t, program, addresses)
	require.Len(t, want, len(addresses))
	for i, address := range addresses {
		assert.Equal(t, positions(want[i]), positions(framesAt(program, address)), "at %#x", address)
	}
}
