package mpi

// What the files of a program and its libraries show of MPI.

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/internal/source/adapter"
)

// isLibrary is the preloaded library's own test: stubs have no profiling interface.
func isLibrary(path string) bool { return adapter.FileDefines(path, "PMPI_Init") }

const linkedIn = " has MPI linked in statically, so its calls cannot be traced; link it with MPI's shared library"

func examineProgram(e *adapter.Exam) {
	library := adapter.First(e.Objects, isLibrary)
	if library == "" {
		return
	}
	if library == e.Program {
		e.Find(adapter.Broken, "MPI", "%s", filepath.Base(library)+linkedIn)
		return
	}
	if abi := abiOf(library); abi != "" {
		e.Find(adapter.Fine, "MPI", "runs on %s, which has %s", library, abi)
	} else {
		e.Find(adapter.Undecided, "MPI", "runs on %s, whose ABI is not evident; try `weft run`, which passes calls through if it does not know it", library)
	}
	if adapter.FileDefines(e.Program, "MPI_Finalize") {
		e.Find(adapter.Limited, "MPI", "it has a PMPI tool linked in, so the calls that the tool wraps get the tool's lines; preload the tool, or link it as a shared library")
	}
}

// abiOf guesses from a library's file what probe/abi.c learns by asking it. It returns "" if it cannot.
func abiOf(library string) string {
	mentions := func(text string) bool { return adapter.Mentions(text)(library) }
	switch {
	case adapter.Called("libmpi_abi")(library):
		return "the standard ABI"
	case adapter.FileDefines(library, "ompi_mpi_comm_world"):
		return "Open MPI's ABI"
	case slices.ContainsFunc([]string{"MPICH", "MVAPICH", "Intel(R) MPI"}, mentions):
		return "MPICH's ABI"
	default:
		return ""
	}
}

// mostLauncherWords bounds the search for the program among a launcher's arguments.
const mostLauncherWords = 32

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// isLauncher is true of a program that may start ranks where they are not its descendants.
var isLauncher = adapter.Called("mpirun", "mpiexec", "orterun", "prterun", "srun", "aprun", "jsrun", "lrun", "ibrun", "flux", "ssh")

const noCalls = " made no call of an MPI that weft knows"

func explain(l *adapter.Launch) string {
	if library := adapter.First(l.Libraries, hasNameOfMPI); library != "" {
		return filepath.Base(library) + " was loaded, but the program" + noCalls + ", or " + adapter.ClearedEnvironment
	}
	name := filepath.Base(l.Program)
	switch {
	case isLibrary(l.Program):
		return name + linkedIn
	case linksMPI(l.Program):
		return name + noCalls + "; `weft doctor` looks for other causes"
	}
	hasLauncher := isLauncher(l.Program) || slices.ContainsFunc(l.Ran, isLauncher)
	if l.WasSampled() && !hasLauncher { // an argument that was run is examined in its turn
		return ""
	}
	reason := reasonInArguments(l.Args)
	if reason == "" || hasLauncher {
		return reason
	}
	return "if " + name + " runs its arguments, then " + reason
}

func reasonInArguments(args []string) string {
	for _, program := range args[:min(len(args), mostLauncherWords)] {
		if !isExecutable(program) {
			continue
		}
		name := filepath.Base(program)
		switch {
		case isLibrary(program):
			return name + linkedIn
		case linksMPI(program):
			return name + noCalls + ", or ran on other hosts; put `weft record` after the launcher to trace those"
		}
	}
	return ""
}

// libraryPrefixes are how the names of MPI's libraries start.
var libraryPrefixes = []string{"libmpi.", "libmpi_", "libmpich", "libmpifort"}

func hasNameOfMPI(library string) bool {
	return slices.ContainsFunc(libraryPrefixes, func(prefix string) bool { return strings.HasPrefix(filepath.Base(library), prefix) })
}

func linksMPI(program string) bool {
	launch := adapter.Launch{Program: program}
	return slices.ContainsFunc(libraryPrefixes, launch.Links)
}
