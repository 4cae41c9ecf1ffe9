//go:build linux

// These tests are of the library that is preloaded for MPI. They need no real one, so they also run on old systems and on arm64.
package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

// toyListing is what toy_user.c prints, with the lines of listing_probe.c.
const toyListing = `> Init in main
> Rget_accumulate in in_c
1 2 3 4 5 6 7 8 9 10 11 12 13
30
> Barrier in in_c
> Barrier in in_c
7
> Pcontrol in in_c
phase 2.5 1 2 3 4 5 6 7 8
7
> Rget_accumulate in in_fortran
13 12 11 10 9 8 7 6 5 4 3 2 1
> Barrier in in_fortran
30 2.5
> Barrier in with_callbacks
> Wait in with_callbacks
> Wait in with_callbacks
> Barrier in deeper
`

// unlisted is the same when nothing is traced.
var unlisted = regexp.MustCompile(`(?m)^>.*\n`).ReplaceAllString(toyListing, "")

// toyMPI is the libraries of toy.h, and a probe for them, as one compiler builds them.
type toyMPI struct {
	*shell
	compiler  string
	flags     []string
	library   string
	libraries []string // that, its binding and its plugin
	listing   string   // the variable that names the probe
}

func (s *shell) toyMPI(compiler string, flags ...string) *toyMPI {
	toy := &toyMPI{shell: s, compiler: compiler, flags: flags}
	toy.library = toy.shared("libtoy.so", "toy.c")
	toy.libraries = []string{
		toy.shared("libtoyfort.so", "toy.c", "-DBINDING", toy.library), toy.shared("mca_toy.so", "toy.c", "-DPLUGIN", toy.library), toy.library,
	}
	toy.listing = "WEFT_MPI_PROBE=" + toy.shared("listing.so", "listing_probe.c", "-I../../adapter/mpi/probe", "-ldl")
	return toy
}

func (toy *toyMPI) build(name, source string, flags ...string) string {
	return native.Build(toy, toy.compiler, name, slices.Concat([]string{"-O2", "-D_GNU_SOURCE", "-rdynamic", "testdata/bindings/" + source}, flags, toy.flags)...)
}

func (toy *toyMPI) shared(name, source string, flags ...string) string {
	return toy.build(name, source, append([]string{"-shared", "-fPIC"}, flags...)...)
}

func (toy *toyMPI) user(flags ...string) string {
	return toy.build("user", "toy_user.c", slices.Concat(flags, toy.libraries)...)
}

// list returns what a command prints under the listing probe.
func (toy *toyMPI) list(command ...string) string {
	toy.Helper()
	out := toy.record(append([]string{"--sample=off", "env", toy.listing}, command...)...)
	require.Zero(toy, out.status, out.stdout+out.stderr)
	require.Regexp(toy, "^weft: no events[^\n]*\n$", out.stderr)
	return out.stdout
}

func TestEachCallOfMPIGetsToTheProbeOnce(t *testing.T) {
	toy := newShell(t).toyMPI("gcc")
	for _, flags := range []string{"-Wl,-z,lazy", "-Wl,-z,now,-z,relro -fno-plt", "-no-pie -fno-pie", "-pg", "-fsanitize=address", "-fsanitize=thread"} {
		assert.Equal(t, toyListing, toy.list(toy.user(strings.Fields(flags)...)), flags)
	}
	assert.Equal(t, toyListing+"> Wait in abandoned\n> Barrier in callback\n", toy.list(toy.user("-DWITH_COROUTINES")))
}

func TestAnMPIWhoseSymbolsLieAmongItsCode(t *testing.T) {
	toy := newShell(t).toyMPI("gcc", "-Wl,-z,noseparate-code,--hash-style=sysv,-z,now")
	assert.Equal(t, toyListing, toy.list(toy.user()))
}

func TestAnMPIThatIsLoadedLater(t *testing.T) {
	toy := newShell(t).toyMPI("gcc")
	loads := toy.build("loads", "loads.c", "-ldl")
	user := toy.shared("user.so", "toy_user.c", toy.libraries...)
	early := toy.shared("early.so", "toy_user.c", append([]string{"-DCONSTRUCTOR", "-Wl,-Bsymbolic"}, toy.libraries...)...)
	const declined = "> a process called a second MPI library, or loaded its MPI again; those calls are not recorded\n"
	for _, test := range []struct {
		steps []string
		want  string
	}{
		{[]string{"n" + user, "m"}, toyListing},
		{[]string{"l" + user, "m"}, toyListing},
		{[]string{"d" + user, "m"}, toyListing},
		{[]string{"g" + toy.library, "n" + user, "m"}, toyListing},
		{[]string{"n" + early}, toyListing},
		{[]string{"r" + user, "n" + user, "m"}, toyListing},
		{[]string{"n" + toy.library, "b"}, "> Barrier in main\n5\n"},
		{[]string{"n" + user, "m", "c", "n" + user, "m"}, toyListing + declined + unlisted},
		{[]string{"n" + toy.library, "b", "n" + toy.shared("libother.so", "toy.c"), "b", "b"}, "> Barrier in main\n5\n" + declined + "5\n5\n"},
		{[]string{"n" + toy.shared("libserial.so", "stubs.c"), "b", "n" + user, "m"}, "45\n" + toyListing},
		{[]string{"n" + user, "m", "n" + toy.shared("libserial.so", "stubs.c"), "b"}, toyListing + "45\n"},
	} {
		assert.Equal(t, test.want, toy.list(append([]string{loads}, test.steps...)...), test.steps)
	}

	unlinked := toy.shared("unlinked.so", "toy_user.c")
	assert.Equal(t, toy.run(loads, "n"+unlinked).own(), toy.record(loads, "n"+unlinked).own(), "it fails to load in the same way")
}

