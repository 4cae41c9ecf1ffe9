//go:build linux

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

// outline gives each event as a line, with the attributes that are named.
func outline(events []event, keys ...string) (lines []string) {
	for _, e := range events {
		text := fmt.Sprint(e.Stream, " ", e.Type, " ", e.Kind, " ", e.Name)
		for _, key := range keys {
			if value, ok := e.Attrs[key]; ok {
				text += " " + key + "=" + string(value)
			}
		}
		if e.Truncated {
			text += " (truncated)"
		}
		lines = append(lines, text)
	}
	return lines
}

func (e event) number(key string) int {
	n, _ := strconv.Atoi(string(e.Attrs[key]))
	return n
}

func TestAnyXPTIStreamIsRecorded(t *testing.T) {
	s := newShell(t)
	object := native.Build(t, "g++", "instrumented.o", "-std=c++17", "-g", "-isystem", native.Intel(t, "include"), "-DXPTI_STATIC_LIBRARY",
		"-c", "testdata/instrumented.cpp")
	program := native.Build(t, "g++", "instrumented", object, native.Intel(t, "lib/libxpti.a"), "-ldl", "-pthread")
	want := func(tool, address string) []string {
		return []string{
			`solver node_create algorithm factor instance=1 small=-3 large=18446744073709551614 ratio=0.5 exact=true method="lu\n" raw="010203"`,
			"solver node_create algorithm factor instance=2",
			"solver edge_create algorithm needs instance=1 metadata.source=7",
			"solver task_begin algorithm factor instance=2",
			"solver task_end algorithm factor instance=2",
			"solver " + tool + "_3_begin " + tool + "_5 sweep instance=1",
			"solver " + tool + "_3_end " + tool + "_5 sweep instance=1",
			"solver function_with_args_begin unknown (unknown)",
			"solver function_with_args_end unknown (unknown)",
			"solver signal algorithm " + address + " instance=1",
			"other signal " + tool + "_5 sweep instance=1",
			"solver wait_begin algorithm never ends instance=1",
			"solver wait_end algorithm never ends (truncated)",
		}
	}
	check := func(want []string) []event {
		require.Equal(t, outcome{}, s.record(program))
		events := s.dump()
		require.Equal(t, want, outline(events, "instance", "small", "large", "ratio", "exact", "method", "raw", "metadata.source"))
		first, second, edge, task := events[0], events[1], events[2], events[3]
		assert.Equal(t, []int{first.ID, second.ID}, []int{edge.number("source"), edge.number("target")})
		assert.Equal(t, []any{second.ID, first.ID, "solver.cpp", 10}, []any{task.ID, task.Parent, task.File, task.Line})
		assert.NotEqual(t, task.Track, events[10].Track)
		return events
	}
	events := check(want("acme", "known_by_address"))
	assert.Equal(t, s.lineOf("instrumented.cpp", "address"), events[9].Line)

	require.Zero(t, s.record("--only", "other", program).status)
	assert.Len(t, s.dump(), 1)
	require.Zero(t, s.record("--exclude", "other", program).status)
	assert.Len(t, s.dump(), len(events)-1)

	plain := s.env
	s.env = slices.Concat(plain, []string{"XPTI_SUBSCRIBERS=libabsent.so", "XPTI_FRAMEWORK_DISPATCHER=/absent/libxptifw.so"})
	out := s.record(program)
	assert.Contains(t, out.stderr, "weft: the XPTI subscriber libabsent.so is left out")
	assert.Contains(t, out.stderr, "/absent/libxptifw.so, which cannot be found")
	assert.Len(t, s.dump(), len(events))

	s.env = slices.Concat(plain, []string{"XPTI_TRACE_ENABLE=0"})
	assert.Contains(t, s.record(program).stderr, "XPTI_TRACE_ENABLE=0 switches XPTI off")

	// Intel's dispatcher keeps neither the names of tools nor code addresses.
	s.env = slices.Concat(plain, []string{"XPTI_FRAMEWORK_DISPATCHER=" + native.Intel(t, "lib/libxptifw.so")})
	check(want("tool1", "(unknown)"))

	// A program that is linked against a dispatcher asks no variable for one.
	s.env = plain
	program = native.Build(t, "g++", "linked", object, native.Intel(t, "lib/libxptifw.so"), "-Wl,-rpath,"+native.Intel(t, "lib"), "-pthread")
	check(want("tool1", "(unknown)"))
}

// withHeader builds a program with the header that is beside the probes.
func (s *shell) withHeader(compiler string, flags ...string) string {
	// A second file must not clash with the first.
	s.write("second.c", []byte("#include <weft.h>\nWEFT_STREAM(db, \"mydb\", \"1.0\");\n"))
	return native.Build(s, compiler, "with_header",
		append(flags, "-O2", "-pedantic", "-Wshadow", "-I", s.builtProbes(), "testdata/with_header.c", s.path("second.c"))...)
}

func TestTheHeader(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"g++ -std=c++11 -xc++", native.Clang + " -std=c++20 -xc++ -fno-exceptions", native.Clang + " -std=c99", "gcc -std=c99"} {
		t.Run(how, func(t *testing.T) {
			s, words := newShell(t), strings.Fields(how)
			program := s.withHeader(words[0], words[1:]...)
			assert.Equal(t, outcome{stdout: "0\n"}, s.run(program))
			require.Equal(t, outcome{stdout: "2\n"}, s.record("--buffer", "4KiB", program))
			events := s.dump()
			require.Equal(t, []string{
				"mydb signal algorithm early",
				`mydb region_begin algorithm load empty=""`,
				`mydb region_begin algorithm query table="users" nth=-1`,
				"mydb region_begin algorithm scan",
				"cache signal algorithm miss",
				"mydb region_end algorithm scan",
				"mydb region_end algorithm query",
				`mydb region_begin algorithm query table="none" nth=-2`,
				"mydb region_end algorithm query",
				"mydb region_end algorithm load bytes=18446744073709551615 ratio=0.25 ok=true",
			}, outline(events, "table", "nth", "empty", "bytes", "ratio", "ok"))
			assert.Equal(t, []string{"empty"}, slices.Collect(maps.Keys(events[1].Attrs)))
			assert.Len(t, events[9].Attrs["long"], 5000+len(`""`))
			assert.Equal(t, []int{s.lineOf("with_header.c", "query"), s.lineOf("with_header.c", "miss")}, []int{events[2].Line, events[4].Line})

			require.Zero(t, s.record("--exclude", "mydb", program).status)
			assert.Equal(t, []string{"cache signal algorithm miss"}, outline(s.dump()))
		})
	}
}

func TestTheHeaderInAStaticProgram(t *testing.T) {
	s := newShell(t)
	assert.Equal(t, "0\n", s.record(s.withHeader("gcc", "-static")).stdout)
}

func TestTheHeaderAcrossLibraries(t *testing.T) {
	s := newShell(t)
	flags := []string{"-std=c++11", "-O2", "-pedantic", "-I../../include", "testdata/with_plugin.cpp"}
	plugin := native.Build(t, "g++", "plugin.so", append(flags, "-DPLUGIN", "-shared", "-fPIC")...)
	program := native.Build(t, "g++", "with_plugin", append(flags, "-ldl")...)
	require.Equal(t, outcome{}, s.record("--exclude", "unwanted", program, plugin))
	assert.Equal(t, []string{
		`host region_begin algorithm load path="a text that lives on the heap" any=true`,
		`host region_end algorithm load by="a plugin that cannot find weft"`,
	}, outline(s.dump(), "path", "any", "by"))
}
