package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root = "../../../.."

var directive = regexp.MustCompile(`(?m)^//go:generate go run \S*/genheader (.*)$`)

// use is a file of the module that runs the generator.
type use struct {
	*list
	path, prefix string // of its header
}

func usesInModule(t *testing.T) (uses []use) {
	t.Helper()
	for _, folder := range []string{"adapter", "internal"} {
		require.NoError(t, filepath.WalkDir(filepath.Join(root, folder), func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".go" {
				return err
			}
			source, err := os.ReadFile(path)
			require.NoError(t, err)
			for _, match := range directive.FindAllStringSubmatch(string(source), -1) {
				header, prefix, err := parseArgs(strings.Fields(match[1]))
				require.NoError(t, err)
				l, err := readList(path)
				require.NoError(t, err)
				uses = append(uses, use{l, filepath.Join(filepath.Dir(path), header), prefix})
			}
			return nil
		}))
	}
	require.NotEmpty(t, uses)
	return uses
}

func TestNoHeaderIsStale(t *testing.T) {
	for _, u := range usesInModule(t) {
		committed, err := os.ReadFile(u.path)
		require.NoError(t, err, "run go generate ./...")
		assert.Equal(t, string(u.header(u.prefix)), string(committed), "%s is stale: run go generate ./...", u.path)
	}
}

func TestNoNumberIsUsedTwice(t *testing.T) {
	owners := make(map[uint16]string)
	for _, u := range usesInModule(t) {
		for _, k := range u.kinds {
			assert.Empty(t, owners[k.number], "%s.%s has its number", u.pkg, k.name)
			owners[k.number] = u.pkg + "." + k.name
		}
	}
}

// Stored traces have these numbers. Add those of each release.
func TestReleasedNumbersNeverChange(t *testing.T) {
	numbers := make(map[string]uint16)
	for _, u := range usesInModule(t) {
		for _, k := range u.kinds {
			numbers[u.pkg+"."+k.name] = k.number
		}
	}
	for _, released := range []struct {
		pkg   string
		first uint16
		names string // with consecutive numbers
	}{
		{"record", 0x01, "TrackStart TrackEnd Lost Stall Overwritten ProcessEnd"},
		{"record", 0x10, "Process String Site Note Only Exclude Exit Stopped"},
		{"ompt", 0x100, `runtimeRecord threadBegin threadEnd parallelBegin parallelEnd implicitTaskBegin implicitTaskEnd syncBegin
			syncEnd waitBegin waitEnd gccParallelBegin shutdown control workBegin workEnd dispatch maskedBegin
			maskedEnd taskCreate gccTaskCreate taskSchedule dependence lockInit lockDestroy mutexAcquire
			mutexAcquired mutexReleased nestLockBegin nestLockEnd flush cancel errorRecord targetBegin targetEnd
			dataOpBegin dataOpEnd submitBegin submitEnd targetMap deviceInitialize deviceFinalize deviceLoad
			deviceUnload bufferRequest bufferComplete bufferFree deviceTarget deviceDataOp deviceKernel
			gompThreadBegin gompThreadEnd gompExit gompTeamsBegin gompClosingBarrier gompParallelEnd gompWaitBegin
			gompTaskgroupWait gompBareWait gompWaitEnd gompTaskloopSwitch gompEvent gompFulfill`},
		{"kokkos", 0x300, `initialize finalize settings toolInterface argument help declaration forBegin reduceBegin scanBegin
			fenceBegin launchEnd push pop sectionCreate sectionStart sectionStop sectionDestroy mark allocate
			deallocate copyBegin copyEnd dualViewSync dualViewModify inputType outputType candidate contextBegin
			contextEnd request inputValue outputValue goal timingOfUnrecorded requestsHidden`},
		{"forward", 0x400, "Notification"},
		{"forward", 0x410, "Attr"},
		{"sycl", 0x480, "usmCall enqueue awaits enqueued ran signal callers shutdown"},
	} {
		for i, name := range strings.Fields(released.names) {
			assert.Equal(t, released.first+uint16(i), numbers[released.pkg+"."+name], "%s.%s", released.pkg, name)
		}
	}
}

func generate(t *testing.T, declarations string) (string, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("records.go", []byte("package demo\n"+declarations), 0o666))
	if err := run("records.go", []string{"records.h", "DEMO_"}); err != nil {
		return "", err
	}
	header, err := os.ReadFile("records.h")
	return string(header), err
}

func TestAHeaderHasTheKindsAndNoOtherConstant(t *testing.T) {
	header, err := generate(t, "const (\npushRange record.Kind = 0x500\nPop record.Kind = 0x502\n)\nconst limit = 7\nconst k stream.Kind = 1")
	require.NoError(t, err)
	assert.Contains(t, header, "enum {\n    DEMO_PUSH_RANGE = 0x500,\n    DEMO_POP = 0x502,\n};")
}

func TestAKindWithoutItsOwnNumberIsRefused(t *testing.T) {
	for declarations, want := range map[string]string{
		"const a record.Kind = 0x500 + iota":      "records.go:2:7: write each kind",
		"const (\na record.Kind = 0x500\nb\n)":    "records.go:4:1: write each kind",
		"const a record.Kind = 0x10000":           "records.go:2:7: write each kind",
		"const a = record.Kind(record.OMPT) << 8": "records.go has no constant of the type record.Kind",
	} {
		_, err := generate(t, declarations)
		assert.ErrorContains(t, err, want, declarations)
	}
}
