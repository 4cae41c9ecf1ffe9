//go:build linux

package e2e

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/report/model"
)

// findingsOfService records 200 requests, and returns the findings of one kind.
func (s *shell) findingsOfService(kind string, flags ...string) []model.Finding {
	program := native.BuildGo(s.T, "service", "../../examples/service")
	out := s.record(append([]string{program, "-requests", "200"}, flags...)...)
	require.Zero(s, out.status, out.stderr)
	return slices.DeleteFunc(s.wholeReport().Findings, func(f model.Finding) bool { return f.Kind != kind })
}

func TestTheTailOfAServiceIsFound(t *testing.T) {
	s := newShell(t)
	found := s.findingsOfService("tail", "-problem", "tail")
	require.Len(t, found, 1)
	assert.Equal(t, "GET /items/{id}", found[0].Name)
	assert.Regexp(t, `of them have tenant=globex, .* is in look up > read archive at `, found[0].Message)

	type counted struct{ spans, errors uint64 }
	byTenant := make(map[string]counted)
	for _, row := range s.reportOf("--by", "tenant", "--where", "http.route=/items/*", trace).Spans {
		require.NotNil(t, row.By)
		byTenant[(*row.By)["tenant"]] = counted{row.Count, row.Errors}
	}
	assert.Equal(t, map[string]counted{"acme": {64, 0}, "initech": {63, 1}, "umbrella": {63, 0}, "globex": {10, 0}}, byTenant)
	assert.Equal(t, 4, s.report().Efficiency.Threads)

	for _, f := range s.findingsOfService("tail", "-problem", "tail", "-fixed") { // a busy machine may give it a real one
		assert.NotContains(t, f.Message, "globex")
	}
}

func TestTheLockOfAServiceIsFound(t *testing.T) {
	s := newShell(t)
	found := s.findingsOfService("contention", "-problem", "lock")
	require.Len(t, found, 1)
	assert.Equal(t, "usage", found[0].Name)
	assert.Equal(t, s.lineOf("../../../examples/service/problems.go", "the long hold"), found[0].Line)

	for _, f := range s.findingsOfService("contention", "-problem", "lock", "-fixed") { // a holder may lose its CPU
		assert.Less(t, f.Cost, found[0].Cost/4)
	}
}

func TestMistakesInByAndWhereAreRefused(t *testing.T) {
	s := newShell(t)
	for flag, want := range map[string]string{"--by=": "--by takes the key", "--where=tenant": "--where takes KEY=VALUE", "--where==acme": "--where takes KEY=VALUE"} {
		out := s.weft("report", flag, trace)
		assert.Equal(t, 2, out.status)
		assert.Contains(t, out.stderr, want)
	}
}
