//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/internal/native/perfetto"
	"github.com/weft/weft/report/model"
)

// recordUnderShell has the shell stay, as a process that has no events.
func (s *shell) recordUnderShell(output, program string, flags ...string) {
	s.Helper()
	out := s.weft(slices.Concat([]string{"record", "-o", output}, flags, []string{"--", "sh", "-c", `"$0"; true`, program})...)
	require.Zero(s, out.status, out.stderr)
}

func TestEveryExportHasEveryRealSample(t *testing.T) {
	s := newShellWithPerf(t)
	native.Require(t, "otf2-print")
	s.recordUnderShell(trace, s.compile("gcc", "two_functions.c"), "--sample", "499")
	var all, inSolve int
	var solveTime int64
	for line := range strings.Lines(s.weft("dump", "--json", trace).stdout) {
		var e struct {
			Kind  string
			Stack []struct{ Name string }
			Attrs struct {
				Period int64 `json:"period_ns"`
			}
		}
		require.NoError(t, json.Unmarshal([]byte(line), &e))
		if e.Kind != "cpu_sample" {
			continue
		}
		all++
		if slices.Contains(e.Stack, struct{ Name string }{"solve"}) {
			inSolve++
			solveTime += e.Attrs.Period
		}
	}
	require.Positive(t, inSolve)
	require.Greater(t, all, inSolve)
	read := func(format string) []byte {
		content, err := os.ReadFile(s.path(format))
		require.NoError(t, err)
		return content
	}
	for _, format := range formats {
		require.Equal(t, outcome{}, s.weft("export", "--format", format, "-o", format, trace), format)
	}

	p, err := profile.ParseData(read("pprof"))
	require.NoError(t, err)
	p.FilterSamplesByName(regexp.MustCompile(`^solve$`), nil, nil, nil)
	cpu, err := p.SampleIndexByName("cpu")
	require.NoError(t, err)
	var inProfile int64
	for _, sample := range p.Sample {
		inProfile += sample.Value[cpu]
	}
	assert.Equal(t, solveTime, inProfile)

	query, err := filepath.Abs("../../examples/sql/top_functions.sql")
	require.NoError(t, err)
	rows := s.run(native.Tool(t, "duckdb/bin/duckdb"), "-csv",
		"-c", "create view samples as from 'parquet/samples/*.parquet'", "-c", "create view frames as from 'parquet/frames/*.parquet'", "-f", query)
	assert.Regexp(t, fmt.Sprintf(`(?m)^solve,two_functions,\d+,%d$`, solveTime), rows.stdout, rows.stderr)

	answers := perfetto.Ask(t, read("perfetto"), `select name from stats where value > 0 and severity != 'info'`,
		`select count(*) from perf_sample where callsite_id is not null`)
	assert.Empty(t, answers[0])
	assert.Equal(t, []string{fmt.Sprint(all)}, answers[1])

	var chrome struct{ Samples []json.RawMessage }
	require.NoError(t, json.Unmarshal(read("chrome"), &chrome))
	assert.Len(t, chrome.Samples, all)

	printed := s.run("otf2-print", "-Werror", "otf2/traces.otf2")
	require.Zero(t, printed.status, printed.stderr)
	assert.Equal(t, all, strings.Count(printed.stdout, `Interrupt Generator: "cpu_sample"`))
}

func TestRealSamplesChangeNoVerdict(t *testing.T) {
	s := newShellWithPerf(t)
	program := s.compile("gcc", "two_functions.c")
	require.NoError(t, os.WriteFile(s.path("events.yaml"), []byte(`
- never: {name: [burn, solve, sh]}
- {per: thread, exists: {kind: implicit_task}}
- count: {of: {type: region_begin, kind: parallel}, exactly: 1}
`), 0o644))
	require.NoError(t, os.WriteFile(s.path("samples.yaml"), []byte("- {inside: {kind: parallel}, exists: {kind: cpu_sample, name: burn}}"), 0o644))

	s.recordUnderShell("baseline", program, "--sample", "off")
	want := s.weft("check", "events.yaml", "baseline")
	require.Zero(t, want.status, want)
	assert.Equal(t, statusFailed, s.weft("check", "samples.yaml", "baseline").status)
	for _, flag := range []string{"--exclude=sample", "--exclude=sched", "--sample=499"} {
		s.recordUnderShell(trace, program, flag)
		assert.Equal(t, want, s.weft("check", "events.yaml", trace), flag)

		out := s.weft("diff", "--json", "--fail-over=100000%", "baseline", trace)
		require.Zero(t, out.status, out.stderr)
		var d model.Difference
		require.NoError(t, json.Unmarshal([]byte(out.stdout), &d))
		require.NotEmpty(t, d.Spans)
		for _, c := range d.Spans {
			assert.Contains(t, []string{model.Slower, model.Faster, model.Same}, c.Verdict, c.Label())
		}
	}
	out := s.weft("check", "samples.yaml", trace)
	assert.Zero(t, out.status, out)
}
