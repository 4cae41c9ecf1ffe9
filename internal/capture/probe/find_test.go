//go:build linux

package probe

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// shell runs a script in a folder, under a umask that lets only the owner write.
func shell(t *testing.T, dir, script string, args ...string) {
	cmd := exec.Command("sh", append([]string{"-ec", "umask 022; " + script, "sh"}, args...)...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s: %s", script, output)
}

// faults are scripts that spoil a folder of probes, and what is then said of it.
var faults = map[string]string{
	"rm libweft.so":                        "libweft.so: no such file",
	"rm weft-probes":                       "weft-probes: no such file",
	"echo amd64 0 >weft-probes":            "they are of another version of weft",
	"sed -i 's/^[^ ]*/ppc64/' weft-probes": "they are for ppc64, not " + runtime.GOARCH,
	"chmod 666 libweft.so":                 "anyone can write .*/libweft.so",
	"chmod 777 .":                          "anyone can write ",
}

func TestProbesThatTheUserNames(t *testing.T) {
	cc := isolate(t)
	built := mustFind(t, nil)
	t.Chdir(t.TempDir())
	here, err := os.Getwd()
	require.NoError(t, err)
	find := func(name, spoil string) (Folder, error) {
		shell(t, here, `rm -rf "$2"; cp -R "$1" "$2"; cd "$2"; `+spoil, built, name)
		t.Setenv("WEFT_PROBES", name)
		return Find(nil)
	}

	folder, err := find("probes", "")
	require.NoError(t, err)
	assert.Equal(t, Folder{Dir: filepath.Join(here, "probes"), Libraries: []string{Name}, Origin: Named}, folder)
	for spoil, want := range faults {
		_, err := find("probes", spoil)
		assert.Regexp(t, "WEFT_PROBES.*"+want, err, spoil)
	}
	_, err = find("a:b", "")
	require.ErrorContains(t, err, "cannot hold the ':'")
	assert.Equal(t, 1, cc.builds(t), "no cache stands in for them")
}

func TestProbesBesideTheExecutable(t *testing.T) {
	isolate(t)
	cached := mustFind(t, nil)
	self, err := os.Executable()
	require.NoError(t, err)
	beside := filepath.Join(filepath.Dir(self), shippedName)
	require.NoDirExists(t, beside)
	t.Cleanup(func() { os.RemoveAll(beside) })
	find := func(spoil string) (Folder, error) {
		shell(t, "/", `rm -rf "$2"; cp -R "$1" "$2"; cd "$2"; `+spoil, cached, beside)
		return Find(nil)
	}

	folder, err := find("")
	require.NoError(t, err)
	assert.Equal(t, Folder{Dir: beside, Libraries: []string{Name}, Origin: Shipped}, folder)
	for spoil, want := range faults {
		folder, err := find(spoil)
		require.NoError(t, err)
		assert.Equal(t, cached, folder.Dir, spoil)
		assert.Equal(t, Cache, folder.Origin, spoil)
		assert.Regexp(t, "were skipped: .*"+want, folder.PassedOver, spoil)
	}

	t.Setenv("CC", "no-such-cc")
	t.Setenv("WEFT_CACHE", t.TempDir())
	_, err = find("rm libweft.so")
	assert.Regexp(t, "was not found.*were skipped", err)

	t.Setenv("WEFT_CFLAGS", "-g")
	_, err = find("")
	assert.Regexp(t, "was not found.*WEFT_PROBES to DIR$", err, "flags ask for a build of the user's own")
}

// The system tests have the cases that need root: other owners, and file systems that are noexec or read-only.
func TestOnlyACacheThatNoOtherUserCanChangeIsUsed(t *testing.T) {
	isolate(t)
	built := mustFind(t, nil)
	t.Setenv("CC", "no-such-cc")
	long := strings.Repeat("x", longestFolder)
	for name, test := range map[string]struct {
		spoil, cache string
		refusal      string // empty if the cache is used
	}{
		"the user's own":         {"", "cache", ""},
		"in a sticky folder":     {"chmod 1777 .", "cache", ""},
		"behind a link":          {"ln -s cache link", "link", ""},
		"anyone's":               {"chmod 777 cache", "cache", "other users can write .*/cache$"},
		"in anyone's folder":     {"chmod 777 .", "cache", `other users can write .*/\d+$`},
		"a link to anyone's":     {"chmod 777 cache; ln -s cache link", "link", "other users can write .*/cache$"},
		"with anyone's probes":   {"chmod 777 cache/*", "cache", `other users can write .*/probes-\w+$`},
		"with anyone's library":  {"chmod 666 cache/*/libweft.so", "cache", "other users can write .*/libweft.so$"},
		"with a linked library":  {`ln -sf "$1"/libweft.so cache/*/`, "cache", "libweft.so is a link$"},
		"with a colon":           {"mv cache a:b", "a:b", "cannot hold the ':'"},
		"with a dollar":          {"mv cache '$LIB'", "$LIB", `cannot hold the '\$'`},
		"too long for a preload": {"mv cache " + long, long, "too long a path for the loader"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			shell(t, dir, `mkdir cache; cp -R "$1" cache; `+test.spoil, built)
			t.Setenv("WEFT_CACHE", filepath.Join(dir, test.cache))
			found, err := findDir(nil)
			if test.refusal != "" {
				assert.Regexp(t, "was not found.*a cache was skipped because .*"+test.refusal, err)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, filepath.Join(dir, "cache", filepath.Base(built)), found)
		})
	}
}
