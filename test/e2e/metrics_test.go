//go:build linux

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

func TestTheGarbageOfAServiceIsFound(t *testing.T) {
	native.WithoutRace(t)            // under which a sync.Pool drops buffers on purpose
	s := newShell(t, "GOMAXPROCS=1") // so that the collector takes its time from the requests on any machine
	found := s.findingsOfService("gc", "-problem", "gc")
	require.Len(t, found, 1)
	assert.Contains(t, found[0].Remedy, "sync.Pool")
	assert.Empty(t, s.findingsOfService("gc", "-problem", "gc", "-fixed"))
}

func TestWatchingGosRuntimeHidesNoDeadlock(t *testing.T) {
	native.WithoutRace(t) // Go reports no deadlock in a program that links C
	s := newShell(t)
	program := native.BuildGo(t, "deadlock", "./testdata/deadlock")
	assert.Contains(t, s.record(program).stderr, "all goroutines are asleep")
	assert.Len(t, s.dump(), 1)
	assert.Regexp(t, `go.runtime gauge .*gomaxprocs`, s.weft("dump", "--go-runtime", trace).stdout)
	require.Zero(t, s.weft("export", "--format", "chrome", "-o", "chrome.json", trace).status)
	assert.Contains(t, s.run("cat", "chrome.json").stdout, "go.runtime: gomaxprocs")

	s.record("--exclude", "go.runtime", program)
	assert.Len(t, s.report().Metrics, 1)
}

func TestTheHeaderHasCountersAndGauges(t *testing.T) {
	s := newShell(t)
	program := s.compileText(`#include "weft.h"
WEFT_STREAM(s, "s", "1");
int main(void) {
    int evaluated = 0;
    for (size_t i = 1; i <= 3; i++) {
        WEFT_COUNT(s, "sent", i);
        WEFT_GAUGE(s, "depth", 0.5 * ++evaluated);
    }
    return evaluated;
}`, "-I../../include", "-Wall", "-Wconversion", "-Werror")
	assert.Zero(t, s.run(program).status)
	require.Equal(t, 3, s.record(program).status)
	var got [][]any
	for _, m := range s.wholeReport().Metrics {
		got = append(got, []any{m.Name, m.Kind, m.Updates, m.Min, m.Value})
	}
	assert.Equal(t, [][]any{{"depth", "gauge", uint64(3), 0.5, 1.5}, {"sent", "counter", uint64(3), 1.0, 6.0}}, got)
}
