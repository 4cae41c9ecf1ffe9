//go:build linux

package e2e

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// forEachWriter runs a test for each command that takes -o. The shell has a trace that is cut short, so both
// have something to say. weft runs a script of bash, in which "$@" is the command.
func forEachWriter(t *testing.T, test func(s *shell, content []byte, weft func(script string) outcome)) {
	whole, err := os.ReadFile("../../report/testdata/openmp-chain.weft")
	require.NoError(t, err)
	content := whole[:len(whole)-1]
	for _, command := range [][]string{{"cut"}, {"export", "--format=chrome"}} {
		t.Run(command[0], func(t *testing.T) {
			s := newShell(t)
			s.write(trace, content)
			test(s, content, func(script string) outcome {
				return s.run("bash", slices.Concat([]string{"-c", script, "bash", weftPath}, command)...)
			})
		})
	}
}

func TestNoTraceIsWrittenOverOrAddedTo(t *testing.T) {
	forEachWriter(t, func(s *shell, content []byte, weft func(string) outcome) {
		const versionAt, futureVersion = 8, 9
		newer := slices.Clone(content)
		newer[versionAt] = futureVersion
		traces := map[string][]byte{"newer.weft": newer, "other.weft": content}
		for name, content := range traces {
			s.write(name, content)
			assert.Contains(s, weft(`"$@" -o `+name+` trace.weft`).stderr, name+" is a trace")
			assert.Contains(s, weft(`"$@" -o - trace.weft >>`+name).stderr, "standard output is a trace")
			now, err := os.ReadFile(s.path(name))
			require.NoError(s, err)
			assert.Equal(s, content, now, name)
		}
	})
}

func TestAnOutputGoesWhereItsLinksLead(t *testing.T) {
	forEachWriter(t, func(s *shell, _ []byte, weft func(string) outcome) {
		out := weft(`mkdir -p far/away && ln -s far/away near && ln -s near/second first && ln -s ../new near/second && "$@" -o first trace.weft`)
		require.Zero(s, out.status, out.stderr)
		assert.FileExists(s, s.path("far/new"))
		target, err := os.Readlink(s.path("first"))
		require.NoError(s, err)
		assert.Equal(s, "near/second", target)

		assert.Contains(s, weft(`ln -s loop loop && "$@" -o loop trace.weft`).stderr, "cannot write loop: too many levels of symbolic links")
	})
}

func TestAnOutputIsInPlaceBeforeItsNotesAreSaid(t *testing.T) {
	forEachWriter(t, func(s *shell, _ []byte, weft func(string) outcome) {
		weft(`exec 3> >(:); wait $!; "$@" -o out trace.weft 2>&3`) // nobody reads the notes
		assert.Equal(s, []string{"out", trace}, s.files("*"))
	})
}

func TestAFullDiskIsBlamedOnTheOutput(t *testing.T) {
	forEachWriter(t, func(s *shell, _ []byte, weft func(string) outcome) {
		assert.Equal(s, "weft: cannot write out: file too large\n", weft(`ulimit -f 0; "$@" -o out trace.weft`).stderr)
	})
}
