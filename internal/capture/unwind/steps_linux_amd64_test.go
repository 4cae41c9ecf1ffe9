package unwind

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/capture/symbols"
	"github.com/weft/weft/internal/native"
)

func buildSteps(t testing.TB, compiler string, flags ...string) string {
	return native.Build(t, compiler, "steps", append(flags, "testdata/steps.c", "testdata/by_hand.s", "-ldl")...)
}

func buildPlugin(t testing.TB, frame string) string {
	return native.Build(t, "gcc", "plugin.so", "-O2", "-shared", "-fPIC", "-DFRAME="+frame, "testdata/plugin.c")
}

// stepped returns the program at its second trap, with the stops before that.
func stepped(t testing.TB, cmd *exec.Cmd) (*tracee, []stop) {
	p := trace(t, cmd)
	require.True(t, p.runToTrap())
	return p, p.stepToTrap()
}

func TestEveryInstructionHasItsExactStack(t *testing.T) {
	for _, build := range []string{
		"gcc -O2",
		"gcc -O0",
		"gcc -O3 -no-pie -fno-pie -fcf-protection -Wl,-z,now,-z,ibtplt",
		"gcc -O2 -fno-omit-frame-pointer -fno-plt -s",
		"gcc -O2 -static -DSTATIC",
		"gcc -O2 -g -gz -fno-asynchronous-unwind-tables",
		native.Clang + " -O2",
		native.Clang + " -O2 -fno-asynchronous-unwind-tables -fno-unwind-tables",
		native.Clang + " -O2 -g -fno-asynchronous-unwind-tables -fno-unwind-tables",
	} {
		t.Run(build, func(t *testing.T) {
			command := strings.Fields(build)
			p, stops := stepped(t, exec.Command(buildSteps(t, command[0], command[1:]...)))
			assert.Greater(t, len(stops), 500)
			assert.Zero(t, p.check(stops))
			assert.Empty(t, p.unwinder.Damaged())
		})
	}
}

func TestAnEpilogueThatCannotBeFollowedEndsTheStack(t *testing.T) {
	p, stops := stepped(t, exec.Command(buildSteps(t, "gcc", "-O2", "-fno-asynchronous-unwind-tables", "-Wl,-z,now")))
	assert.Positive(t, p.check(stops)) // in realigned
}

func TestAFunctionWithOnlyAFramePointer(t *testing.T) {
	cmd := exec.Command(buildSteps(t, "gcc", "-O2"))
	cmd.Env = append(os.Environ(), "NO_RETURN=1")
	p := trace(t, cmd)
	require.True(t, p.runToTrap())
	assert.Equal(t, []string{"trap", "never_returning", "main"}, p.functions(p.sample())[:3])
	_, reachedRoot := p.walk(p.sample())
	assert.True(t, reachedRoot)
}

func TestALibraryReplacesOneThatWasUnloaded(t *testing.T) {
	p := trace(t, exec.Command(buildSteps(t, "gcc", "-O2"), buildPlugin(t, "200"), buildPlugin(t, "400")))
	for range 2 {
		require.True(t, p.runToTrap())
		assert.Zero(t, p.check(p.stepToTrap()))
	}
}

func TestAConstructorHasTheLoaderAsItsRoot(t *testing.T) {
	cmd := exec.Command("true")
	cmd.Env = append(os.Environ(), "CONSTRUCTOR=1", "LD_PRELOAD="+buildPlugin(t, "8"))
	p, stops := stepped(t, cmd)
	assert.Contains(t, p.describe(stops[0].want[len(stops[0].want)-1]), "/ld-")
}

func TestGeneratedCodeIsWalkedByItsFramePointer(t *testing.T) {
	cmd := exec.Command(buildSteps(t, "gcc", "-O2", "-fno-omit-frame-pointer"))
	cmd.Env = append(os.Environ(), "JIT=1")
	p, stops := stepped(t, cmd)
	const withoutFramePointer = 3 // push, mov and ret, where it is still or again the caller's
	assert.Equal(t, withoutFramePointer, p.check(stops))
}

func goSteps(t testing.TB, flags string) *exec.Cmd {
	cmd := exec.Command(native.BuildGo(t, "gosteps", flags, "./testdata/gosteps"))
	cmd.Env = append(os.Environ(), "GODEBUG=asyncpreemptoff=1")
	return cmd
}

func TestEveryInstructionOfGo(t *testing.T) {
	native.WithoutRace(t) // whose calls can be preempted
	for _, flags := range []string{"-ldflags=-s", "-ldflags=-linkmode=external"} {
		t.Run(flags, func(t *testing.T) {
			p := trace(t, goSteps(t, flags))
			require.True(t, p.runToTrap())
			assert.Equal(t, []string{"main.outer", "main.main", "runtime.main", "runtime.goexit"}, p.functions(p.sample())[1:])
			stops := p.stepToTrap()
			assert.Greater(t, len(stops), 50)
			const aroundNanotime = 4 // where a function that changes stacks is setting or restoring its frame pointer
			assert.LessOrEqual(t, p.check(stops), aroundNanotime)
		})
	}
}

func (p *tracee) functions(s Sample) (names []string) {
	var resolver symbols.Resolver
	defer resolver.Close()
	addresses, _ := p.unwinder.Walk(p.space, s, nil)
	for _, a := range addresses {
		name := "?"
		if frames := resolver.Frames(a.Module, a.PC); len(frames) > 0 {
			name = frames[len(frames)-1].Function
		}
		names = append(names, name)
	}
	return names
}

func TestAShortCopyGivesTheStartOfTheStack(t *testing.T) {
	p, stops := stepped(t, exec.Command(buildSteps(t, "gcc", "-O2", "-Wl,-z,now")))
	deepest := slices.MaxFunc(stops, func(a, b stop) int { return len(a.Stack) - len(b.Stack) })
	var cut []stop
	for size := range len(deepest.Stack) {
		cut = append(cut, stop{Sample{deepest.Registers, deepest.Stack[:size], deepest.Chain}, deepest.want})
	}
	assert.Greater(t, p.check(cut), 5000)
}

func TestFramePointersLeadBeyondTheCopy(t *testing.T) {
	p, stops := stepped(t, exec.Command(buildSteps(t, "gcc", "-O0", "-Wl,-z,now")))
	i := slices.IndexFunc(stops, func(s stop) bool { return p.functions(s.Sample)[0] == "many_registers" })
	s := stops[i+2] // it has set its frame pointer
	s.Stack = s.Stack[:256]
	assert.Equal(t, []string{"many_registers", "tail_call", "large", "realigned"}, p.functions(s.Sample)[:4])
	p.check([]stop{s})
	s.Chain = nil
	assert.Equal(t, []string{"many_registers", "tail_call", "large"}, p.functions(s.Sample))
}

func TestAWalkAllocatesNothing(t *testing.T) {
	p, stops := stepped(t, exec.Command(buildSteps(t, "gcc", "-O2")))
	into := make([]Address, 0, MaxDepth)
	assert.Zero(t, testing.AllocsPerRun(2, func() {
		for _, s := range stops {
			p.unwinder.Walk(p.space, s.Sample, into)
		}
	}))
}

func BenchmarkWalk(b *testing.B) {
	p, stops := stepped(b, exec.Command(buildSteps(b, "gcc", "-O2", "-Wl,-z,now")))
	into := make([]Address, 0, MaxDepth)
	frames := 0
	for i := 0; b.Loop(); i++ {
		addresses, _ := p.unwinder.Walk(p.space, stops[i%len(stops)].Sample, into)
		frames += len(addresses)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(frames), "ns/frame")
}
