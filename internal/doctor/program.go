package doctor

import (
	"bytes"
	"cmp"
	"debug/buildinfo"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/weft/weft/internal/capture/linkage"
	"github.com/weft/weft/internal/capture/ring"
	"github.com/weft/weft/internal/capture/symbols"
	"github.com/weft/weft/internal/source/adapter"
)

const module = "github.com/weft/weft"

var machines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}

// findProgram follows links, since the loader finds libraries from where the file really is.
func findProgram(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return "", fmt.Errorf("cannot examine %s: %w; check its name, its permissions and PATH", name, errors.Unwrap(err))
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("cannot examine %s: it is not a regular file", name)
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

const untold = "weft also traces what it starts or loads, so ask about that, or try `weft run`"

func (l *lab) examineProgram(e *adapter.Exam) {
	if !examineFile(e) {
		return
	}
	info, err := buildinfo.ReadFile(e.Program)
	isGo := err == nil
	e.Objects = []string{e.Program}
	switch loader := linkage.Interpreter(e.Program); {
	case loader == "" && !isGo:
		e.Find(adapter.Broken, "program", "%s is linked statically, so it cannot load a probe; link it dynamically", e.Program)
		l.offerSamples(e)
		return
	case loader == "":
		e.Find(adapter.Fine, "program", "%s, linked statically", e.Program)
	case !sameFile(loader, l.loader):
		e.Find(adapter.Undecided, "program", "%s asks for the loader %s, which is not this system's; try `weft run`", e.Program, loader)
		return
	default:
		libraries, err := l.list(e.Program)
		if err != nil && missingVersion.MatchString(err.Error()) {
			e.Find(adapter.Broken, "program", "%v; put a newer library in LD_LIBRARY_PATH, or build the program on this system", err)
			return
		} else if err != nil {
			e.Find(adapter.Broken, "program", "%v; set LD_LIBRARY_PATH as for a run", err)
			return
		}
		e.Objects = append(e.Objects, libraries...)
		e.Find(adapter.Fine, "program", "%s, linked dynamically", e.Program)
	}

	if isGo {
		e.Objects = e.Objects[1:] // what Go code has among its constants says nothing of native runtimes
	}
	used := examineRuntimes(e)
	isNative := len(used) > 0
	if isNative && !l.recordsNative {
		e.Find(adapter.Broken, "probes", "it needs them; fix what failed above")
	}
	examineLines(e, used)
	switch {
	case isGo && adapter.Mentions(ring.Variable)(e.Program) && l.recordsGo:
		e.Find(adapter.Fine, "Go", "built by %s with weft %s", info.GoVersion, weftVersion(info))
	case isGo && adapter.Mentions(ring.Variable)(e.Program):
		e.Find(adapter.Broken, "Go", "it has weft, but nothing can be recorded; fix what failed above")
	case isNative:
	case isGo:
		e.Find(adapter.Undecided, "Go", "it does not import %s/xpti; %s", module, untold)
		l.offerSamples(e)
	default:
		e.Find(adapter.Undecided, "runtimes", "it shows no %s or instrumented code; %s", strings.Join(adapter.Runtimes(), ", "), untold)
		l.offerSamples(e)
	}
}

// examineRuntimes returns the adapters that found something to say of the program.
func examineRuntimes(e *adapter.Exam) (used []adapter.Adapter) {
	for _, a := range adapter.All() {
		if a.ExamineProgram == nil {
			continue
		}
		before := len(e.Findings)
		a.ExamineProgram(e)
		if len(e.Findings) > before {
			used = append(used, a)
		}
	}
	return used
}

// examineLines looks for debug information, if any of the program's runtimes needs it.
func examineLines(e *adapter.Exam, used []adapter.Adapter) {
	var events []string
	for _, a := range used {
		if a.NeedLines != "" {
			events = append(events, a.NeedLines)
		}
	}
	switch {
	case len(events) == 0:
	case symbols.HasLines(e.Program):
		e.Find(adapter.Fine, "lines", "it has debug information")
	default:
		e.Find(adapter.Limited, "lines", "it has no debug information, so %s get no line; compile with -g", adapter.Enumerate(events, "and"))
	}
}

// examineFile reports whether the program is one for this machine, and would keep weft's environment.
func examineFile(e *adapter.Exam) bool {
	file, err := os.Open(e.Program)
	if err != nil {
		e.Find(adapter.Undecided, "program", "%v; try `weft run`", err)
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 256)) // what cannot be read is no program
	switch program, err := elf.NewFile(file); {
	case bytes.HasPrefix(start, []byte("#!")):
		e.Find(adapter.Undecided, "program", "%s is a script (%s); %s", e.Program, firstLine(start), untold)
	case err != nil && bytes.HasPrefix(start, []byte(elf.ELFMAG)):
		e.Find(adapter.Broken, "program", "%s is truncated or damaged (%v); copy or build it again", e.Program, err)
	case err != nil:
		e.Find(adapter.Broken, "program", "%s is neither an ELF program nor a script with a #! line", e.Program)
	case program.Machine != machines[runtime.GOARCH] || program.Class != elf.ELFCLASS64:
		e.Find(adapter.Broken, "program", "%s is for %v, and this weft for %s; use a weft that matches", e.Program, program.Machine, runtime.GOARCH)
	case !linkage.IsProgram(program):
		e.Find(adapter.Broken, "program", "%s is a library or an object file; ask about a program that uses it", e.Program)
	case privilege(e.Program) != "":
		e.Find(adapter.Broken, "program", "%s %s, so the loader ignores weft; trace a plain copy", e.Program, privilege(e.Program))
	case linkage.NamesAuditor(program):
		e.Find(adapter.Undecided, "program", "%s names an audit library, which a look at its libraries would run; try `weft run`", e.Program)
	default:
		return true
	}
	return false
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

func weftVersion(info *debug.BuildInfo) string {
	for _, m := range slices.Concat(info.Deps, []*debug.Module{&info.Main}) {
		if m.Path == module {
			return cmp.Or(m.Replace, m).Version
		}
	}
	return "(devel)"
}
