package main

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFlagsTakeSizesAndTimesAsPeopleTypeThem(t *testing.T) {
	var flags recordFlags
	command := new(cobra.Command)
	flags.addTo(command)
	require.NoError(t, command.ParseFlags([]string{"--buffer", "8.5 KiB", "--max-size", "1,048,576", "--last", "00:05:00"}))
	options, err := flags.parse()
	require.NoError(t, err)
	assert.Equal(t, 8704, options.BufferSize)
	assert.Equal(t, int64(1<<20), options.MaxSize)
	assert.Equal(t, 5*time.Minute, options.Last)

	var selection selectionFlags
	selection.addTo(command)
	require.NoError(t, command.ParseFlags([]string{"--from", "1.00 ms", "--to", "1d"}))
	assert.Equal(t, time.Millisecond, selection.From)
	assert.Equal(t, 24*time.Hour, selection.To)
}

func TestSampleTakesARateOrOff(t *testing.T) {
	parse := func(args ...string) (hz int, err error) {
		var flags recordFlags
		command := new(cobra.Command)
		flags.addTo(command)
		require.NoError(t, command.ParseFlags(args))
		options, err := flags.parse()
		return options.SampleHz, err
	}
	hz, err := parse()
	require.NoError(t, err)
	assert.Equal(t, 99, hz)

	for text, want := range map[string]int{"off": 0, "1": 1, "999": 999, "250Hz": 250, "250 hz": 250} {
		hz, err := parse("--sample", text)
		require.NoError(t, err, text)
		assert.Equal(t, want, hz, text)
	}
	for _, text := range []string{"", "0", "-5", "on", "99.5", "1kHz", "Hz", "./app", "99999999999999999999"} {
		_, err := parse("--sample", text)
		assert.EqualError(t, err, `--sample takes a whole number of samples a second, such as 999, or off, not "`+text+`"`)
	}
}

var exampleCommand = regexp.MustCompile(`(?m)\bweft ([^|>)#\n]*)`)

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	t.Chdir(t.TempDir())
	root := rootCommand()
	for _, command := range append(root.Commands(), root) {
		assert.Contains(t, command.Example, command.CommandPath()+" ")
		for _, example := range exampleCommand.FindAllStringSubmatch(strings.ReplaceAll(command.Example, ".weft ", ".trace "), -1) {
			words, err := exec.Command("sh", "-fc", `printf '%s\n' `+example[1]).Output()
			require.NoError(t, err, example[0])
			target, args, err := rootCommand().Find(strings.Split(strings.TrimSpace(string(words)), "\n"))
			require.NoError(t, err, example[0])
			require.NoError(t, target.ParseFlags(args), example[0])
			require.NoError(t, target.ValidateArgs(target.Flags().Args()), example[0])
			require.NoError(t, target.ValidateFlagGroups(), example[0])
			if target.PreRunE != nil {
				require.NoError(t, target.PreRunE(target, target.Flags().Args()), example[0])
			}
		}
	}
}
