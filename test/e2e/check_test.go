//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

func (s *shell) writeRules(text string) string {
	require.NoError(s, os.WriteFile(s.path("rules.yaml"), []byte(text), 0o644))
	return "rules.yaml"
}

func TestCheckStatuses(t *testing.T) {
	s := newShell(t)
	program := s.compile("gcc", "graph.c")
	rules := s.writeRules("- name: no locks\n  never: {kind: lock}\n")
	out := s.weft("check", rules, "--", program)
	assert.Zero(t, out.status, out.stderr)
	assert.Regexp(t, `(?m)^ok      no locks\n1 ok, 0 failed, 0 unknown, on \d+ events\n$`, out.stdout)
	left, err := filepath.Glob(s.path("*.weft"))
	require.NoError(t, err)
	assert.Empty(t, left)

	assert.Zero(t, s.weft("check", rules, "-o", trace, "--", program).status)
	assert.Contains(t, s.weft("check", "--events", rules, trace, trace).stdout, "ompt thread_begin")
	for want, args := range map[string][]string{
		"left out ompt/lock":         {rules, "--exclude", "ompt.locks", "--", program},
		"ended with status 3":        {rules, "--", "sh", "-c", program + "; exit 3"},
		"no stream that could give":  {rules, "--", "true"},
		"cannot run no-such-program": {rules, "--", "no-such-program"},
		"cannot read no.weft":        {rules, "no.weft"},
		"is for recording a command": {"--exclude", "ompt", rules, trace},
		"no.yaml":                    {"no.yaml", trace},
		"name a file of rules":       {rules},
		"trace.weft:":                {trace, rules},
	} {
		out := s.weft(append([]string{"check"}, args...)...)
		assert.Equal(t, 2, out.status, want)
		assert.Contains(t, out.stdout+out.stderr, want)
	}

	out = s.weft("check", s.writeRules("- never: {kind: lock}\n- {name: \"no \\e[31mtasks\", never: {kind: task}}\n"), trace)
	assert.Equal(t, 1, out.status)
	assert.Contains(t, out.stdout, `FAIL    no \x1b[31mtasks (rules.yaml:2)`)

	out = s.weft("check", s.writeRules("- never: {stream: ompt, kind: lok}\n"), "--", "touch", "ran")
	assert.Equal(t, outcome{status: 2, stderr: "weft: rules.yaml:1: there is no kind lok; did you mean lock? (in the rule \"line 1\")\n"}, out)
	assert.NoFileExists(t, s.path("ran"))
}

func TestCheckCannotPassOnATraceThatLostEvents(t *testing.T) {
	s := newShell(t)
	out := s.weft("check", s.writeRules("- never: {kind: lock}\n"), "--on-full=drop", "--buffer=4KiB", "--", s.compile("gcc", "spin.c"), "300000")
	assert.Equal(t, 2, out.status)
	assert.Contains(t, out.stdout, "the trace lost")
}

func TestCheckStreamsInFlatMemory(t *testing.T) {
	s := newShell(t)
	native.WithoutRace(t)                                            // under which it is too slow
	program, regions := s.compile(native.Clang, "spin.c"), 1_250_000 // of 8 events each
	peak := func(regions int) int {
		require.Zero(t, s.record(program, fmt.Sprint(regions)).status)
		out, kiB := s.peakMemory(weftPath, "check", s.writeRules(fmt.Sprintf(`
- count: {of: {kind: parallel}, exactly: %d}
- {inside: {kind: parallel}, sequence: [{kind: implicit_task}, {kind: masked}, {kind: masked}]}
- {relaxed: true, set: [{kind: masked, times: %[1]d}, {name: "*", times: %[1]d}]}
- {per: thread, never: {kind: parallel, duration: {at_least: 1h}}}
`, regions)), trace)
		var events int
		_, totals, _ := strings.Cut(out, "4 ok, 0 failed, 0 unknown, on ")
		_, err := fmt.Sscanf(totals, "%d events", &events)
		require.NoError(t, err, out)
		require.GreaterOrEqual(t, events, 8*regions)
		return kiB
	}
	// Keeping four bytes of each event would break this.
	const marginKiB = 30 << 10
	assert.Less(t, peak(regions), peak(regions/10)+marginKiB)
}

func TestTheCTestExample(t *testing.T) {
	s := newShell(t)
	native.RequireKokkos(t)
	native.Require(t, "cmake", "make")
	source, err := filepath.Abs("../../examples/ctest")
	require.NoError(t, err)
	for _, args := range [][]string{{"cmake", "-DWEFT=" + weftPath, source}, {"cmake", "--build", "."}} {
		out := s.run(args[0], args[1:]...)
		require.Zero(t, out.status, out.stderr)
	}
	out := s.run("ctest", "--verbose")
	assert.Zero(t, out.status)
	assert.Contains(t, out.stdout, "2 ok, 0 failed, 0 unknown")
}
