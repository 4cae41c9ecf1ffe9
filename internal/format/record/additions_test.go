package record_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/capture/goprobe"
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/tracefile"
)

var kindInSource = regexp.MustCompile(`Kind = (0x[0-9a-f]+)`)

func declaredKinds(t *testing.T) []record.Kind {
	kinds := []record.Kind{goprobe.Notification, goprobe.SwitchOff, goprobe.StillOpen, goprobe.Reading}
	require.NoError(t, filepath.WalkDir("../../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, match := range kindInSource.FindAllSubmatch(source, -1) {
			number, err := strconv.ParseUint(string(match[1]), 0, 16)
			require.NoError(t, err, path)
			kinds = append(kinds, record.Kind(number))
		}
		return err
	}))
	return kinds
}

func TestEveryKindIsOfTheFirstReleaseOrAnAddition(t *testing.T) {
	firstRelease := [][2]record.Kind{
		{0x01, 0x06}, {0x10, 0x17}, {0x20, 0x24}, {0x100, 0x131}, {0x200, 0x201}, {0x300, 0x323}, {0x400, 0x400}, {0x410, 0x415}, {0x480, 0x487},
	}
	kinds := declaredKinds(t)
	require.Subset(t, kinds, []record.Kind{record.Note, 0x13e, 0x611, 0x712})
	for _, kind := range kinds {
		isOld := slices.ContainsFunc(firstRelease, func(r [2]record.Kind) bool { return r[0] <= kind && kind <= r[1] })
		assert.Equal(t, isOld, kind.Additions() == 0, "kind %#x: a new kind needs a line in additions", kind)
	}
}

func TestOnlyTheNotesOfKnownAdditionsAreLeftOut(t *testing.T) {
	for revision, want := range map[uint64]bool{0: false, record.Revision: true, record.Revision + 1: false} {
		note := record.Record{Args: []uint64{revision}}
		assert.Equal(t, want, note.IsForOlderReaders(), revision)
	}
}

// seenKinds is a visitor of traces.
type seenKinds map[record.Kind]bool

func (s seenKinds) Define(_ uint32, r *record.Record) { s[r.Kind()] = true }

func (s seenKinds) Records(_, _ uint32, run []record.Record) {
	for _, r := range run {
		s[r.Kind()] = true
	}
}

func TestEveryAddedKindIsInAStoredTrace(t *testing.T) {
	seen := make(seenKinds)
	require.NoError(t, filepath.WalkDir("../../../test/e2e/testdata/released", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".weft" {
			return err
		}
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		reader, err := tracefile.NewReader(bytes.NewReader(data))
		require.NoError(t, err, path)
		return reader.Read(seen)
	}))
	for _, kind := range declaredKinds(t) {
		assert.True(t, kind.Additions() == 0 || seen[kind], "no stored trace has kind %#x", kind)
	}
}
