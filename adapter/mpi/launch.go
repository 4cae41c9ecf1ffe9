package mpi

import (
	"embed"
	"path/filepath"
	"strconv"

	"github.com/weft/weft/internal/capture/probe"
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
)

//go:embed probe
var probeFiles embed.FS

// preloadLibrary goes into every descendant. probe/preload/preload.h says what it does.
const preloadLibrary = "libweft-mpi.so"

func init() {
	adapter.Register(adapter.Adapter{
		Name:   "MPI",
		Source: record.MPI,
		Native: probe.Part{Files: probeFiles, Folder: "mpi", Probe: []string{"mpi/probe/*.c"}, Libraries: []probe.Library{
			{Name: preloadLibrary, Sources: []string{probe.PreloadSources, "mpi/probe/preload/*.c"}, Preloaded: true},
		}},
		Linked:     adapter.Linked{Symbols: []string{"MPI_", "PMPI_", "mpi_", "pmpi_"}},
		Groups:     []*adapter.Groups{groups},
		Prepare:    prepare,
		Explain:    explain,
		NewDecoder: newDecoder,

		AnnouncesMessages: describesCommunicator,
		ExamineProgram:    examineProgram,
		NeedLines:         "MPI's calls",
	})
}

const (
	// probeVariable has the path of the probe. If it is empty, calls pass through.
	probeVariable = "WEFT_MPI_PROBE"
	// excludeVariable has the bits of the groups that are left out.
	excludeVariable = "WEFT_MPI_EXCLUDE"
)

func prepare(l *adapter.Launch) error {
	excluded, wanted := groups.Excluded(l.Only, l.Exclude)
	if !wanted {
		// A recording that encloses this one may have set these.
		l.Setenv(excludeVariable, "")
		l.Setenv(probeVariable, "")
		return nil
	}
	l.Setenv(excludeVariable, strconv.Itoa(excluded))
	l.Setenv(probeVariable, filepath.Join(l.Probes, probe.Name))
	return l.Preload(preloadLibrary)
}
