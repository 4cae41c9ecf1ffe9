//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

// withMounts runs two scripts with mounts of their own. The first must succeed.
func (s *shell) withMounts(setUp, script string, args ...string) outcome {
	native.RequireRoot(s)
	return s.run("unshare", append([]string{"--mount", "sh", "-c", "set -e; " + setUp + "; set +e; " + script, "sh"}, args...)...)
}

// builtProbes returns the folder of the probes that the tests share.
func (s *shell) builtProbes() string {
	out := s.record("sh", "-c", `printf %s "$WEFT_PROBE"`)
	require.Zero(s, out.status, out.stderr)
	return filepath.Dir(out.stdout)
}

func TestCachesThatAreUnfit(t *testing.T) {
	s := newShell(t)
	native.RequireRoot(t)
	program, probes := s.compile("gcc", "regions.c"), s.builtProbes()
	// Each case starts with built probes in ./cache and in the caches of ./tmp and /var/tmp.
	const setUp = `mount -t tmpfs tmp /var/tmp; mount -t tmpfs -o mode=755 work "$PWD"; cd "$PWD"; probes=$1; shift
		for root in cache tmp/weft-0 /var/tmp/weft-0; do mkdir -p $root; cp -r "$probes" $root; done
		export WEFT_CACHE=cache TMPDIR=$PWD/tmp; deep=$(printf %0200d/ 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
		freeze() { mount --bind $2 $2; mount -o remount,bind,$1 $2; }; `
	const cache, temporary, last = "/cache/probes-", "/tmp/weft-0/probes-", "/var/tmp/weft-0/probes-"
	for _, test := range []struct{ name, spoil, used string }{
		{"read-only", "freeze ro cache", cache},
		{"read-only and empty", "rm -r cache/*; freeze ro cache", temporary},
		{"full", "mount -t tmpfs -o size=16k,mode=700 full cache", temporary},
		{"noexec", "freeze noexec cache", temporary},
		{"noexec, like TMPDIR", "freeze noexec cache; freeze noexec tmp", last},
		{"another's", "chown 1234 cache", temporary},
		{"in another's folder", "mkdir above; mv cache above; chown 1234 above; WEFT_CACHE=above/cache", temporary},
		{"a link to another's", "mv cache real; chown 1234 real; ln -s real cache", temporary},
		{"with another's probes", "chmod 1777 cache; chown 1234 cache/*", temporary},
		{"with another's library", "chown 1234 cache/*/libweft.so", temporary},
		{"anyone's", "chmod 777 cache", temporary},
		{"with anyone's library", "chmod 666 cache/*/libweft-preload.so", temporary},
		{"a shared group's", "chgrp 1234 cache; chmod 775 cache", temporary},
		{"the user's own group's", "chmod 775 cache", cache},
		{"another's, like TMPDIR's", "chown 1234 cache tmp/weft-0", last},
		{"with no home", "unset WEFT_CACHE HOME XDG_CACHE_HOME", temporary},
		{"with a colon", "mv cache a:b; WEFT_CACHE=a:b", temporary},
		{"with a dollar", `mv cache '$LIB'; WEFT_CACHE='$LIB'`, temporary},
		{"long", "mkdir -p $deep; mv cache $deep; WEFT_CACHE=$deep/cache", temporary},
		{"with a long TMPDIR", "chown 1234 cache; mkdir -p $deep; TMPDIR=$PWD/$deep", last},
		{"prebuilt in anyone's folder", "chmod 777 .; mv cache/* built; export WEFT_PROBES=built", "/built/"},
		{"prebuilt and read-only", "mv cache/* built; chown -R 1234 built; freeze ro built; export WEFT_PROBES=built", "/built/"},
	} {
		out := s.withMounts(setUp+test.spoil, `"$1" record -o /proc/self/fd/3 sh -c 'echo "$WEFT_PROBE"; "$0"; exit 3' "$2" 3>"$3"`,
			probes, weftPath, program, filepath.Join(filepath.Dir(program), trace))
		require.Equal(t, outcome{stdout: out.stdout, status: 3}, out, test.name)
		if test.used != last {
			test.used = s.dir + test.used
		}
		assert.Regexp(t, "^"+test.used+".*libweft.so\n20\n$", out.stdout, test.name)
		assert.Equal(t, 10, s.reportOf(filepath.Join(filepath.Dir(program), trace)).count("parallel"), test.name)
	}

	for spoil, want := range map[string]string{
		"chmod 777 cache; rm -r tmp/weft-0/*; export CC=absent":                                                                                 `"absent".* was not found.*skipped.*other users can write .*/cache`,
		"chown 1234 cache tmp/weft-0; freeze noexec /var/tmp; mount --rbind /tmp /tmp; mount -o remount,bind,ro /tmp; export WEFT_CFLAGS=-DNEW": "cache belongs to another user.*mounted noexec.*set WEFT_CACHE.*WEFT_PROBES",
		"mv cache/* built; chmod 666 built/libweft.so; export WEFT_PROBES=built":                                                                "anyone can write .*libweft.so",
		"mv cache/* built; freeze noexec built; export WEFT_PROBES=built":                                                                       "mounted noexec",
	} {
		out := s.withMounts(setUp+spoil, `"$1" record env echo ran`, probes, weftPath)
		assert.Equal(t, outcome{stderr: out.stderr, status: statusCannotRecord}, out, spoil)
		assert.Regexp(t, want, out.stderr)
	}
}

