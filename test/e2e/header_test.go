//go:build linux

package e2e

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

// The flags that choose a weft.h.
const (
	currentHeader = "-I../../include"
	firstHeader   = "-Itestdata/released/v1.0.0"
)

// forHeaders runs a test with testdata/header/sites.c, as built with the current header and with that of 1.0.
func forHeaders(t *testing.T, test func(s *shell, program string)) {
	t.Parallel()
	for version, header := range map[string]string{"current": currentHeader, "1.0": firstHeader} {
		t.Run(version, func(t *testing.T) {
			test(newShell(t), native.Build(t, "gcc", "sites", "-O2", header, "testdata/header/sites.c", "-pthread", "-ldl"))
		})
	}
}

// begun gives the stream and the name of each event that is not an end. It requires that no span was truncated.
func (s *shell) begun(events []event) (lines []string) {
	for _, e := range events {
		require.False(s, e.Truncated, "%+v", e)
		if e.Type != "region_end" {
			lines = append(lines, e.Stream+" "+e.Name)
		}
	}
	return lines
}

func TestASiteMayBeGivenAnyNameAndStream(t *testing.T) {
	forHeaders(t, func(s *shell, program string) {
		require.Equal(s, outcome{}, s.record(program, "names"))
		events := s.dump()
		long := "app " + strings.Repeat("ab", 1000)
		require.Equal(s, []string{
			"app first", "app second", "app a", "app a", "app x", "app on", "other on", "app names", long,
			"app first", "app second", "app b", "app b", "app y", "app on", "other on", "app names", long,
			"app sites.c:13", "app sites.c:14",
		}, s.begun(events))
		assert.Subset(s, outline(events, "turn"), []string{"app signal algorithm names turn=0", "app signal algorithm names turn=1"})
		for _, e := range events[:6] {
			assert.Equal(s, []any{"testdata/header/sites.c", 13}, []any{e.File, e.Line})
		}
	})
}

func TestThreadsShareASiteAndEndEachOthersSpans(t *testing.T) {
	forHeaders(t, func(s *shell, program string) {
		require.Equal(s, outcome{}, s.record(program, "threads"))
		got := s.wholeReport()
		assert.Equal(s, map[string]int{"raced": 4 * 70_000, "handed": 3}, counts(got, "algorithm", name))
		assert.Zero(s, got.truncated())
	})
}

func TestASiteIsFilledAfreshAfterAFork(t *testing.T) {
	forHeaders(t, func(s *shell, program string) {
		require.Equal(s, outcome{}, s.record(program, "forks"))
		const old = "app inherited"
		assert.Equal(s, []string{old, old, "other child", old, old, "other grandchild", old, old, old, old}, s.begun(s.dump()))
	})
}

func TestAHandlersEventIsRecordedOrCountedAsLost(t *testing.T) {
	forHeaders(t, func(s *shell, program string) {
		out := s.record(program, "signals")
		require.Zero(s, out.status, out.stderr)
		var spans, marks int
		_, err := fmt.Sscan(out.stdout, &spans, &marks)
		require.NoError(s, err)
		got := s.report()
		assert.Equal(s, map[string]int{"interrupted": spans}, counts(got, "algorithm", name))
		recorded := s.weft("dump", trace)
		require.Zero(s, recorded.status, recorded.stderr)
		assert.Equal(s, marks, countSignals(recorded.stdout)+int(got.Lost))
	})
}

// The libraries end the host's spans, and it ends theirs.
func TestLibrariesOfBothHeadersAreLoadedAndUnloaded(t *testing.T) {
	forHeaders(t, func(s *shell, program string) {
		build := func(name, header string) string {
			return native.Build(s, "g++", name+".so", "-shared", "-fPIC", header, `-DNAME="`+name+`"`, "testdata/header/library.cpp")
		}
		one, two, old := build("one", currentHeader), build("two", currentHeader), build("old", firstHeader)
		require.Equal(s, outcome{}, s.record(program, "libraries", one, two, old, one))
		var want []string
		for _, library := range []string{"one one", "two two", "old old", "one one"} {
			want = append(want, "app host", library, "app host", library)
		}
		assert.Equal(s, want, s.begun(s.dump()))
	})
}

func TestWhatCompiledWithTheFirstHeaderStillDoes(t *testing.T) {
	t.Parallel()
	for _, how := range []string{
		"gcc -std=c99 -O2", "g++ -xc++ -std=c++11 -O2", "g++ -xc++ -std=c++20",
		native.Clang + " -std=c99", native.Clang + " -xc++ -std=c++11", native.Clang + " -xc++ -std=c++20 -O2",
	} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			words := strings.Fields(how)
			for _, header := range []string{firstHeader, currentHeader} {
				flags := []string{header, "-pedantic", "-Wconversion", "-Wcast-qual", "-Wundef", "-c", "testdata/header/places.c"}
				native.Build(t, words[0], "places.o", slices.Concat(words[1:], flags)...)
			}
		})
	}
}

func TestTheMacrosAddNoCastAndNoShadowToCPlusPlus(t *testing.T) {
	t.Parallel()
	for _, compiler := range []string{"g++", native.Clang} {
		for _, header := range []string{firstHeader, currentHeader} {
			native.Build(t, compiler, "strict.o", header, "-Wold-style-cast", "-Wshadow", "-c", "testdata/header/strict.cpp")
		}
	}
}

func TestTheFirstProbeIsToldTheSameByBothHeaders(t *testing.T) {
	s := newShell(t)
	s.env = append(s.env, "WEFT_PROBE="+native.Build(t, "gcc", "probe.so", "-shared", "-fPIC", "testdata/header/first_probe.c"))
	told := func(header string) outcome {
		return s.run(native.Build(t, "gcc", "program", "-O2", header, "testdata/with_header.c"))
	}
	want := told(firstHeader)
	require.Contains(t, want.stdout, "mydb end of 1 bytes ratio ok long\n")
	assert.Equal(t, want, told(currentHeader))
}

func TestAScopeIsOneBranchWhenNothingRecords(t *testing.T) {
	s := newShell(t)
	if runtime.GOARCH != "amd64" {
		t.Skip("it reads the instructions of x86-64")
	}
	s.write("scope.c", []byte("#include <weft.h>\nWEFT_STREAM(app, \"app\", \"1\");\nvoid scope(void) { WEFT_SCOPE(app, \"scope\"); }\n"))
	text, err := os.ReadFile(native.Build(t, "gcc", "scope.s", "-O2", "-S", currentHeader, s.path("scope.c")))
	require.NoError(t, err)
	_, body, _ := strings.Cut(string(text), "\nscope:")
	untilReturn, _, _ := strings.Cut(body, "\tret")
	assert.Equal(t, 1, strings.Count(untilReturn, "\tj"), untilReturn)
	assert.NotContains(t, untilReturn, "\tcall")
}
