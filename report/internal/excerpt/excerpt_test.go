package excerpt_test

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/report/internal/excerpt"
)

func write(t *testing.T, dir string, files map[string]string) string {
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func open(t *testing.T, dir string) *excerpt.Folder {
	f, err := excerpt.Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { f.Close() })
	return f
}

// found returns the path of the file that was read, or why none was.
func found(f *excerpt.Folder, file string, line int) string {
	e, err := f.Around(file, line)
	if err != nil {
		return err.Error()
	}
	return e.Path
}

func TestAPathFromAnotherMachineIsMatchedByItsEnd(t *testing.T) {
	f := open(t, write(t, t.TempDir(), map[string]string{"main.c": "x", "a/util.c": "x", "b/util.c": "x", "src/b/util.c": "x", "src/only.c": "x"}))
	for traced, want := range map[string]string{
		"/build/main.c":           "main.c",
		"/build/a/util.c":         "a/util.c",
		"/build/src/b/util.c":     "src/b/util.c",
		"/build/out/../a/util.c":  "a/util.c",
		"../../a/util.c":          "a/util.c",
		`C:\build\a\util.c`:       "a/util.c",
		"only.c":                  "src/only.c",
		"util.c":                  "it could be a/util.c or b/util.c",
		"b/util.c":                "it could be b/util.c or src/b/util.c",
		"/build/data/util.c":      "no file in the folder has a path that fits util.c",
		"/usr/include/sys/only.c": "no file in the folder has a path that fits only.c",
		"/build/domain.c":         "no file in the folder has a path that fits domain.c",
	} {
		assert.Equal(t, want, found(f, traced, 1), traced)
	}
}

func TestOnlyRegularFilesBeneathTheFolderAreRead(t *testing.T) {
	outside := write(t, t.TempDir(), map[string]string{"private.c": "x", "app/.env": "x", "app/.git/config": "x", "app/later.c": "x", "app/piped.c": "x"})
	dir := filepath.Join(outside, "app")
	require.NoError(t, os.Symlink("../private.c", filepath.Join(dir, "link.c")))
	require.NoError(t, os.Symlink("..", filepath.Join(dir, "up")))
	require.NoError(t, syscall.Mkfifo(filepath.Join(dir, "pipe.c"), 0o600))
	f := open(t, dir)
	for _, traced := range []string{filepath.Join(outside, "private.c"), "../private.c", "up/private.c", "link.c", "pipe.c", ".env", ".git/config", "", "/"} {
		assert.Contains(t, found(f, traced, 1), "no file in the folder", traced)
	}

	require.NoError(t, os.Rename(filepath.Join(dir, "link.c"), filepath.Join(dir, "later.c")))
	require.NoError(t, os.Rename(filepath.Join(dir, "pipe.c"), filepath.Join(dir, "piped.c")))
	assert.Equal(t, "later.c cannot be read", found(f, "later.c", 1))
	assert.Equal(t, "piped.c is not a regular file", found(f, "piped.c", 1))

	_, err := excerpt.Open(filepath.Join(outside, "private.c"))
	assert.ErrorContains(t, err, "not a directory")
}

func TestTheLinesAroundOne(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{
		"a.c": strings.Join(strings.Split("abcdefghijklmn", ""), "\r\n"), "wide.c": "x" + strings.Repeat("é", 100_000), "a.o": "\x7fELF\x00\n", "huge.c": "",
	})
	f := open(t, dir)
	for line, want := range map[int]struct {
		first int
		lines string
	}{1: {1, "abcdef"}, 7: {2, "bcdefghijkl"}, 14: {9, "ijklmn"}} {
		e, err := f.Around("a.c", line)
		require.NoError(t, err)
		assert.Equal(t, excerpt.Excerpt{Path: "a.c", First: want.first, Lines: strings.Split(want.lines, "")}, e)
	}
	e, err := f.Around("wide.c", 1)
	require.NoError(t, err)
	assert.Equal(t, []string{"x" + strings.Repeat("é", 119) + "..."}, e.Lines)

	assert.Equal(t, "a.c ends before line 15, so it is not the file that was compiled", found(f, "a.c", 15))
	assert.Contains(t, found(f, "a.c", math.MaxInt), "ends before line")
	assert.Equal(t, "a.o is not text", found(f, "a.o", 1))
	write(t, dir, map[string]string{"huge.c": strings.Repeat("x", 65<<20)})
	assert.Equal(t, "huge.c is too large", found(f, "huge.c", 2))
}