// There, the folders of root and of every other user show as nobody's.
func TestAnothersCacheInAContainerWithoutPrivileges(t *testing.T) {
	s := newShell(t)
	out := s.withMounts(`mount -t tmpfs tmp /var/tmp; cd /var/tmp; cp "$2" weft; chmod 755 weft
		for root in theirs weft-0; do mkdir $root; cp -r "$1" $root; chown -R 1234:1234 $root; done; chown 4321 theirs; chmod 1777 theirs`,
		`WEFT_CACHE=theirs TMPDIR=/var/tmp setpriv --reuid 1234 --regid 1234 --clear-groups unshare --map-root-user \
			./weft record -o /dev/null sh -c 'echo "$WEFT_PROBE"'`, s.builtProbes(), weftPath)
	require.Zero(t, out.status, out.stderr)
	assert.Regexp(t, "^/var/tmp/weft-0/probes-", out.stdout)
}

// The probes are really built, with a umask that would let anyone write them.
func TestAFirstUseWithAwkwardPaths(t *testing.T) {
	s := newShell(t)
	native.RequireOpenMP(t)
	const folder = "two  words: 'a', $b;"
	long := s.path(strings.Repeat(strings.Repeat("long ", 40)+"/", 15))
	require.NoError(t, os.MkdirAll(long, 0o700))
	require.NoError(t, os.Mkdir(s.path(folder), 0o700))
	s.env = append(s.env, "TMPDIR="+long, "WEFT_CACHE="+s.path("a new cache/of mine"))
	programs := []string{folder + "/by gcc", folder + "/by clang"}
	for i, compiler := range []string{"gcc", native.Clang} {
		require.NoError(t, os.Rename(s.compile(compiler, "regions.c"), s.path(programs[i])))
	}
	output := folder + "/a trace.weft"
	out := s.run("sh", slices.Concat([]string{"-c", `umask 0; exec "$@"`, "sh", weftPath, "record", "-o", output,
		"sh", "-c", `"$0"; "$1"; echo "$WEFT_PROBE"; exit 3`}, programs)...)
	require.Equal(t, outcome{stdout: out.stdout, status: 3}, out)
	assert.Regexp(t, "^20\n20\n.*/a new cache/of mine/probes-", out.stdout)
	assert.Equal(t, map[int]int{s.lineOf("regions.c", "region"): 20}, counts(s.reportOf(output), "parallel", line))
}
