//go:build linux

package e2e

// These tests build release 1.0 from git's history, and mix its programs and its command with today's.

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

// firstRelease is a checkout of v1.0.0, and what has been built there.
type firstRelease struct {
	*shell
	command string
}

func buildFirstRelease(t *testing.T) *firstRelease {
	const commit = "7a34c51"
	native.RequireCommit(t, commit)
	native.RequireOpenMP(t)
	s := newShell(t, "CGO_ENABLED=0")
	checkout, err := filepath.Abs("../..")
	require.NoError(t, err)
	s.must("git", "-C", checkout, "archive", "-o", s.path("source.tar"), commit)
	s.must("tar", "-xf", "source.tar")
	s.must("go", "build", "-pgo=off", "-buildvcs=false", "-o", "bin/", "./cmd/weft", "./cmd/weft/testdata/goprogram", "./examples/mydb")
	s.must("gcc", "-O2", "-Iinternal/forward/probe", "cmd/weft/testdata/with_header.c", "-o", "bin/with_header")
	return &firstRelease{s, s.path("bin/weft")}
}

func (old *firstRelease) shellFor(t *testing.T) *shell {
	return &shell{T: t, dir: t.TempDir(), env: slices.Clone(old.env)}
}

// tally counts the events of a trace by all that does not differ from run to run.
func (s *shell) tally(weft, path string) map[string]int {
	counted := make(map[string]int)
	for line := range strings.Lines(s.must(weft, "dump", "--json", path)) {
		e := parseEvent(s, line)
		if !e.isFromOutside() {
			counted[fmt.Sprintf("%s %s %s %q %s:%d %s %t", e.Stream, e.Type, e.Kind, e.Name, e.File, e.Line, e.Attrs, e.Truncated)]++
		}
	}
	return counted
}

func TestTheFirstRelease(t *testing.T) {
	old := buildFirstRelease(t)
	t.Run("its programs are recorded whole", old.testItsPrograms)
	t.Run("it says what it cannot read", old.testItsNotes)
	t.Run("it reads the rest", old.testItsReading)
}

func (old *firstRelease) testItsPrograms(t *testing.T) {
	for _, program := range []struct {
		command []string
		events  int
	}{
		{[]string{"mydb"}, 4},
		{[]string{"goprogram", "return"}, 100_002},
		{[]string{"goprogram", "kill"}, 100_002},
		{[]string{"with_header"}, 10},
	} {
		s := old.shellFor(t)
		command := append([]string{old.path("bin/" + program.command[0])}, program.command[1:]...)
		then := s.run(old.command, append([]string{"record", "-o", "then.weft", "--"}, command...)...)
		now := s.record(command...)
		assert.Equal(t, then.stdout, now.stdout, command)
		assert.Equal(t, then.status, now.status, command)

		assert.Len(t, s.dump(), program.events, command)
		assert.Zero(t, s.report().Lost, command)
		assert.Equal(t, s.tally(old.command, "then.weft"), s.tally(weftPath, trace), command)
	}
}

var cannotRead = regexp.MustCompile(`cannot read the trace's (.*); use weft 1.1 or later`)

func (s *shell) whatItCannotRead(weft, command, path string) (parts []string) {
	out := s.run(weft, command, path)
	require.Zero(s, out.status, out.stderr)
	for _, match := range cannotRead.FindAllStringSubmatch(out.stdout+out.stderr, -1) {
		parts = append(parts, match[1])
	}
	return parts
}

func (old *firstRelease) testItsNotes(t *testing.T) {
	const (
		libgomp = "events from gcc's libgomp, so its counts and times for OpenMP are wrong"
		header  = "spans, marks and metrics from weft.h"
		samples = "samples and scheduling"
		runtime = "metrics of Go's runtime"
	)
	s := old.shellFor(t)
	stored, err := filepath.Abs("testdata/released/v1.1.0")
	require.NoError(t, err)
	wanted := map[string][]string{
		stored + "/hybrid/0.weft":       {"MPI calls", libgomp, samples},
		stored + "/nvtx-forms.weft":     {"NVTX ranges and marks"},
		stored + "/header-metrics.weft": {header},
		stored + "/cut.weft":            {header},
		stored + "/go-service.weft":     {runtime},
		stored + "/flight.weft":         {runtime, "spans that were already open when the flight recorder's window began"},
		"libgomp.weft":                  {libgomp},
	}
	s.must(weftPath, "record", "--sample", "off", "-o", "libgomp.weft", s.compile("gcc", "regions.c"))
	for path, want := range wanted {
		for _, command := range []string{"report", "dump"} {
			assert.ElementsMatch(t, want, s.whatItCannotRead(old.command, command, path), path)
			assert.Empty(t, s.whatItCannotRead(weftPath, command, path), path)
		}
	}
}

func (old *firstRelease) testItsReading(t *testing.T) {
	s := old.shellFor(t)
	s.must(weftPath, "record", "--sample", "off", "-o", trace, s.compile(native.Clang, "regions.c"))
	assert.Empty(t, s.whatItCannotRead(old.command, "report", trace))
	want := s.tally(weftPath, trace)
	require.NotEmpty(t, want)
	assert.Equal(t, want, s.tally(old.command, trace))
}
