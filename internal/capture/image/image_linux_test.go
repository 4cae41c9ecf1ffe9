package image

import (
	"fmt"
	"os"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyUnchangedCodeAndConstantsAreEvicted(t *testing.T) {
	entry := func(span, permissions string, inode, changed int) string {
		return fmt.Sprintf("%s %s 00000000 fe:00 %d   /a-b c\nRss:   8 kB\nAnonymous:    %d kB\nSwap:   0 kB\nVmFlags: rd\n", span, permissions, inode, changed)
	}
	before, text := entry("1000-2000", "r--p", 7, 0), entry("2000-4000", "r-xp", 7, 0)
	for next, want := range map[string][]uintptr{
		entry("4000-5000", "r--p", 7, 0) + entry("5000-6000", "r--p", 7, 0): {0x2000, 0x4000},
		entry("4000-5000", "r--p", 7, 4):                                    {0x2000},
		entry("4000-5000", "r--p", 7, 0) + "Swap:   4 kB\n":                 {0x2000},
		entry("4000-5000", "rw-p", 7, 0):                                    {0x2000},
		entry("4000-5000", "r--p", 8, 0):                                    {0x2000},
		entry("6000-7000", "r--p", 7, 0):                                    {0x2000},
	} {
		var starts []uintptr
		for _, m := range evictable(parseMappings(before+text+next), 0x3000) {
			starts = append(starts, m.start)
		}
		assert.Equal(t, want, starts, next)
	}
}

func TestThisExecutableIsFound(t *testing.T) {
	smaps, err := os.ReadFile("/proc/self/smaps")
	require.NoError(t, err)
	code, _, _, _ := runtime.Caller(0)
	found := evictable(parseMappings(string(smaps)), code)
	require.NotEmpty(t, found)
	assert.True(t, found[0].start <= code && code < found[0].end)
	evict() // and the process goes on
}
