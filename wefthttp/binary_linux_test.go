package wefthttp_test

import (
	"bytes"
	"debug/elf"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/recording"
)

func TestImportingRegistersNothing(t *testing.T) {
	_, pattern := http.DefaultServeMux.Handler(httptest.NewRequest("GET", "/debug/weft", nil))
	assert.Empty(t, pattern)
}

func TestImportingBringsInNoAdapterAndNoC(t *testing.T) {
	native.DependOnCheckout()
	list := exec.Command("go", "list", "-deps", "-f", `{{if or (not .Standard) (eq .ImportPath "plugin")}}{{.ImportPath}} {{.CgoFiles}} {{.EmbedFiles}}{{end}}`)
	list.Env = append(os.Environ(), "CGO_ENABLED=1")
	output, err := list.Output()
	require.NoError(t, err)
	require.Contains(t, string(output), "weft/internal/capture/recorder ")
	for line := range strings.Lines(string(output)) {
		assert.NotRegexp(t, `adapter|plugin|weft/recording|weft/internal/source|weft/internal/capture/probe`, line)
		assert.True(t, strings.HasSuffix(line, " [] []\n"), line)
	}
}

func TestAServiceIsStaticAndCanBeCapturedUnderTheRecorder(t *testing.T) {
	native.Slow(t)
	native.DependOnCheckout()
	program := filepath.Join(t.TempDir(), "service")
	// The tag is for package net, which otherwise links the C library by itself.
	text, err := exec.Command("go", "build", "-tags", "netgo", "-o", program, "./testdata/service").CombinedOutput()
	require.NoError(t, err, "%s", text)
	file, err := elf.Open(program)
	require.NoError(t, err)
	defer file.Close()
	assert.False(t, slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }))

	var captured, count bytes.Buffer
	cmd := exec.Command(program)
	cmd.Stdout, cmd.Stderr = &captured, &count
	command, err := recording.Start(cmd, recording.Options{Output: filepath.Join(t.TempDir(), "whole.weft"), Only: []string{"app"}})
	require.NoError(t, err)
	require.NoError(t, command.Wait(t.Context()))
	whole, err := os.ReadFile(command.Path())
	require.NoError(t, err)
	ticks, _ := replay(t, whole)
	assert.Equal(t, count.String(), fmt.Sprintln(len(ticks)))
	ticks, _ = replay(t, captured.Bytes())
	requireConsecutive(t, ticks)
}
