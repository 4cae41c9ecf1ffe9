//go:build linux

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

func (s *shell) compileNVTX(source string, flags ...string) string {
	s.Helper()
	compiler := map[string]string{".c": "gcc", ".cpp": "g++"}[filepath.Ext(source)]
	args := append([]string{native.NVTXHeaders(s), "-O2", "-pthread", "testdata/nvtx/" + source}, flags...)
	return native.Build(s, compiler, strings.TrimSuffix(source, filepath.Ext(source)), append(args, "-ldl")...)
}

// annotations returns the trace as lines like "2/1 begin range name key=value", for the first
// thread of the second process. Ranges of different domains need not nest, so this cannot use dump.
func (s *shell) annotations() (lines []string) {
	s.Helper()
	out := s.weft("dump", "--json", trace)
	require.Zero(s, out.status, out.stderr)
	var pids []int
	for text := range bytes.Lines([]byte(out.stdout)) {
		var e event
		require.NoError(s, json.Unmarshal(text, &e))
		if e.Stream != "nvtx" {
			continue
		}
		if !slices.Contains(pids, e.PID) {
			pids = append(pids, e.PID)
		}
		words := []string{fmt.Sprintf("%d/%d", slices.Index(pids, e.PID)+1, e.Track)}
		if edge, isSpan := strings.CutPrefix(e.Type, "region_"); isSpan {
			words = append(words, edge)
		}
		words = append(words, e.Kind, e.Name)
		for _, key := range slices.Sorted(maps.Keys(e.Attrs)) {
			words = append(words, key+"="+strings.Trim(string(e.Attrs[key]), `"`))
		}
		if e.Truncated {
			words = append(words, "truncated")
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return lines
}

// assertAnnotations takes the lines as one text, with any indentation.
func (s *shell) assertAnnotations(want string) {
	s.Helper()
	var lines []string
	for text := range strings.Lines(strings.TrimSpace(want)) {
		lines = append(lines, strings.TrimSpace(text))
	}
	assert.Equal(s, lines, s.annotations())
}

const everyNVTXForm = `
	1/1 thread_name first name
	1/1 thread_name näme
	1/1 mark narrow
	1/1 mark aé€😀�
	1/1 mark ex
	1/1 begin range narrow
	1/1 begin range wide
	1/1 begin range ex
	1/1 end range ex
	1/1 end range wide
	1/1 end range narrow
	1/1 begin async_range narrow
	1/1 end async_range narrow
	1/1 begin async_range wide
	1/1 end async_range wide
	1/1 begin async_range ex
	1/1 end async_range ex
	1/1 mark registered domain=io
	1/1 begin range registered domain=io
	1/1 end range registered
	1/1 begin async_range régistered domain=wïde
	1/1 end async_range régistered
	1/1 mark category category=one
	1/1 mark category category=read domain=io
	1/1 mark category category=twö
	1/1 mark category category=2 domain=io
	1/1 mark category category=3
	1/1 mark category category=wrïte domain=io`

func TestNVTXFromC(t *testing.T) {
	s := newShell(t)
	program := s.compileNVTX("annotated.c")
	library := s.compileNVTX("library.c", "-shared", "-fPIC")
	for way, want := range map[string]struct {
		levels, annotations string
		popsTooMany         bool
		status              int
	}{
		"forms": {annotations: everyNVTXForm},
		"payloads": {annotations: `
			1/1 mark ullValue payload=18446744073709551615
			1/1 mark llValue payload=-5000000000
			1/1 mark dValue payload=0.1
			1/1 mark uiValue payload=4294967295
			1/1 mark iValue payload=-7
			1/1 mark fValue payload=1.5`},
		"mistakes": {levels: "-1 0 -1 0 ", popsTooMany: true, annotations: strings.Repeat("\n1/1 mark (unnamed)", 5) + `
			1/1 begin range kept
			1/1 end range kept
			1/1 begin async_range (unknown) truncated
			1/1 end async_range (unknown) truncated
			1/1 begin range never popped
			1/1 end range never popped truncated`},
		"sizes": {annotations: `
			1/1 mark (unnamed)
			1/1 mark (unnamed) category=8
			1/1 mark (unnamed) category=28
			1/1 mark (unnamed) category=32 payload=7
			1/1 mark (unnamed) category=44 payload=7
			1/1 mark message category=48 payload=7
			1/1 mark message category=64 payload=7
			1/1 mark message payload=7`},
		"destructor": {levels: "0 0 ", annotations: `
			1/1 begin range outer
			1/1 begin range inner domain=io
			1/1 end range inner
			1/1 end range outer`},
		"levels": {levels: "0 0 1 0 0 0 0 1 0 0 ", popsTooMany: true, annotations: `
			1/1 begin range outer
			1/1 begin range crossing domain=io
			1/1 begin range inner
			1/2 begin range thread's
			1/2 begin range thread's domain=io
			1/2 end range thread's
			1/2 end range thread's
			1/1 end range inner
			1/1 end range outer
			1/1 end range crossing`},
		"handover": {annotations: `
			1/1 mark main
			1/2 thread_name starter
			1/2 begin async_range handed over
			1/2 begin range left open
			1/2 end range left open truncated
			1/2 end async_range handed over
			1/3 thread_name helper
			1/3 mark helping`},
		"forks": {levels: "1 1 0 1 1 0 ", annotations: `
			1/1 begin range inherited category=read domain=io
			2/1 mark child
			2/1 begin range inherited category=read domain=io
			2/1 end range inherited
			2/1 begin range (unknown) truncated
			2/1 end range (unknown) domain=io truncated
			1/1 begin range inherited category=read domain=io
			1/1 end range inherited
			1/1 end range inherited`},
		"killed": {status: 137, annotations: `
			1/1 begin range whole
			1/1 end range whole
			1/1 begin async_range started
			1/1 begin range pushed
			1/1 end range pushed truncated
			1/1 end async_range started truncated`},
		"library": {levels: "0 1 1 0 ", annotations: `
			1/1 begin range program's domain=io
			1/1 begin range library's domain=io
			1/1 end range library's
			1/1 begin range library's domain=io
			1/1 end range library's
			1/1 end range program's`},
	} {
		out := s.record(program, way, library)
		assert.Equal(t, want.status, out.status, way)
		assert.Equal(t, want.levels, out.stdout, way)
		assert.Equal(t, want.popsTooMany, strings.Contains(fmt.Sprint(s.wholeReport().Notes), "no range to end"), way)
		s.assertAnnotations(want.annotations)
	}
}

func TestNVTXCallsWithStructuredPayloadsPairWithPlainOnes(t *testing.T) {
	s := newShell(t)
	program := s.compileNVTX("extended.c")
	require.Equal(t, outcome{stdout: "1 0 1 1 0 "}, s.record(program))
	s.assertAnnotations(`
		1/1 begin range plain domain=io
		1/1 begin range (unnamed) domain=io
		1/1 end range (unnamed)
		1/1 mark (unnamed) domain=io
		1/1 end range plain
		1/1 begin async_range plain domain=io
		1/1 end async_range plain
		1/1 begin async_range (unnamed) domain=io
		1/1 end async_range (unnamed)`)

	require.Equal(t, outcome{stdout: "1 -2 -2 -2 -2 "}, s.record("--exclude=nvtx.ranges", program))
	s.assertAnnotations(`1/1 mark (unnamed) domain=io`)

	nested := s.weft("record", "-o", "outer.weft", weftPath, "record", "-o", trace, "--exclude=nvtx", program)
	assert.Equal(t, s.run(program).stdout, nested.stdout, "a probe that declines is as no tool")
}

// Codes in Fortran, and older ones in C, are linked with libnvToolsExt.so.
func TestNVTX2(t *testing.T) {
	s := newShell(t)
	library := native.Tool(t, "nvtx-2/lib/libnvToolsExt.so.1")
	program := s.compileNVTX("annotated.c", "-DNVTX_NO_IMPL", "-DNVTX_EXPORT_API", library, "-Wl,-rpath,"+filepath.Dir(library))
	s.assertDoctor("", []string{program}, 0, `ok +NVTX +/.*libnvToolsExt.so.1 has it`)
	require.Equal(t, outcome{}, s.record(program, "forms"))
	s.assertAnnotations(everyNVTXForm)
}

func TestNVTXFromCPlusPlus(t *testing.T) {
	s := newShell(t)
	require.Equal(t, outcome{}, s.record(s.compileNVTX("scoped.cpp")))
	s.assertAnnotations(`
		1/1 begin async_range whole
		1/1 begin range step category=compute domain=solver payload=3
		1/1 begin range sweep domain=solver
		1/1 end range sweep
		1/1 begin range sweep domain=solver
		1/1 end range sweep
		1/1 end range step
		1/1 end async_range whole`)
}

func TestNVTXFromPython(t *testing.T) {
	s := newShell(t)
	python := native.Tool(t, "nvtx/bin/python")
	script, err := filepath.Abs("testdata/nvtx/phases.py")
	require.NoError(t, err)
	require.Equal(t, outcome{}, s.record(python, script))
	const step = `
		1/1 begin range step domain=model
		1/1 mark loss domain=model payload=0.5
		1/1 end range step`
	s.assertAnnotations(`1/1 begin range träin category=phase payload=3` + strings.Repeat(step, 3) + `
		1/1 end range träin
		1/1 begin range fails
		1/1 end range fails
		1/1 begin async_range request
		1/1 end async_range request` + strings.ReplaceAll(step, "1/1", "2/1"))
	assert.Equal(t, map[string]int{"träin": 1, "step": 4, "fails": 1}, counts(s.wholeReport(), "range", name))

	s.write("calls.py", []byte("def leaf(): pass\nfor _ in range(1000): leaf()\n"))
	require.Zero(t, s.record(python, "-m", "nvtx", "calls.py").status)
	assert.Equal(t, 1000, counts(s.wholeReport(), "range", name)["calls.py:1(leaf)"])
}

func TestNVTXOnManyThreads(t *testing.T) {
	s := newShell(t)
	require.Equal(t, outcome{}, s.record(s.compileNVTX("annotated.c"), "crowd"))
	want := make(map[string]int)
	for i := range 500 {
		want[fmt.Sprint(i)] = 80
	}
	result := s.wholeReport()
	assert.Equal(t, want, counts(result, "range", name))
	assert.Equal(t, want, counts(result, "async_range", name))
	assert.Zero(t, result.truncated())
}

func TestNVTXGroupsCanBeLeftOut(t *testing.T) {
	s := newShell(t)
	program := s.compileNVTX("annotated.c")
	for filter, want := range map[string]map[string]int{
		"--only=nvtx":           {"thread_name": 2, "mark": 10, "begin": 8, "end": 8},
		"--exclude=nvtx.marks":  {"thread_name": 2, "begin": 8, "end": 8},
		"--exclude=nvtx.ranges": {"thread_name": 2, "mark": 10},
		"--only=nvtx.marks":     {"thread_name": 2, "mark": 10},
		"--exclude=nvtx":        {},
		"--only=ompt":           {},
	} {
		require.Zero(t, s.record(filter, program, "forms").status, filter)
		got := make(map[string]int)
		for _, annotation := range s.annotations() {
			got[strings.Fields(annotation)[1]]++
		}
		assert.Equal(t, want, got, filter)
	}
	assert.Equal(t, s.run(program, "levels").stdout, s.record("--exclude=nvtx.ranges", program, "levels").stdout, "as with no tool")
	assert.Contains(t, s.record("--only=nvtx.range", program).stderr, `nvtx has no group "range"`)

	require.Zero(t, s.weft("record", "-o", "outer.weft", weftPath, "record", "-o", trace, "--exclude=nvtx", program, "forms").status)
	assert.Empty(t, s.annotations(), "inside a recording that has the stream")
}

func TestTheEndOfAnNVTXRunHasItsNames(t *testing.T) {
	s := newShell(t)
	require.Zero(t, s.record("--last=1h", "--max-size=64KiB", s.compileNVTX("annotated.c"), "steps", "200000").status)
	got := s.annotations()
	require.Greater(t, len(got), 100)
	require.Less(t, len(got), 200000)
	assert.Equal(t, []string{
		"1/1 begin range step category=compute domain=solver",
		"1/1 end range step",
		"1/1 begin range (unknown) truncated",
		"1/1 end range (unknown) domain=solver truncated",
		"1/1 thread_name named late",
	}, got[len(got)-5:])
}

func TestNVTXNamesTheThreadsOfReportsAndTimelines(t *testing.T) {
	s := newShell(t)
	program := s.compileNVTX("annotated.c")
	for way, want := range map[string]struct{ threads, lanes []string }{
		"handover": {[]string{"starter 2"}, []string{"thread 1", "starter 2", "helper 3"}},
		"steps":    {[]string{"named late 1"}, []string{"named late 1"}}, // when its lane has long been written
	} {
		require.Equal(t, outcome{}, s.record(program, way, "40000"))
		var threads []string
		for _, thread := range s.wholeReport().Threads {
			threads = append(threads, thread.Name)
		}
		assert.Equal(t, want.threads, threads, way)
		assert.ElementsMatch(t, want.lanes, s.laneNames(), way)
	}
}

// laneNames returns the last name that Chrome's JSON gives each thread's lane of spans.
func (s *shell) laneNames() []string {
	require.Zero(s, s.weft("export", "--format", "chrome", "-o", "timeline.json", trace).status)
	text, err := os.ReadFile(s.path("timeline.json"))
	require.NoError(s, err)
	var timeline struct {
		TraceEvents []struct {
			Name string
			TID  int
			Args struct{ Name string }
		}
	}
	require.NoError(s, json.Unmarshal(text, &timeline))
	names := make(map[int]string)
	for _, e := range timeline.TraceEvents {
		if e.Name == "thread_name" {
			names[e.TID] = e.Args.Name
		}
	}
	maps.DeleteFunc(names, func(_ int, name string) bool { return strings.HasSuffix(name, ", scheduling") })
	return slices.Collect(maps.Values(names))
}

func TestRulesOnNVTX(t *testing.T) {
	s := newShell(t)
	program := s.compileNVTX("annotated.c")
	s.write("rules.yaml", []byte(`
- name: a mark is in its domain
  exists: [{stream: nvtx, kind: mark, name: registered, attrs: {domain: io}}]
- name: no range has a payload
  never: [{stream: nvtx, kind: range, attrs: {payload: 1}}]
`))
	out := s.weft("check", "rules.yaml", "--", program, "forms")
	assert.Zero(t, out.status, out.stdout+out.stderr)
	assert.Equal(t, 1, s.weft("check", "rules.yaml", "--", program, "payloads").status)
}

func TestAUsersOwnNVTXToolIsLeftAlone(t *testing.T) {
	s := newShell(t)
	program, tool := s.compileNVTX("annotated.c"), s.compileNVTX("tool.c", "-shared", "-fPIC")
	s.assertDoctor("", []string{program}, 0, `ok +NVTX +/.*annotated has it\n\z`)
	assert.Contains(t, s.record(program).stderr, "annotated reached no NVTX range or mark")

	linkedIn := s.compileNVTX("annotated.c", "testdata/nvtx/tool.c")
	out := s.record(linkedIn, "forms")
	assert.Equal(t, "the user's tool\n", out.stdout)
	assert.Contains(t, out.stderr, "the one that is linked into annotated runs in place of weft")
	s.assertDoctor("", []string{linkedIn}, 1, `FAIL +NVTX .*linked into annotated`)

	s.env = append(s.env, "NVTX_INJECTION64_PATH="+tool)
	out = s.record(program, "forms")
	assert.Equal(t, "the user's tool\n", out.stdout)
	assert.Contains(t, out.stderr, tool+" runs in place of weft; unset NVTX_INJECTION64_PATH")
	assert.Empty(t, s.annotations())
	s.assertDoctor("", []string{program}, 1, `note +NVTX .*in place of weft(?s:.*)FAIL +NVTX .*in place of weft`)
}

func TestAStaticProgramsNVTXStaysOff(t *testing.T) {
	s := newShell(t)
	program := s.compileNVTX("annotated.c", "-static")
	plain := s.run(program, "forks")
	require.Equal(t, outcome{stdout: "-2 -2 -2 -2 -2 -2 "}, plain)

	out := s.record(program, "forks")
	assert.Equal(t, plain.stdout, out.stdout)
	assert.Contains(t, out.stderr, "annotated is linked statically")

	require.NoError(t, os.WriteFile(s.path("job.sh"), []byte("#!/bin/sh\n"+program+" forks\n"), 0o755))
	assert.Equal(t, plain.stdout, s.record("./job.sh").stdout)
	assert.Empty(t, s.annotations())
}
