//go:build linux

package probe

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

func TestOnlyProbesThatLoadAnywhereServeAnotherCompiler(t *testing.T) {
	native.Require(t, "gcc")
	for name, test := range map[string]struct {
		flags    string // which a wrapper adds, as mpicc does
		inCC     string
		isShared bool
	}{
		"a library that is not used": {flags: "-lgomp", isShared: true},
		"a library that is needed":   {flags: "-Wl,--no-as-needed -lgomp"},
		"a symbol of no library":     {flags: "-fsanitize-coverage=trace-pc"},
		"a flag in CC":               {inCC: " -march=native"},
	} {
		t.Run(name, func(t *testing.T) {
			wrapper := filepath.Join(t.TempDir(), "cc")
			require.NoError(t, os.WriteFile(wrapper, []byte(`exec gcc -Wl,--no-as-needed "$@" -O0 `+test.flags), 0o644))
			t.Setenv("WEFT_CACHE", t.TempDir())
			t.Setenv("CC", "sh "+wrapper+test.inCC)
			built, err := findDir(nil)
			require.NoError(t, err)

			require.NoError(t, os.Remove(wrapper))
			again, err := findDir(nil)
			require.NoError(t, err)
			assert.Equal(t, built, again)

			t.Setenv("CC", "no-such-cc")
			_, err = findDir(nil)
			assert.Equal(t, test.isShared, err == nil, "%v", err)
		})
	}
}

func mustFind(t *testing.T, parts []Part) string {
	dir, err := findDir(parts)
	require.NoError(t, err)
	return dir
}

// fallback returns the cache that is tried after WEFT_CACHE.
func fallback() string { return filepath.Join(os.TempDir(), fmt.Sprint("weft-", os.Geteuid())) }

func TestManyFirstUsesBuildOnce(t *testing.T) {
	cc := isolate(t)
	found := make([]string, 8)
	var users sync.WaitGroup
	for i := range found {
		users.Go(func() {
			dir, err := findDir(nil)
			assert.NoError(t, err)
			found[i] = dir
		})
	}
	users.Wait()
	assert.Equal(t, 1, cc.builds(t))
	name := filepath.Base(found[0])
	assert.Equal(t, []string{name, name + ".lock"}, namesIn(t, os.Getenv("WEFT_CACHE")))
	for _, dir := range found {
		assert.Equal(t, found[0], dir)
	}
}

func TestTheCacheHasAFolderForEachSourceAndFlags(t *testing.T) {
	cc := isolate(t)
	plain := mustFind(t, nil)
	withParts := mustFind(t, sampleParts())
	t.Setenv("WEFT_CFLAGS", "-g")
	withFlags := mustFind(t, nil)
	assert.Len(t, map[string]bool{plain: true, withParts: true, withFlags: true}, 3)

	t.Setenv("WEFT_CFLAGS", " -g ")
	assert.Equal(t, withFlags, mustFind(t, nil))
	t.Setenv("WEFT_CFLAGS", "")
	assert.Equal(t, plain, mustFind(t, nil))
	assert.Equal(t, 3, cc.builds(t))
}

func TestAFolderThatLostALibraryIsBuiltAgain(t *testing.T) {
	cc := isolate(t)
	dir := mustFind(t, nil)
	require.NoError(t, os.Remove(filepath.Join(dir, Name)))
	assert.Equal(t, dir, mustFind(t, nil))
	assert.FileExists(t, filepath.Join(dir, Name))
	assert.Equal(t, 2, cc.builds(t))
}

func TestAFullCacheIsPassedOverButABadCompilerIsNot(t *testing.T) {
	isolate(t)
	cc := useCompiler(t, `exit 1`)
	_, err := findDir(nil)
	require.ErrorContains(t, err, "could not build")
	assert.Equal(t, 1, cc.calls(t, "-c runtime-all.c"))

	useCompiler(t, `case $PWD in "$WEFT_CACHE"/*) echo "Disk quota exceeded"; exit 1;; esac; exec gcc "$@" -O0`)
	assert.Equal(t, fallback(), filepath.Dir(mustFind(t, nil)))
}

func TestTheCacheMustBeAFolder(t *testing.T) {
	isolate(t)
	t.Setenv("WEFT_CACHE", "cache_test.go")
	_, err := findDir(nil)
	assert.EqualError(t, err, "cannot store the probes: cache_test.go is not a folder; set WEFT_CACHE to one")
}

func TestALibraryForPreloadingHasNoSpaceInItsPath(t *testing.T) {
	isolate(t)
	plain := t.TempDir()
	path, err := ForPreloading(plain, "libearly.so")
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(plain, "libearly.so"), path)

	spaced := filepath.Join(plain, "two words")
	t.Setenv("WEFT_CACHE", spaced)
	require.NoError(t, os.Mkdir(spaced, 0o700))
	_, err = ForPreloading(spaced, "libearly.so")
	require.ErrorIs(t, err, os.ErrNotExist)

	copies := make(map[string]bool)
	for _, content := range []string{"old", "new", "old"} {
		require.NoError(t, os.WriteFile(filepath.Join(spaced, "libearly.so"), []byte(content), 0o600))
		path, err := ForPreloading(spaced, "libearly.so")
		require.NoError(t, err)
		assert.True(t, strings.HasPrefix(path, fallback()+"/preload-"), path)
		copied, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, content, string(copied))
		copies[path] = true
	}
	assert.Len(t, copies, 2)
}

func findDir(parts []Part) (string, error) {
	folder, err := Find(parts)
	return folder.Dir, err
}
