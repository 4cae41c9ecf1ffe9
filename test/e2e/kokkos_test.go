//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

// begins returns the instants and the begins of a kind.
func begins(events []event, kind string) []event {
	return slices.DeleteFunc(slices.Clone(events), func(e event) bool { return e.Kind != kind || strings.HasSuffix(e.Type, "_end") })
}

// assertAttrs checks those attributes that want, a JSON object, names. Null stands for none.
func (s *shell) assertAttrs(e event, want string) {
	s.Helper()
	var wanted map[string]json.RawMessage
	require.NoError(s, json.Unmarshal([]byte(want), &wanted))
	for key, value := range wanted {
		got, present := e.Attrs[key]
		if !present {
			got = []byte("null")
		}
		assert.JSONEq(s, string(value), string(got), "%s of %s %q", key, e.Kind, e.Name)
	}
}

func (s *shell) kokkosTool(flags ...string) string {
	return native.Build(s, "gcc", "tool.so", append(flags, "-shared", "-fPIC", native.KokkosHeaders, "testdata/kokkos/tool.c")...)
}

// Debian's Kokkos, which is 3.4 with the Serial backend.
func TestKokkos(t *testing.T) {
	t.Parallel()
	app := native.BuildKokkos(t, "app", "-fopenmp", "testdata/kokkos/app.cpp")
	// The program starts OpenMP as well, which most of these leave out.
	record := func(s *shell, thing string) table {
		out := s.record("--exclude", "ompt", app, thing)
		require.Zero(s, out.status, out.stderr)
		require.Empty(s, out.stderr)
		s.dump()
		return s.wholeReport()
	}
	for title, test := range map[string]func(s *shell){
		"the usual events": func(s *shell) {
			assert.Equal(s, outcome{stdout: "130816 511\n"}, s.record("--exclude", "ompt", app, "basics"))
			r, events := s.wholeReport(), s.dump()
			assert.Equal(s, map[string]int{
				"fill": 3, "Kokkos::View::initialization [field]": 1, "Kokkos::View::initialization [mirror]": 1, "Kokkos::ViewFill-1D": 1,
			}, counts(r, "parallel_for", name))
			for kind, want := range map[string]map[string]int{
				"parallel_reduce": {"sum": 3}, "parallel_scan": {"prefix": 1}, "region": {"solve": 1}, "section": {"timer": 1},
				"deep_copy": {"field = mirror": 1, "mirror = Scalar": 1}, "deallocate": {"field": 1, "mirror": 1},
			} {
				assert.Equal(s, want, counts(r, kind, name))
			}
			assert.Zero(s, r.truncated())
			assert.Empty(s, r.Notes)
			assert.Empty(s, begins(events, "initial_task"), "OpenMP was left out")

			copies, blocks := begins(events, "deep_copy"), begins(events, "allocate")
			s.assertAttrs(copies[0], `{"dst": "field", "src": "mirror", "dst_space": "Host", "src_space": "Host", "bytes": 4096, "fill": null}`)
			s.assertAttrs(copies[1], `{"dst": "mirror", "fill": true}`)
			s.assertAttrs(blocks[0], `{"space": "Host", "bytes": 4096, "scratch": null}`)
			s.assertAttrs(blocks[2], `{"scratch": true}`)
			s.assertAttrs(begins(events, "parallel_scan")[0], `{"backend": "Serial", "device": null, "fenced": null, "launch_only": null}`)
			s.assertAttrs(begins(events, "initialize")[0], `{"version": 20210225}`)
			s.assertAttrs(begins(events, "tool_settings")[0], `{"fenced": false}`)
			declared := begins(events, "metadata")
			s.assertAttrs(declared[slices.IndexFunc(declared, func(e event) bool { return e.Name == "Kokkos Version" })], `{"value": "3.4.1"}`)
			assert.Equal(s, "start", begins(events, "mark")[0].Name)
			assert.Equal(s, "finalize", events[len(events)-1].Kind)
		},
		"unnamed kernels": func(s *shell) {
			assert.Equal(s, map[string]int{
				"physics::Relax": 1, "physics::Relax/physics::Tag": 1, "(anonymous namespace)::unnamed()::{lambda(int)#1}": 1,
				"Pi": 1, "i": 1, "Normalize": 1, "3D stencil": 1, "1F.2": 1,
			}, counts(record(s, "unnamed"), "parallel_for", name))
			s.assertAttrs(begins(s.dump(), "parallel_for")[0], `{"mangled": "N7physics5RelaxE"}`)
		},
		"two threads": func(s *shell) {
			r := record(s, "two_threads")
			assert.Equal(s, map[string]int{"left": 20000, "right": 20000}, counts(r, "parallel_for", name))
			assert.Equal(s, map[string]int{"left": 1, "right": 1}, counts(r, "region", name))
			assert.Zero(s, r.truncated())
		},
		"100,000 names at one address": func(s *shell) {
			got := counts(record(s, "many_names"), "parallel_for", name)
			require.Len(s, got, 100_000)
			for i := range len(got) {
				require.Equal(s, 1, got[fmt.Sprint("kernel ", 100_000+i)])
			}
		},
		"awkward labels": func(s *shell) {
			want := map[string]int{`say "hi", twice`: 1, "two\nlines\x1b[31m": 1, "bad \ufffd\ufffd bytes": 1, strings.Repeat("x", 10_000): 1}
			r := record(s, "labels")
			for _, kind := range []string{"region", "parallel_for", "allocate"} {
				assert.Equal(s, want, counts(r, kind, name), kind)
			}
			assert.Equal(s, 4, r.count("deallocate")) // Kokkos itself cuts these labels short
			for _, command := range []string{"report", "dump"} {
				assert.NotContains(s, s.weft(command, trace).stdout, "\x1b")
			}
			assert.Contains(s, s.weft("dump", trace).stdout, `bad \xff\xfe bytes`)
		},
		"events without their partners": func(s *shell) {
			got := make(map[string][2]uint64)
			for _, row := range record(s, "unbalanced").Spans {
				got[row.Kind+" "+row.Name] = [2]uint64{row.Count, row.Truncated}
			}
			assert.Equal(s, map[string][2]uint64{
				"region (unknown)": {1, 1}, "region guarded": {1, 0}, "parallel_for throws": {1, 1},
				"deallocate never allocated": {1, 0}, "region never popped": {1, 1}, "parallel_for last": {1, 0},
			}, got)
			s.assertAttrs(begins(s.dump(), "deallocate")[0], `{"space": "Elsewhere", "bytes": 64}`)
		},
		"copies that end on another thread": func(s *shell) {
			r := record(s, "copy_across_threads")
			assert.Equal(s, map[string]int{"begun here = a": 1, "begun there = b": 1}, counts(r, "deep_copy", name))
			assert.Zero(s, r.truncated())
		},
		"killed": func(s *shell) {
			assert.Equal(s, 128+9, s.record("--exclude", "ompt", app, "killed").status)
			r := s.wholeReport()
			assert.Equal(s, map[string]int{"step": 1000, "fatal": 1}, counts(r, "parallel_for", name))
			assert.Equal(s, 2, r.truncated())
			assert.Empty(s, begins(s.dump(), "finalize"))
		},
		"fork": func(s *shell) {
			assert.Equal(s, map[string]int{"before": 2, "in the child": 1}, counts(record(s, "forks"), "parallel_for", name))
		},
		"OpenMP nests under the kernel": func(s *shell) {
			require.Zero(s, s.record(app, "openmp").status)
			var order []string
			for _, e := range s.dump() {
				if e.Kind == "parallel_for" || e.Kind == "parallel" {
					order = append(order, fmt.Sprint(e.Track, e.Type))
				}
			}
			assert.Equal(s, slices.Repeat([]string{"1task_begin", "1region_begin", "1region_end", "1task_end"}, 3), order)
		},
		"groups": func(s *shell) {
			require.Zero(s, s.record("--only", "kokkos.copies,kokkos.marks", app, "basics").status)
			kinds := make(map[string]int)
			for _, e := range s.dump() {
				kinds[e.Kind]++
			}
			assert.Equal(s, map[string]int{
				"deep_copy": 4, "mark": 1, "initialize": 1, "tool_settings": 1, "tool_interface": 1, "argument": 1, "finalize": 1,
			}, kinds)
			out := s.record("--exclude", "kokkos.kernel", app, "basics")
			assert.Equal(s, statusCannotRecord, out.status)
			assert.Contains(s, out.stderr, `kokkos has no group "kernel"; it has runtime and kernels, fences`)
		},
		"arguments and help": func(s *shell) {
			require.Zero(s, s.record(app, "unnamed", "--kokkos-tools-args=-v 2").status)
			arguments := begins(s.dump(), "argument")
			require.Len(s, arguments, 3)
			s.assertAttrs(arguments[1], `{"value": "-v", "index": 1, "count": 3}`)
			assert.Contains(s, s.record(app, "--kokkos-tools-help").stdout, "weft record --help")
			assert.Len(s, begins(s.dump(), "help"), 1)
		},
		"the user's tool runs beside weft": func(s *shell) {
			for variable, flags := range map[string][]string{"KOKKOS_PROFILE_LIBRARY": nil, "KOKKOS_TOOLS_LIBS": {"-DUNFENCED"}} {
				withTool := *s
				withTool.env = append(slices.Clone(s.env), variable+"="+s.kokkosTool(flags...))
				out := withTool.record("--exclude", "ompt", app, "basics")
				assert.Equal(s, outcome{stdout: "130816 511\ntool 1: 9 begun, 9 ended, 3 section calls, 0 wrong\n"}, out)
				r := s.wholeReport()
				assert.Equal(s, []int{6, 3, 1, 0}, []int{r.count("parallel_for"), r.count("parallel_reduce"), r.count("section"), r.truncated()})
				assert.Equal(s, flags == nil, begins(s.dump(), "parallel_reduce")[0].Attrs["fenced"] != nil)
			}
		},
		"a tool that the program's flag names": func(s *shell) {
			assert.Contains(s, s.record(app, "basics", "--kokkos-tools-library="+s.kokkosTool()).stdout, "tool 1: 9 begun, 9 ended")
			assert.Equal(s, 3, s.wholeReport().count("parallel_reduce"))
		},
		"a tool that cannot load": func(s *shell) {
			s.env = append(s.env, "KOKKOS_PROFILE_LIBRARY=no-such-tool.so")
			assert.Contains(s, s.record(app, "basics").stderr, "weft: cannot load the Kokkos tool no-such-tool.so")
			assert.Equal(s, 3, s.wholeReport().count("parallel_reduce"))
		},
		"one recording inside another": func(s *shell) {
			s.env = append(s.env, "KOKKOS_PROFILE_LIBRARY="+s.kokkosTool())
			out := s.weft("record", "-o", "outer.weft", weftPath, "record", "-o", trace, app, "basics")
			assert.Contains(s, out.stdout, "tool 1: 9 begun, 9 ended")
			assert.Equal(s, 3, s.wholeReport().count("parallel_reduce"))
		},
	} {
		t.Run(title, func(t *testing.T) { test(newShell(t)) })
	}
}

func TestKokkosKernels(t *testing.T) {
	s := newShell(t)
	blas := native.BuildKokkos(t, "blas", "testdata/kokkos/blas.cpp", "-ltrilinos_kokkoskernels")
	assert.Equal(t, outcome{stdout: "200 400 600 800 1000 "}, s.record(blas))
	r := s.wholeReport()
	assert.Equal(t, map[string]int{"KokkosBlas::dot<1D>": 5}, counts(r, "parallel_reduce", name))
	assert.Equal(t, map[string]int{"KokkosBlas::axpby[TPL_BLAS,double]": 5, "KokkosBlas::dot[ETI]": 5}, counts(r, "region", name))
}
