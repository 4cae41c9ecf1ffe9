//go:build linux

package dispatcher

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

// intel2026 returns the path of oneAPI 2026's dispatcher.
func intel2026(t *testing.T) string { return native.Tool(t, "xpti-2026/lib/"+aliasName) }

func TestDetailLevelsAreIntels(t *testing.T) {
	t.Parallel()
	ours, intels := library(t), intel2026(t)
	program := native.Build(t, "gcc", "detail", "testdata/detail.c", intels)
	subscriber := func(flags ...string) string {
		return native.Build(t, "gcc", "subscriber.so", append(flags, "-shared", "-fPIC", "testdata/detail_subscriber.c")...)
	}
	wanting := func(level int) string { return subscriber(fmt.Sprint("-DLEVEL=", level), "-DRESULT=true") }
	old, none, basic, verbose := subscriber(), wanting(0), wanting(1), wanting(3)
	for _, c := range []struct {
		name        string
		subscribers []string
		level       int
	}{
		{"no subscriber", nil, 0},
		{"one that cannot be asked", []string{old}, 2},
		{"one that wants nothing", []string{none}, 0},
		{"one that wants less", []string{basic}, 1},
		{"one that wants more", []string{verbose}, 3},
		{"one that wants an unknown level", []string{wanting(255)}, 255},
		{"one that returns false", []string{subscriber("-DLEVEL=1", "-DRESULT=false")}, 1},
		{"two that want less", []string{basic, none}, 1},
		{"one that cannot be asked counts as normal", []string{basic, old}, 2},
		{"the highest wins", []string{basic, verbose, old, none}, 3},
	} {
		t.Run(c.name, func(t *testing.T) {
			under := func(dispatcher string) string {
				stdout, stderr, err := run(program, []string{
					"LD_LIBRARY_PATH=" + filepath.Dir(dispatcher), "XPTI_SUBSCRIBERS=" + strings.Join(c.subscribers, ","),
				})
				require.NoError(t, err, stderr)
				return stdout
			}
			got := under(ours)
			assert.Contains(t, got, fmt.Sprintf("announced=%d\n", c.level))
			assert.Equal(t, under(intels), got)
		})
	}
}

func soname(t *testing.T, path string) string {
	file, err := elf.Open(path)
	require.NoError(t, err)
	defer file.Close()
	names, err := file.DynString(elf.DT_SONAME)
	require.NoError(t, err)
	require.Len(t, names, 1)
	return names[0]
}

func TestBothSONAMEsLeadToOneDispatcher(t *testing.T) {
	t.Parallel()
	ours, alias := library(t), filepath.Join(folder, aliasName)
	intelsOld, intelsNew := native.Intel(t, "lib/"+Name), intel2026(t)
	assert.Equal(t, soname(t, intelsOld), soname(t, ours))
	assert.Equal(t, soname(t, intelsNew), soname(t, alias))

	runtime := buildRuntime(t, "-DNOTIFY")
	listener := func(dispatcher string) string {
		return native.Build(t, "gcc", "listener.so", "-shared", "-fPIC", "testdata/listener.c", dispatcher, "-Wl,-rpath,"+filepath.Dir(dispatcher))
	}
	subscribers := "XPTI_SUBSCRIBERS=" + listener(intelsOld) + "," + listener(intelsNew)
	under := func(dispatcher string) (stdout, stderr string) {
		stdout, stderr, err := run(runtime, []string{
			subscribers, "XPTI_FRAMEWORK_DISPATCHER=" + dispatcher, "LD_LIBRARY_PATH=" + filepath.Dir(intelsNew),
		})
		require.NoError(t, err, stderr)
		return stdout, stderr
	}
	for _, dispatcher := range []string{ours, alias} {
		stdout, stderr := under(dispatcher)
		assert.Equal(t, "enabled 1\nheard news\nheard news\n", stdout, dispatcher)
		assert.Empty(t, stderr)
	}

	t.Run("without the alias, the subscriber that needs it is named", func(t *testing.T) {
		content, err := os.ReadFile(ours)
		require.NoError(t, err)
		alone := filepath.Join(t.TempDir(), Name)
		require.NoError(t, os.WriteFile(alone, content, 0o755))
		stdout, stderr := under(alone)
		assert.Equal(t, "enabled 1\nheard news\n", stdout)
		assert.Regexp(t, `^weft: the XPTI subscriber \S+ will miss notifications, .*XPTI_FRAMEWORK_DISPATCHER=\S+/libxptifw.so.1\n$`, stderr)
	})
}
