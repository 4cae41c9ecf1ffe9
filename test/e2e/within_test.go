//go:build linux

package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWithinAnOpenMPConstruct(t *testing.T) {
	const source = "shared_loops.c"
	forCompilers(t, func(s *shell, compiler string) {
		require.Equal(s, outcome{}, s.record(s.compile(compiler, source)))
		whole := s.wholeReport()
		assert.Equal(s, whole.rows("parallel")[0].Total, s.reportOf("--within", "main", trace).Window)

		var place string
		for _, loop := range whole.rows("loop") {
			if body := s.lineOf(source, "dynamic"); loop.Line == body || loop.Line == body-1 {
				place = fmt.Sprint(source, ":", loop.Line)
			}
		}
		r := s.reportOf("--within", place, trace)
		assert.GreaterOrEqual(s, r.Window, 20*time.Millisecond)
		assert.LessOrEqual(s, r.Window, whole.rows("parallel")[0].Total-40*time.Millisecond, "the other loops")
	})
}

func TestWhichCommandsTakeWithin(t *testing.T) {
	s := newShell(t)
	out := s.weft("run", "-o", trace, "--within", "main", "--", s.compile("gcc", "shared_loops.c"))
	assert.Contains(t, out.stdout, " within main: 1 time from ")
	assert.Zero(t, s.weft("diff", "--within", "main", trace, trace).status)
	assert.Zero(t, s.weft("report", "--within", "main", "--html", "page.html", trace).status)

	for want, args := range map[string][]string{
		`no span is named "mian"; the nearest are "main"`: {"report", "--within", "mian", trace},
		`no span is named "solve"`:                        {"diff", "--within", "solve", trace, trace},
		"--within takes the name of a span":               {"report", "--within", "", trace},
		"unknown flag: --within":                          {"export", "--format", "chrome", "--within", "main", trace},
	} {
		out := s.weft(args...)
		assert.NotZero(t, out.status, args)
		assert.Contains(t, out.stderr, want)
	}
}
