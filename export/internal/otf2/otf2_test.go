package otf2

// Package export has the tests of whole archives.

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/weft/weft/internal/seeded"
)

func TestMovesAreTakenBackIfOneFails(t *testing.T) {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	for _, name := range []string{"old", "new"} {
		require.NoError(t, os.WriteFile(in(name), []byte(name), 0o666))
	}
	require.Error(t, moveAll([]move{{in("old"), in("away")}, {in("new"), in("old")}, {in("missing"), in("new")}}))
	for _, name := range []string{"old", "new"} {
		content, err := os.ReadFile(in(name))
		require.NoError(t, err)
		assert.Equal(t, name, string(content))
	}
}

func TestAGapIsWhatEitherSideLacksBeforeItsLastNumber(t *testing.T) {
	const most = 12
	rapid.Check(t, func(t *rapid.T) {
		all, want := allGaps{byRoute: make(map[route][]interval)}, make(map[uint64]bool)
		for range 2 {
			numbers, side := rapid.SliceOfN(rapid.Uint64Range(0, most), 1, most).Draw(t, "numbers"), newSequences()
			for _, n := range numbers {
				side.see(channel{}, n)
			}
			all.add(route{}, side.gaps[channel{}])
			for n := uint64(1); n < slices.Max(numbers); n++ {
				want[n] = want[n] || !slices.Contains(numbers, n)
			}
		}
		for n := range uint64(most + 2) {
			assert.Equal(t, want[n], all.has(route{}, n), n)
		}
	})
}