func TestStubsForMPIGetTheirCalls(t *testing.T) {
	toy := newShell(t).toyMPI("gcc")
	for _, stubs := range []string{toy.shared("libserial.so", "stubs.c"), toy.build("stubs.o", "stubs.c", "-c")} {
		program := toy.build("serial", "stubs.c", "-DUSER", stubs)
		assert.Equal(t, "serial\n41 42\n", toy.list(program))
		toy.assertDoctor("", []string{program}, 2, `UNKNOWN runtimes`)
	}
}

func TestAProgramThatLooksForMPIFindsNone(t *testing.T) {
	toy := newShell(t).toyMPI("gcc")
	program := toy.build("curious", "curious.c", "-ldl")
	plain := toy.run(program)
	require.Contains(t, plain.stdout, "MPI_Init: 0 1 1 1 nowhere\n")
	assert.Equal(t, plain.stdout, toy.list(program))
}

func TestAnUnknownABIPassesThroughWithANote(t *testing.T) {
	toy := newShell(t).toyMPI("gcc")
	program := toy.user()
	out := toy.record(program)
	assert.Equal(t, outcome{stdout: unlisted}, out.own())
	assert.Contains(t, out.stderr, "ABI")
	assert.Empty(t, toy.report().Spans)
	assert.Contains(t, strings.Join(toy.report().Notes, "\n"), "ABI")
	toy.assertDoctor("", []string{program}, 2, `UNKNOWN MPI +runs on /.*libtoy.so, whose ABI is not evident`)
}

func TestAnMPIThatIsLinkedInIsNamed(t *testing.T) {
	toy := newShell(t).toyMPI("gcc")
	program := toy.build("static", "toy_user.c",
		toy.build("a.o", "toy.c", "-c"), toy.build("b.o", "toy.c", "-c", "-DBINDING"), toy.build("c.o", "toy.c", "-c", "-DPLUGIN"))
	const why = "static has MPI linked in statically"
	for _, command := range [][]string{{program}, {"env", "A=b", program}} {
		out := toy.record(command...)
		assert.Equal(t, outcome{stdout: unlisted}, out.own())
		assert.Contains(t, out.stderr, why)
	}
	toy.assertDoctor("", []string{program}, 1, `FAIL +MPI +`+why)
}

func TestAProbeForMPIThatCannotLoadIsNamed(t *testing.T) {
	toy := newShell(t).toyMPI("gcc")
	out := toy.record("--sample=off", "env", "WEFT_MPI_PROBE=/absent/libweft.so", toy.user())
	assert.Equal(t, outcome{stdout: unlisted}, out.own())
	assert.Regexp(t, "^\\S+user: weft cannot trace this program's MPI: /absent/libweft.so: cannot open[^\n]*\nweft: no events", out.stderr)
}

func TestWhatIsPreloaded(t *testing.T) {
	s := newShell(t)
	own := s.compileText("int own;", "-shared")
	require.NoError(t, os.Rename(own, s.path("own.so")))
	s.env = append(s.env, "LD_PRELOAD="+s.path("own.so"))
	nested := weftPath + " record -o inner.weft"
	for flags, want := range map[string]string{
		"":                             "libweft-preload.so libweft-mpi.so own.so libweft.so",
		"--only mpi.p2p":               "libweft-mpi.so own.so libweft.so",
		"--exclude ompt":               "libweft-mpi.so own.so libweft.so",
		"--exclude mpi":                "libweft-preload.so own.so",
		"--exclude ompt,mpi":           "own.so",
		nested:                         "libweft-preload.so libweft-mpi.so own.so libweft.so",
		nested + " --exclude mpi":      "libweft-preload.so own.so",
		nested + " --exclude ompt,mpi": "libweft-preload.so libweft-mpi.so own.so",
	} {
		out := s.record(append(strings.Fields(flags), "sh", "-c", `printf %s "$LD_PRELOAD:$WEFT_MPI_PROBE"`)...)
		var got []string
		for path := range strings.SplitSeq(strings.TrimSuffix(out.stdout, ":"), ":") {
			got = append(got, filepath.Base(path))
		}
		assert.Equal(t, want, strings.Join(got, " "), flags)
	}
}
