//go:build linux

package export_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/export"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/stream"
)

// filesBelow returns the content of every file, hidden or not.
func filesBelow(t *testing.T, dir string) map[string]string {
	files := make(map[string]string)
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		files[path[len(dir)+1:]] = string(content)
		return err
	}))
	return files
}

func putFile(t *testing.T, dir, name string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("the user's"), 0o666))
}

func exportRanks(t *testing.T, dir string, ranks int) {
	e := stream.Must(export.NewOTF2(dir, everything))
	finishOTF2(t, e, dir, inParallel(t, e, simulate(t, mpitest.Job{Ranks: ranks}, ringOf(1))))
}

func TestOTF2ReplacesAnEarlierExportAndNothingElse(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "made", "here")
	exportRanks(t, dir, 4)
	own := []string{"notes.txt", "traces.marker", "traces/0.weft", "traces/below/0.evt"}
	for _, name := range own {
		putFile(t, dir, name)
	}
	require.NoError(t, os.Remove(filepath.Join(dir, "traces.otf2"))) // as a kill between two moves leaves it
	exportRanks(t, dir, 2)
	files := filesBelow(t, dir)
	assert.ElementsMatch(t, append(own, "traces.otf2", "traces.def", "traces/0.evt", "traces/0.def", "traces/1.evt", "traces/1.def"), slices.Collect(maps.Keys(files)))
	for _, name := range own {
		assert.Equal(t, "the user's", files[name])
	}
}

func TestOTF2RefusesToReplaceWhatItDidNotWrite(t *testing.T) {
	for _, name := range []string{"traces.otf2", "traces.def", "traces", "traces/3.evt", "traces.def/file"} {
		dir := t.TempDir()
		late := stream.Must(export.NewOTF2(dir, everything))
		summary := inParallel(t, late, simulate(t, mpitest.Job{Ranks: 2}, ringOf(1)))
		putFile(t, dir, name)

		_, err := export.NewOTF2(dir, everything)
		require.ErrorIs(t, err, fs.ErrExist, name)
		_, err = late.Finish(summary)
		require.ErrorIs(t, err, fs.ErrExist, name)
		assert.Equal(t, map[string]string{name: "the user's"}, filesBelow(t, dir))
	}
}

func TestOTF2ExportsIntoOneFolderDoNotMix(t *testing.T) {
	dir := t.TempDir()
	var finishing []func()
	for ranks := 10; ranks < 14; ranks++ {
		e := stream.Must(export.NewOTF2(dir, everything))
		summary := inParallel(t, e, simulate(t, mpitest.Job{Ranks: ranks}, ringOf(uint64(ranks))))
		finishing = append(finishing, func() {
			_, err := e.Finish(summary)
			assert.NoError(t, err)
		})
	}
	var all sync.WaitGroup
	for _, finish := range finishing {
		all.Go(finish)
	}
	all.Wait()
	assert.Len(t, filesBelow(t, dir), 2+2*len(readOTF2(t, dir).locations))
}

func TestAnAbandonedOTF2ExportLeavesOneWholeArchive(t *testing.T) {
	dir, paths := t.TempDir(), simulate(t, mpitest.Job{Ranks: 8}, ringOf(20))
	exportRanks(t, dir, 2)
	earlier := filesBelow(t, dir)
	e := stream.Must(export.NewOTF2(dir, everything))
	inParallel(t, e, paths)
	e.Abandon()
	assert.Equal(t, earlier, filesBelow(t, dir))

	for range 5 { // whichever comes first
		e := stream.Must(export.NewOTF2(dir, everything))
		summary, finished := inParallel(t, e, paths), make(chan struct{})
		go func() {
			_, _ = e.Finish(summary)
			close(finished)
		}()
		waitForEvents(dir, finished)
		e.Abandon()
		<-finished
		assert.Len(t, filesBelow(t, dir), 2+2*len(readOTF2(t, dir).locations))
	}
}

// waitForEvents returns once an export into dir has begun to write them.
func waitForEvents(dir string, finished <-chan struct{}) {
	for {
		select {
		case <-finished:
			return
		default:
			if found, _ := filepath.Glob(dir + "/.partial-*/traces/*"); len(found) > 0 {
				return
			}
		}
	}
}
