package doctor

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"

	"github.com/weft/weft/internal/capture/clock"
	"github.com/weft/weft/internal/capture/probe"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
)

// TrialName is the name under which the doctor starts its own executable. That must then call [Trial], and exit.
const TrialName = "weft-doctor-trial"

// Trial is an instrumented Go program.
func Trial() { xpti.NewStream("trial", "1").Tracepoint(stream.Region, "trial").Begin().End() }

const trialSource = `#include "weft.h"
WEFT_STREAM(trial, "trial", "1");
int main(void) { WEFT_MARK(trial, "trial"); }
`

func (l *lab) examineMachine(e *adapter.Exam) {
	platform := runtime.GOOS + "/" + runtime.GOARCH
	if _, known := machines[runtime.GOARCH]; runtime.GOOS != "linux" || !known {
		e.Find(adapter.Broken, "platform", "%s can read traces, but recording a command needs Linux on amd64 or arm64; in Go, use recording.Self", platform)
		return
	}
	glibc := l.glibcVersion()
	if glibc == "" {
		e.Find(adapter.Broken, "platform", "%s without glibc, so only Go code can be traced; use a system or a container that has it", platform)
	} else {
		e.Find(adapter.Fine, "platform", "%s, glibc %s", platform, glibc)
	}
	examineClock(e)
	l.recordsNative = glibc != "" && l.examineProbes(e)
	l.recordsGo = l.examineGo(e)
	for _, a := range adapter.All() {
		if a.ExamineMachine != nil && l.recordsNative {
			a.ExamineMachine(e)
		}
	}
	l.samples = examineSampling(e)
}

var glibcBanner = regexp.MustCompile(`release version (\d+\.\d+)`)

func (l *lab) glibcVersion() string {
	libc, _ := os.ReadFile(l.Locate("libc.so.6")) // other C libraries have no such file
	if match := glibcBanner.FindSubmatch(libc); match != nil {
		return string(match[1])
	}
	return ""
}

func examineClock(e *adapter.Exam) {
	switch {
	case clock.Best() != clock.Counter:
		e.Find(adapter.Limited, "clock", "CLOCK_MONOTONIC, which makes each event slower to record: the kernel does not keep time by the CPU's counter (see /sys/devices/system/clocksource)")
	case e.Getenv("WEFT_CLOCK") == "system":
		e.Find(adapter.Limited, "clock", "CLOCK_MONOTONIC, which makes each event slower to record; unset WEFT_CLOCK to use the CPU's counter")
	default:
		e.Find(adapter.Fine, "clock", "the CPU's counter")
	}
}

func (l *lab) examineGo(e *adapter.Exam) bool {
	self, err := os.Executable()
	if err == nil {
		cmd := exec.CommandContext(l.ctx, self)
		cmd.Args[0] = TrialName
		err = l.try(cmd)
	}
	if err != nil {
		e.Find(adapter.Broken, "Go", "%v", err)
	} else {
		e.Find(adapter.Fine, "Go", "a trial program was recorded")
	}
	return err == nil
}

// examineProbes builds the probes if a recording would, and has a program load them.
func (l *lab) examineProbes(e *adapter.Exam) bool {
	probes, err := probe.Find(adapter.NativeParts())
	l.examineCompiler(e, err == nil)
	if err != nil {
		e.Find(adapter.Broken, "probes", "%v", err)
		return false
	}
	if probes.PassedOver != nil {
		e.Find(adapter.Limited, "probes", "%v; unpack this weft's archive again, or remove that folder", probes.PassedOver)
	}
	for _, library := range probes.Libraries {
		if _, err := l.list(filepath.Join(probes.Dir, library)); err != nil {
			e.Find(adapter.Broken, "probes", "%v; %s", err, remedies[probes.Origin])
			return false
		}
	}
	e.Find(adapter.Fine, "probes", "%s", probes.Dir)

	return e.Try("C and C++", trialSource, "-I", probes.Dir, "-Wl,--no-as-needed", "-ldl")
}

// remedies are for probes that the loader refuses.
var remedies = map[probe.Origin]string{
	probe.Named:   "fill the folder that WEFT_PROBES names again, with `weft probes` on a system like this one",
	probe.Shipped: "unpack this weft's archive again; its probes need glibc 2.17 or later",
	probe.Cache:   "remove their folder to have them built again, or set WEFT_CACHE to a folder from which programs may run",
}

func (l *lab) examineCompiler(e *adapter.Exam, hasProbes bool) {
	compiler := probe.Compiler()[0]
	banner, err := run(exec.CommandContext(l.ctx, compiler, "--version"), (*exec.Cmd).Run)
	switch {
	case err == nil:
		e.Find(adapter.Fine, "compiler", "%s", firstLine(banner))
	case hasProbes:
		e.Find(adapter.Limited, "compiler", "%s does not run; the probes are built already, so only the doctor's trials need it", compiler)
	default:
		e.Find(adapter.Limited, "compiler", "%s does not run, so it cannot build the probes; install gcc or clang, or set CC", compiler)
	}
}
