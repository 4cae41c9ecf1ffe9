//go:build linux

package e2e

import (
	"debug/elf"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/sample"
	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// callStack is that of one sample, innermost first.
type callStack struct {
	frames    []*payload.Frame
	isPartial bool
}

// recordStacks samples a thousand times a second, so each scene of a program has a hundred samples or more.
func (s *shell) recordStacks(command ...string) ([]callStack, recording.Summary) {
	s.Helper()
	out := s.record(append([]string{"--sample", "1000", "--"}, command...)...)
	require.Zero(s, out.status, out.stderr)
	return s.callStacks()
}

func (s *shell) callStacks() (stacks []callStack, summary recording.Summary) {
	s.Helper()
	f := xpti.New()
	f.Subscribe(subscriber.Func(func(n stream.Notification) {
		var stack callStack
		stack.isPartial, _ = n.Attrs().Get(sample.KeyPartial).Bool()
		for frame := n.Stack(); frame != nil; frame = frame.Caller {
			stack.frames = append(stack.frames, frame)
		}
		stacks = append(stacks, stack)
	}), subscriber.Options{Kinds: []stream.Kind{sample.CPU}})
	summary, err := recording.Replay(f, s.path(trace))
	require.NoError(s, err)
	require.True(s, summary.Complete, summary.Notes)
	require.NotEmpty(s, stacks, summary.Notes)
	return stacks, summary
}

// frameNamer returns "" for a frame that a test leaves out.
type frameNamer func(*payload.Frame) string

// ownFunctions names those of the test's own programs, but for the inlined ones.
func ownFunctions(f *payload.Frame) string {
	if f.Inlined || strings.Contains(f.Place.Payload().Module, ".so") {
		return ""
	}
	return f.Place.Name()
}

// path has the outermost frame first, after "..." if the stack is partial.
func (c callStack) path(name frameNamer) string {
	var names []string
	if c.isPartial {
		names = append(names, "...")
	}
	for _, frame := range slices.Backward(c.frames) {
		names = append(names, strings.Fields(name(frame))...)
	}
	return strings.Join(names, " ")
}

// pathsTo counts the stacks that have a function, by their paths as far as it.
func pathsTo(function string, stacks []callStack, name frameNamer) map[string]int {
	paths := make(map[string]int)
	for _, stack := range stacks {
		if callers, _, found := strings.Cut(" "+stack.path(name)+" ", " "+function+" "); found {
			paths[strings.TrimSpace(callers+" "+function)]++
		}
	}
	return paths
}

// fewestSamples of a scene's hundred must be there. The rest is for those that a busy machine loses.
const fewestSamples = 10

// assertPaths allows no other, even once.
func (s *shell) assertPaths(got map[string]int, want ...string) {
	s.Helper()
	for _, path := range want {
		assert.GreaterOrEqual(s, got[path], fewestSamples, "%s, among %v", path, got)
	}
	for path, count := range got {
		assert.Contains(s, want, path, "%d samples", count)
	}
}

func (s *shell) buildOptimised(compiler, source string, flags ...string) string {
	s.Helper()
	name := strings.TrimSuffix(source, filepath.Ext(source))
	return native.Build(s, compiler, name, append([]string{"-O2", "-fomit-frame-pointer", "-pthread", "testdata/stacks/" + source}, flags...)...)
}

var scenePaths = []string{
	"_start main realigned spin",
	"_start main recursive recursive recursive spin",
	"_start main sorts compare spin",
	"_start main signals handler spin",
	"_start main forks spin",
	"worker spin",
}

func TestStacksOfOptimisedCodeAreWhole(t *testing.T) {
	forCompilers(t, func(s *shell, compiler string) {
		first := s.buildOptimised(compiler, "plugin.c", "-shared", "-fPIC", "-DNAME=first", "-DFRAME=200")
		other := s.buildOptimised(compiler, "plugin.c", "-shared", "-fPIC", "-DNAME=other", "-DFRAME=400")
		stacks, summary := s.recordStacks(s.buildOptimised(compiler, "scenes.c", "-ldl"), first, other)
		assert.Empty(s, summary.Notes)
		plugins := []string{"_start main loads entry first spin", "_start main loads entry other spin"}
		s.assertPaths(pathsTo("spin", stacks, ownFunctions), slices.Concat(scenePaths, plugins)...)

		s.assertPaths(pathsTo("clocks", stacks, ownFunctions), "_start main clocks")
		inVDSO := 0
		for _, stack := range stacks {
			if stack.frames[0].Place.Payload().Module == "[vdso]" {
				inVDSO++
				assert.False(s, stack.isPartial)
			}
		}
		assert.Positive(s, inVDSO)
	})
}

func TestStacksOfStrippedCodeHaveEachFunctionsOffset(t *testing.T) {
	s := newShellWithPerf(t)
	program := s.buildOptimised("gcc", "scenes.c", "-ldl")
	f, err := elf.Open(program)
	require.NoError(t, err)
	defer f.Close()
	symbols, err := f.Symbols()
	require.NoError(t, err)
	names := make(map[string]string)
	for _, symbol := range symbols {
		if elf.ST_TYPE(symbol.Info) == elf.STT_FUNC {
			names[fmt.Sprintf("scenes+%#x", symbol.Value)] = symbol.Name
		}
	}
	require.Zero(t, s.run("strip", program).status)

	stacks, _ := s.recordStacks(program)
	s.assertPaths(pathsTo("spin", stacks, func(f *payload.Frame) string { return names[f.Place.Name()] }), scenePaths...)
}

func TestStacksHaveInlinedFunctionsAndTheirLines(t *testing.T) {
	t.Parallel()
	for _, compiler := range []string{"g++", "clang++-19"} {
		t.Run(compiler, func(t *testing.T) {
			s := newShellWithPerf(t)
			stacks, _ := s.recordStacks(s.buildOptimised(compiler, "inlined.cpp", "-g"))
			withLine := func(f *payload.Frame) string {
				switch p := f.Place.Payload(); {
				case p.Name == "spin":
					return p.Name
				case filepath.Base(p.File) == "inlined.cpp":
					return fmt.Sprintf("%s:%d,inlined=%t", p.Name, p.Line, f.Inlined)
				default:
					return ""
				}
			}
			at := func(comment string) int { return s.lineOf("stacks/inlined.cpp", comment) }
			s.assertPaths(pathsTo("spin", stacks, withLine), fmt.Sprintf(
				"main:%d,inlined=false mesh::solve:%d,inlined=false mesh::Grid<double>::sweep:%d,inlined=true mesh::Grid<double>::relax:%d,inlined=true spin",
				at("main"), at("solve"), at("sweep"), at("relax")))
		})
	}
}

func TestStacksOfGo(t *testing.T) {
	t.Parallel()
	const (
		inGoroutine = "runtime.goexit main.worker main.inlined main.spin"
		inC         = "runtime.goexit main.main in_c spin"
		calledBack  = "runtime.goexit main.main calls_back main.calledBack main.spin"
	)
	deep := "runtime.goexit main.main " + strings.Repeat("main.descend ", 20) + "main.spin"
	isTrue := func(path string) bool {
		inner, isPartial := strings.CutPrefix(path, "...")
		return slices.ContainsFunc([]string{inGoroutine, deep, inC, calledBack}, func(whole string) bool {
			return whole == path || isPartial && strings.HasSuffix(whole, inner)
		})
	}
	ownOrRoot := func(f *payload.Frame) string {
		name := f.Place.Name()
		isGo := strings.HasPrefix(name, "main.") && !strings.HasPrefix(name, "main._C")
		if isGo || slices.Contains([]string{"runtime.goexit", "in_c", "calls_back", "spin"}, name) {
			return name
		}
		return ""
	}
	// C and signal handlers have stacks of their own, and only frame pointers lead from one stack to another.
	for flag, want := range map[string][]string{
		"-tags=":              {inGoroutine, deep, "... main.calledBack main.spin"},
		"-tags=framepointers": {inGoroutine, deep, inC},
		"-ldflags=-s":         {inGoroutine, deep},
	} {
		t.Run(flag, func(t *testing.T) {
			s := newShellWithPerf(t)
			stacks, _ := s.recordStacks(native.BuildGo(t, "gostacks", flag, "./testdata/stacks/gostacks"))
			paths := pathsTo("main.spin", stacks, ownOrRoot)
			maps.Copy(paths, pathsTo("spin", stacks, ownOrRoot))
			maps.DeleteFunc(paths, func(path string, _ int) bool {
				return isTrue(path) && !slices.Contains(want, path)
			})
			s.assertPaths(paths, want...)
		})
	}
}

func TestAStackThatIsTooDeepIsPartial(t *testing.T) {
	t.Parallel()
	for name, frame := range map[string]string{"in bytes": "-DFRAME=1000", "in calls": "-DFRAME=1"} {
		t.Run(name, func(t *testing.T) {
			s := newShellWithPerf(t)
			const rateWithLargestCopy = "250"
			require.Zero(t, s.record("--sample", rateWithLargestCopy, s.buildOptimised("gcc", "deep.c", frame), "1500").status)
			stacks, _ := s.callStacks()
			paths := make(map[string]int)
			for path, count := range pathsTo("spin", stacks, ownFunctions) {
				paths[strings.Join(slices.Compact(strings.Fields(path)), " ")] += count
			}
			s.assertPaths(paths, "_start main spin", "... descend spin")
			assert.Regexp(t, `[1-9]\d% lack their outer frames`, s.weft("report", "--view", "functions", trace).stdout)
		})
	}
}

func TestADamagedUnwindTableIsNamedAndCostsOnlyCallers(t *testing.T) {
	s := newShellWithPerf(t)
	program := s.buildOptimised("gcc", "deep.c", "-DFRAME=1")
	f, err := elf.Open(program)
	require.NoError(t, err)
	defer f.Close()
	contents, err := os.ReadFile(program)
	require.NoError(t, err)
	table := f.Section(".eh_frame")
	clear(contents[table.Offset:][:table.Size])
	program += "-damaged"
	require.NoError(t, os.WriteFile(program, contents, 0o777))

	stacks, summary := s.recordStacks(program, "1")
	s.assertPaths(pathsTo("spin", stacks, ownFunctions), "... spin")
	require.Len(t, summary.Notes, 1)
	assert.Contains(t, summary.Notes[0], program+" has a damaged unwind table")
}

// Both sample the same run. Their timers are regular, so a caller's count is off by less than one in each of its
// 40 turns, and those errors are independent: the standard deviation of a difference is under 0.3 points.
func TestSharesAgreeWithPerf(t *testing.T) {
	native.Require(t, "perf")
	s := newShell(t, "DEBUGINFOD_URLS=")
	out := s.run("perf", "record", "--no-buildid", "-o", "perf.data", "-e", "cpu-clock:u", "-c", "1013000", "--user-callchains", "--call-graph", "dwarf,512",
		"--", weftPath, "record", "--sample", "1000", "-o", trace, s.buildOptimised("gcc", "shares.c"))
	require.Zero(t, out.status, out.stderr)
	out = s.run("perf", "script", "-i", "perf.data", "--comms", "shares", "-F", "ip,sym", "--no-inline")
	require.Zero(t, out.status, out.stderr)
	stacks, _ := s.callStacks()
	paths := pathsTo("spin", stacks, ownFunctions)

	ours, theirs := make(map[string]float64), make(map[string]float64)
	var ourTotal, theirTotal float64
	for _, caller := range []string{"most", "some", "least"} {
		ours[caller] = float64(paths["_start main "+caller+" spin"])
		theirs[caller] = float64(strings.Count(out.stdout, " "+caller+"\n"))
		ourTotal += ours[caller]
		theirTotal += theirs[caller]
	}
	const taken, points = 2000, 0.03
	require.Greater(t, min(ourTotal, theirTotal), taken/2.0, "%v %v", ours, theirs)
	assert.Len(t, paths, len(ours))
	for caller := range ours {
		assert.InDelta(t, theirs[caller]/theirTotal, ours[caller]/ourTotal, points, caller)
	}
}
