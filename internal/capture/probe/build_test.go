//go:build linux

package probe

import (
	"debug/elf"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

// isolate gives a test caches of its own, and returns a compiler that is quick and notes its calls.
func isolate(t *testing.T) compiler {
	native.Require(t, "gcc")
	t.Setenv("WEFT_CACHE", t.TempDir())
	t.Setenv("TMPDIR", t.TempDir())
	t.Setenv("WEFT_PROBES", "")
	t.Setenv("WEFT_CFLAGS", "")
	return useCompiler(t, `exec gcc "$@" -O0`)
}

// compiler is the file in which a script that stands for CC notes its arguments.
type compiler string

func useCompiler(t *testing.T, script string) compiler {
	path := filepath.Join(t.TempDir(), "cc")
	require.NoError(t, os.WriteFile(path, []byte(`echo "$*" >>"$0.calls"; `+script), 0o600))
	require.NoError(t, os.WriteFile(path+".calls", nil, 0o600))
	t.Setenv("CC", "sh "+path)
	return compiler(path + ".calls")
}

// calls counts those that had the given text in their arguments.
func (c compiler) calls(t *testing.T, text string) int {
	all, err := os.ReadFile(string(c))
	require.NoError(t, err)
	return strings.Count(string(all), text)
}

func (c compiler) builds(t *testing.T) int { return c.calls(t, "-o "+Name) }

func exporting(function string) *fstest.MapFile {
	return &fstest.MapFile{Data: []byte(`__attribute__((visibility("default"))) void ` + function + "(void) {}\n")}
}

// sampleParts has a bit of everything that an adapter can ask for.
func sampleParts() []Part {
	shared := Part{Folder: "shared", Files: fstest.MapFS{"common.c": exporting("in_common")}, Probe: []string{"shared/common.c"}}
	return []Part{{
		Folder: "sample",
		Files: fstest.MapFS{
			"probe/a.c": exporting("in_a"), "probe/b.c": exporting("in_b"),
			"front.c": exporting("in_front"), "early.c": exporting("in_early"), "include/sample.h": {Data: []byte("/* for users */")},
		},
		Probe: []string{"sample/probe/*.c"},
		Libraries: []Library{
			{Name: "libfront.so", Sources: []string{"sample/front.c", "shared/common.c"}, Flags: []string{"-Wl,-soname,libfront.so.1"}},
			{Name: "libearly.so", Sources: []string{"sample/early.c"}, Preloaded: true},
		},
		Headers: []string{"sample/include/sample.h"},
		Needs:   []Part{shared},
	}}
}

func namesIn(t *testing.T, dir string) (names []string) {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func openLibrary(t *testing.T, dir, name string) *elf.File {
	library, err := elf.Open(filepath.Join(dir, name))
	require.NoError(t, err)
	t.Cleanup(func() { library.Close() })
	return library
}

func sampleExports(t *testing.T, library *elf.File) (names []string) {
	symbols, err := library.DynamicSymbols()
	require.NoError(t, err)
	for _, symbol := range symbols {
		if strings.HasPrefix(symbol.Name, "in_") {
			names = append(names, symbol.Name)
		}
	}
	return names
}

func TestBuildMakesWhatThePartsAskFor(t *testing.T) {
	cc := isolate(t)
	t.Setenv("WEFT_CFLAGS", "-Din_b=in_renamed")
	defer syscall.Umask(syscall.Umask(0))
	dir := filepath.Join(t.TempDir(), "new/folder")
	require.NoError(t, Build(dir, sampleParts()))

	require.Equal(t, []string{"libearly.so", "libfront.so", Name, "sample.h", stampName}, namesIn(t, dir))
	require.NoError(t, contentsOf(sampleParts()).check(dir))
	require.NoError(t, checkFolder(dir), "whatever the umask, only the owner may write them")

	front, early := openLibrary(t, dir, "libfront.so"), openLibrary(t, dir, "libearly.so")
	assert.ElementsMatch(t, []string{"in_common", "in_a", "in_renamed"}, sampleExports(t, openLibrary(t, dir, Name)))
	assert.ElementsMatch(t, []string{"in_common", "in_front"}, sampleExports(t, front))
	assert.Equal(t, []string{"in_early"}, sampleExports(t, early))
	assert.Equal(t, 1, cc.calls(t, "-c shared-common.c"), "two libraries share its object")

	soname, err := front.DynString(elf.DT_SONAME)
	require.NoError(t, err)
	assert.Equal(t, []string{"libfront.so.1"}, soname)
	needed, err := early.ImportedLibraries()
	require.NoError(t, err)
	assert.Equal(t, []string{"libdl.so.2"}, needed, "a preloaded library names no C library")
}

func TestAFailedBuildSaysWhyAndLeavesNothing(t *testing.T) {
	for name, test := range map[string]struct{ script, want string }{
		"an error": {
			`echo "In file included from a.c"; echo "a.c:1: fatal error: stdio.h: absent"; exit 1`,
			`^sh could not build libweft.so \(a.c:1: fatal error: stdio.h: absent\); install the C library's headers`,
		},
		"no message":  {`exit 3`, `^sh could not build libweft.so \(exit status 3\)`},
		"no output":   {`exit 0`, `^sh did not make a library .*set CC to another compiler$`},
		"a full disk": {`echo "as: No space left on device"; exit 1`, `^build .*/libweft.so: no space left on device$`},
	} {
		t.Run(name, func(t *testing.T) {
			useCompiler(t, test.script)
			dir := t.TempDir()
			assert.Regexp(t, test.want, Build(dir, sampleParts()))
			assert.Empty(t, namesIn(t, dir))
		})
	}
	t.Setenv("CC", "no-such-cc -m64")
	assert.Regexp(t, `^the C compiler "no-such-cc", .* was not found; .*WEFT_PROBES`, Build(t.TempDir(), nil))
}

func TestTheStampChangesWithAllThatIsBuilt(t *testing.T) {
	original := contentsOf(sampleParts()).stamp
	assert.Equal(t, original, contentsOf(sampleParts()).stamp)
	files := func(p *Part) fstest.MapFS { return p.Files.(fstest.MapFS) }
	for name, change := range map[string]func(*Part){
		"a source":             func(p *Part) { files(p)["front.c"] = exporting("in_other") },
		"a header":             func(p *Part) { files(p)["include/sample.h"].Data = nil },
		"a new file":           func(p *Part) { files(p)["probe/c.c"] = new(fstest.MapFile) },
		"a needed part's file": func(p *Part) { files(&p.Needs[0])["common.c"] = exporting("in_other") },
		"the probe's sources":  func(p *Part) { p.Probe = nil },
		"a library's name":     func(p *Part) { p.Libraries[0].Name = "libother.so" },
		"a library's flags":    func(p *Part) { p.Libraries[0].Flags = nil },
		"preloading":           func(p *Part) { p.Libraries[1].Preloaded = false },
	} {
		parts := sampleParts()
		change(&parts[0])
		assert.NotEqual(t, original, contentsOf(parts).stamp, name)
	}
}
