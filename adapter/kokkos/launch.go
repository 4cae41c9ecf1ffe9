package kokkos

import (
	"cmp"
	"debug/elf"
	"embed"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/internal/capture/probe"
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
)

//go:embed probe
var probeFiles embed.FS

func init() {
	adapter.Register(adapter.Adapter{
		Name:           "Kokkos",
		Source:         record.Kokkos,
		Native:         probe.Part{Files: probeFiles, Folder: "kokkos", Probe: []string{"kokkos/probe/*.c"}},
		Groups:         []*adapter.Groups{groups},
		Options:        []*adapter.Option{fenceOption},
		Prepare:        prepare,
		Explain:        explain,
		NewDecoder:     newDecoder,
		ExamineProgram: examineProgram,
	})
}

var fenceOption = &adapter.Option{
	Name:    "kokkos-fence",
	Usage:   "wait for Kokkos kernels: `auto|always|never`; auto waits on asynchronous backends",
	Choices: []string{"auto", "always", "never"}, // in the order of their numbers in probe/tool.h
	Implied: "always",
}

// Kokkos before 3.7 reads only the old variable. Later ones warn of it, and abort
// if the two differ.
const (
	oldVariable = "KOKKOS_PROFILE_LIBRARY"
	newVariable = "KOKKOS_TOOLS_LIBS"
)

func prepare(l *adapter.Launch) error {
	excluded, wanted := groups.Excluded(l.Only, l.Exclude)
	if !wanted {
		l.Setenv("WEFT_KOKKOS", "") // a recording that encloses this one may have set it
		return nil
	}
	fenceMode := slices.Index(fenceOption.Choices, l.Options.Of(fenceOption))
	l.Setenv("WEFT_KOKKOS", fmt.Sprintf("%d:%d", excluded, fenceMode))

	oldTools, newTools := otherTools(l.Getenv(oldVariable)), otherTools(l.Getenv(newVariable))
	if oldTools != "" && newTools != "" && oldTools != newTools {
		l.Note(fmt.Sprintf("%s and %s differ, so the tool that runs beside weft is that of the first", oldVariable, newVariable))
	}
	weft := filepath.Join(l.Probes, probe.Name)
	tools := weft + cmp.Or(oldTools, newTools)
	for i, argument := range l.Args { // which win over the variables, in Kokkos too
		if flag, list, _ := strings.Cut(argument, "="); list != "" && (flag == "--kokkos-tools-libs" || flag == "--kokkos-tools-library") {
			tools = weft + otherTools(list)
			l.Args[i] = flag + "=" + tools
		}
	}
	l.Setenv(newVariable, tools)
	hasOld := slices.ContainsFunc(l.Env, func(entry string) bool { return strings.HasPrefix(entry, oldVariable+"=") })
	if hasOld || inspect(l.Program) != newKokkos {
		l.Setenv(oldVariable, tools)
	}
	return nil
}

// otherTools returns each tool in a list, after a semicolon. It leaves out weft,
// which a recording that encloses this one puts there.
func otherTools(list string) (others string) {
	for tool := range strings.SplitSeq(list, ";") {
		if tool != "" && filepath.Base(tool) != probe.Name {
			others += ";" + tool
		}
	}
	return others
}

// usage is what a program's own file shows of Kokkos.
type usage int

const (
	noKokkos usage = iota
	someKokkos
	newKokkos // it certainly reads newVariable
)

var (
	anyLibrary = regexp.MustCompile(`kokkoscore\.so`)
	newLibrary = regexp.MustCompile(`^libkokkoscore\.so\.(3\.7|[4-9])\b`)
)

func inspect(path string) usage {
	program, err := elf.Open(path)
	if err != nil {
		return noKokkos
	}
	defer program.Close()
	libraries, _ := program.ImportedLibraries() // what cannot be read shows nothing
	isGo := program.Section(".go.buildinfo") != nil
	mentions := func(text string) bool { return !isGo && adapter.Mentions(text)(path) } // weft itself has these texts
	switch {
	case slices.ContainsFunc(libraries, newLibrary.MatchString) || mentions("' and '"+newVariable+"="):
		return newKokkos
	case slices.ContainsFunc(libraries, anyLibrary.MatchString) || mentions("Kokkos::initialize"):
		return someKokkos
	default:
		return noKokkos
	}
}

func explain(l *adapter.Launch) string {
	if inspect(l.Program) == noKokkos {
		return ""
	}
	return filepath.Base(l.Program) + " did not initialise Kokkos, named a tool in its own code, or has a Kokkos built without Kokkos_ENABLE_LIBDL"
}
