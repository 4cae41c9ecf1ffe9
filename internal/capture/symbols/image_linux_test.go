package symbols

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const buildIDFlag = "-Wl,--build-id=0xabcdef0123456789"

var buildIDOfFlag = []byte{0xab, 0xcd, 0xef, 0x01, 0x23, 0x45, 0x67, 0x89}

// plainCall returns the place of the barrier in the main function of constructs.c.
func (p program) plainCall(t *testing.T) Place { return p.describe(t, (*Resolver).ReturnAddress)[1] }

func (p program) copy(t *testing.T) program { return program{copyOf(t, p.path), p.offsets} }

func TestStrippedFiles(t *testing.T) {
	plain, exporting := runProgram(t, "constructs.c", "-O2"), runProgram(t, "constructs.c", "-O2", "-rdynamic")
	assert.True(t, HasLines(plain.path))
	for name, test := range map[string]struct {
		original    program
		strip, want string
	}{
		"with symbols": {plain, "--strip-debug", "main"},
		"with exports": {exporting, "--strip-all", "main"},
		"with neither": {plain, "--strip-all", ""},
	} {
		p := test.original.copy(t)
		objcopy(t, test.strip, p.path)
		assert.Equal(t, Place{Function: test.want}, p.plainCall(t), name)
		assert.False(t, HasLines(p.path), name)
	}
}

func TestWhereDebugFilesAreFound(t *testing.T) {
	stripped := runProgram(t, "constructs.c", "-O2", buildIDFlag)
	debugFile := filepath.Join(t.TempDir(), "linked.debug")
	objcopy(t, "--only-keep-debug", stripped.path, debugFile)
	objcopy(t, "--strip-all", "--add-gnu-debuglink="+debugFile, stripped.path)
	debug, err := os.ReadFile(debugFile)
	require.NoError(t, err)
	ofAnotherBuild := slices.Concat(debug, []byte{0})

	systems := debugRoot
	t.Cleanup(func() { debugRoot = systems })
	for name, test := range map[string]struct {
		files map[string][]byte // $dir is the program's folder, and $root the system's for debug files
		found bool
	}{
		"beside the program":  {map[string][]byte{"$dir/linked.debug": debug}, true},
		"in .debug":           {map[string][]byte{"$dir/.debug/linked.debug": debug}, true},
		"by the path":         {map[string][]byte{"$root/$dir/linked.debug": debug}, true},
		"by the build ID":     {map[string][]byte{"$root/.build-id/ab/cdef0123456789.debug": debug}, true},
		"behind a stale one":  {map[string][]byte{"$dir/linked.debug": ofAnotherBuild, "$dir/.debug/linked.debug": debug}, true},
		"only a stale one":    {map[string][]byte{"$dir/linked.debug": ofAnotherBuild}, false},
		"only what is no ELF": {map[string][]byte{"$dir/linked.debug": []byte("text")}, false},
		"nowhere":             {},
	} {
		t.Run(name, func(t *testing.T) {
			p := stripped.copy(t)
			debugRoot = t.TempDir()
			folders := map[string]string{"dir": filepath.Dir(p.path), "root": debugRoot}
			for pattern, content := range test.files {
				path := os.Expand(pattern, func(name string) string { return folders[name] })
				require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
				require.NoError(t, os.WriteFile(path, content, 0o600))
			}
			var want Place
			if test.found {
				want = at(t, "main", "constructs.c", "plain")
			}
			assert.Equal(t, want, p.plainCall(t))
			assert.Equal(t, test.found, HasLines(p.path))
		})
	}
}

func TestOnlyTheFileThatWasLoadedIsBelieved(t *testing.T) {
	p := runProgram(t, "constructs.c", "-O2", buildIDFlag)
	var r Resolver
	defer r.Close()
	var m Module
	m.Describe(p.path, buildIDOfFlag)
	assert.Equal(t, p.path, m.Path())
	assert.Equal(t, "main", r.ReturnAddress(&m, p.offsets[1]).Function)

	m.Describe(p.path, []byte("of an earlier build"))
	assert.Equal(t, Place{Module: p.path, Offset: p.offsets[1]}, r.ReturnAddress(&m, p.offsets[1]))
}

func TestWhatIsNoModuleKeepsItsOffset(t *testing.T) {
	var r Resolver
	defer r.Close()
	assert.Equal(t, Place{Offset: 7}, r.ReturnAddress(nil, 7))
	assert.Empty(t, (*Module)(nil).Path())

	fifo := filepath.Join(t.TempDir(), "fifo") // opening it would wait for ever
	require.NoError(t, syscall.Mkfifo(fifo, 0o600))
	for _, path := range []string{"absent", "testdata", "testdata/main.cpp", fifo} {
		assert.Equal(t, Place{Module: path, Offset: 7}, r.ReturnAddress(&Module{path: path}, 7))
		assert.False(t, HasLines(path))
	}
	assert.False(t, r.LackedRoom())
}

func TestOnlyAFewOfManyModulesStayMappedOrOpen(t *testing.T) {
	original := runProgram(t, "constructs.c", "-O2")
	want := at(t, "main", "constructs.c", "plain").Line
	var paths []string
	for range keptImages + 8 {
		paths = append(paths, copyOf(t, original.path))
	}
	var r Resolver
	for range 2 {
		for _, path := range paths {
			require.Equal(t, want, r.ReturnAddress(&Module{path: path}, original.offsets[1]).Line)
		}
	}
	count := func(is func(*testing.T, string) bool) (n int) {
		for _, path := range paths {
			if is(t, path) {
				n++
			}
		}
		return n
	}
	assert.Equal(t, []int{activeImages, keptImages}, []int{count(isMapped), count(isOpen)})
	r.Close()
	assert.Equal(t, []int{0, 0}, []int{count(isMapped), count(isOpen)})
}

func isOpen(t *testing.T, path string) bool {
	descriptors, err := filepath.Glob("/proc/self/fd/*")
	require.NoError(t, err)
	for _, descriptor := range descriptors {
		if target, _ := os.Readlink(descriptor); target == path { // that of the listing has gone
			return true
		}
	}
	return false
}

func TestSourceNames(t *testing.T) {
	for symbol, want := range map[string]string{
		"main":                          "main",
		"main._omp_fn.0":                "main",
		"solve.constprop.1.cold":        "solve",
		".omp_task_entry.":              "",
		"_ZN4grid5sweepEi":              "grid::sweep",
		"_ZN4grid5sweepEi.omp_outlined": "grid::sweep",
		"_Z4fillIdEvT_":                 "fill<double>",
		"scale<1.5>":                    "scale<1.5>",
		"__physics_MOD_advance":         "physics::advance",
		"not_MOD_fortran":               "not_MOD_fortran",
		"_Z99short":                     "_Z99short",
	} {
		assert.Equal(t, want, sourceName(symbol), symbol)
	}
}
