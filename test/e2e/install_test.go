//go:build linux

package e2e

import (
	"debug/buildinfo"
	"debug/elf"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

const module, tag = "github.com/weft/weft", "v1.2.3"

// must has no time limit of its own, since a first build compiles all of Go's library.
func (s *shell) must(program string, args ...string) string {
	s.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(s.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, append(os.Environ(), s.env...), &stderr
	stdout, err := cmd.Output()
	require.NoError(s, err, "%s %v: %s", program, args, &stderr)
	return strings.TrimSpace(string(stdout))
}

// withOrigin returns a new shell with a tagged repository in the folder "origin", of all that
// git would take from the checkout. That need not be a repository itself.
func (s *shell) withOrigin(t *testing.T) *shell {
	s = &shell{T: t, dir: t.TempDir(), env: slices.Clone(s.env)}
	checkout, err := filepath.Abs("../..")
	require.NoError(t, err)
	s.must("git", "init", "-q", "origin")
	s.must("git", "-C", "origin", "--work-tree", checkout, "add", "--all")
	s.must("git", "-C", "origin", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-qm", "Release")
	s.must("git", "-C", "origin", "tag", tag)
	s.must("git", "-C", "origin", "reset", "-q", "--hard")
	return s
}

// assertInstalled uses all that is embedded: the probes' sources, the header and the page.
func (s *shell) assertInstalled(weft string) {
	require.NoError(s, os.RemoveAll(s.path("origin")))
	s.env = append(s.env, "WEFT_CACHE="+s.path("cache"))
	assert.Regexp(s, "^weft "+tag+" ", s.must(weft, "--version"))
	assert.Equal(s, "20", s.must(weft, "run", "-o", trace, "--html", "page.html", "--", s.compile("gcc", "regions.c")))
	assert.Equal(s, map[int]int{s.lineOf("regions.c", "region"): 10}, counts(s.wholeReport(), "parallel", line))
	assert.Contains(s, string(s.read("page.html")), "uPlot")
	assert.Regexp(s, `ok +C and C\+\+`, s.must(weft, "doctor"))
}

// The two take turns, so that the second finds most packages compiled.
func TestInstalling(t *testing.T) {
	native.Require(t, "git", "make")
	s := newShell(t, "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
	t.Run("from an archive", func(t *testing.T) { s.withOrigin(t).installArchive() })
	t.Run("with go from a git URL", func(t *testing.T) { s.withOrigin(t).installWithGo() })
}

func (s *shell) installArchive() {
	old := newOldSystem(s, "2.17")
	s.must("make", "-C", "origin", "dist", "DIST="+s.dir, "PLATFORMS=linux/"+runtime.GOARCH)
	name := "weft-" + tag + "-linux-" + runtime.GOARCH
	assert.Equal(s, name+".tar.gz: OK", s.must("sha256sum", "-c", "SHA256SUMS"))
	s.must("tar", "-xf", name+".tar.gz")
	weft := s.path(name + "/weft")
	s.assertInstalled(weft)
	s.assertNeedOnlyGlibc217(name + "/weft-probes")

	s.leaveOnPath("/bin/sh", weft)
	s.assertTracesOn(old, s.path("path/weft"))
	assert.Regexp(s, `note +compiler .*built already.*\nok +probes +`+s.path(name)+`/weft-probes\n`, s.must(weft, "doctor"))
	assert.NoDirExists(s, s.path("cache"))

	binary, err := elf.Open(weft)
	require.NoError(s, err)
	defer binary.Close()
	assert.Nil(s, binary.Section(".interp"), "it is static")
	info, err := buildinfo.ReadFile(weft)
	require.NoError(s, err)
	require.NotEmpty(s, info.Deps)
	wanted := []string{"LICENSE", "README.md", "docs/tracing.md", "docs/report.png", "examples/sql/*.sql", "completions/weft.bash", "licenses/uplot/LICENSE", "licenses/go/LICENSE", "weft-probes/weft.h"}
	for _, linked := range info.Deps {
		wanted = append(wanted, "licenses/"+linked.Path+"/L[Ii][Cc]*")
	}
	for _, pattern := range wanted {
		found, err := fs.Glob(os.DirFS(s.path(name)), pattern)
		require.NoError(s, err)
		assert.NotEmpty(s, found, pattern)
	}
}

// leaveOnPath makes a node with no compiler: PATH has only links to the programs.
func (s *shell) leaveOnPath(programs ...string) {
	require.NoError(s, os.Mkdir(s.path("path"), 0o755))
	for _, program := range programs {
		require.NoError(s, os.Symlink(program, s.path("path/"+filepath.Base(program))))
	}
	s.env = append(s.env, "PATH="+s.path("path"), "CC=")
}

func (s *shell) installWithGo() {
	// A module cache of its own keeps the made-up version out of the user's, which serves it the other modules.
	s.must("go", "-C", "origin", "mod", "download")
	s.env = append(s.env, "GOPROXY=file://"+s.must("go", "env", "GOMODCACHE")+"/cache/download", "GOSUMDB=off", "GOPRIVATE="+module,
		"GOMODCACHE="+s.path("modules"), "GOBIN="+s.path("bin"), "GOFLAGS=-trimpath -modcacherw", "CGO_ENABLED=0", "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+s.path("origin")+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	s.must("go", "install", module+"/cmd/weft@"+tag)
	require.NoError(s, os.RemoveAll(s.path("modules")))
	s.assertInstalled(s.path("bin/weft"))
}

func TestAWarmCacheServesWhateverCCSays(t *testing.T) {
	s := newShell(t)
	program, warm := s.compile("gcc", "regions.c"), s.builtProbes()
	s.leaveOnPath()
	for _, compiler := range []string{"", "no-such-cc", "/bin/false --flag"} {
		s.env = append(s.env, "CC="+compiler)
		require.Equal(t, outcome{stdout: "20\n"}, s.record(program), compiler)
		assert.Equal(t, 10, s.wholeReport().count("parallel"), compiler)
		out := s.weft("doctor", program)
		assert.Zero(t, out.status, out.stdout)
		assert.Regexp(t, `note +compiler .*built already.*\nok +probes +`+warm+`\n`, out.stdout)
	}

	s.env = append(s.env, "CC=", "WEFT_CACHE="+s.path("cold"))
	const remedy = `"cc".* was not found.*weft probes DIR.*WEFT_PROBES`
	out := s.record(program)
	assert.Equal(t, outcome{stderr: out.stderr, status: statusCannotRecord}, out)
	assert.Regexp(t, remedy, out.stderr)
	out = s.weft("doctor", program)
	assert.Equal(t, 1, out.status)
	assert.Regexp(t, `note +compiler .*cannot build the probes.*\nFAIL +probes .*`+remedy, out.stdout)
}

// Sites that use Intel's compiler set CC to it, and their scripts also start programs that it did not build.
func TestProbesThatIcxBuilds(t *testing.T) {
	s := newShell(t, "CC="+native.Intel(t, "bin/icx"))
	s.env = append(s.env, "WEFT_CACHE="+s.path("cache"), "LD_LIBRARY_PATH="+s.dir)
	require.NoError(t, os.Symlink(native.Intel(t, "lib/libintlc.so.5"), s.path("libintlc.so.5")))
	require.Equal(t, outcome{stdout: "20\n"}, s.record("sh", "-c", s.compile("gcc", "regions.c")))
	assert.Equal(t, 10, s.wholeReport().count("parallel"))
}

func TestProbesBesideTheExecutable(t *testing.T) {
	s := newShell(t)
	native.RequireRoot(t)
	cached := s.builtProbes()
	s.must("cp", weftPath, "weft")
	const setUp = `rm -rf weft-probes; cp -r "$0" weft-probes; chown 0 weft; `
	beside := `\nok +probes +` + s.path("weft-probes") + `\n`
	passedOver := func(why string) string {
		return `note +probes .*skipped: .*` + why + `.*\nok +probes +` + cached + `\n`
	}
	for spoil, want := range map[string]string{
		"true":                                  beside,
		"chown -R 1234 weft weft-probes":        beside,
		"chown -R 1234 weft-probes":             passedOver("belongs to another user"),
		"chmod 666 weft-probes/libweft.so":      passedOver("anyone can write"),
		"rm weft-probes/libxptifw.so.1":         passedOver("libxptifw.so.1: no such file"),
		"echo amd64 0 >weft-probes/weft-probes": passedOver("another version of weft"),

		"echo damaged >weft-probes/libweft-swap.so":         `FAIL +probes .*libweft-swap.so.*unpack this weft's archive again`,
		"rm weft-probes/libweft.so; export WEFT_CACHE=cold": `FAIL +probes .*WEFT_PROBES.*skipped.*libweft.so: no such file`,
		"export WEFT_CFLAGS=-g":                             `FAIL +probes .*"no-such-cc".* was not found`,
		`cp -r weft-probes named; export WEFT_PROBES=named`: `\nok +probes +` + s.path("named") + `\n`,
	} {
		out := s.run("sh", "-ec", setUp+spoil+"; CC=no-such-cc ./weft doctor", cached)
		assert.Regexp(t, want, out.stdout, "%s: %s", spoil, out.stderr)
		assert.Equal(t, strings.HasPrefix(want, "FAIL"), out.status != 0, spoil)
	}
}
