package main

// The flags that adapters declare.

import (
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"github.com/weft/weft/internal/source/adapter"
)

func addOption(flags *pflag.FlagSet, option *adapter.Option, usage string) {
	if option.Switch {
		flags.Bool(option.Name, false, usage)
		return
	}
	flags.String(option.Name, option.Default(), usage)
	flags.Lookup(option.Name).NoOptDefVal = option.Implied
}

// givenOptions returns the values of the adapters' options that the command line has.
func givenOptions(flags *pflag.FlagSet) adapter.Values {
	values := make(adapter.Values)
	for _, option := range adapter.AllOptions() {
		if flags.Changed(option.Name) {
			values[option.Name] = flags.Lookup(option.Name).Value.String()
		}
	}
	return values
}

// checkStrayValue catches `--flag value` for a flag whose value is optional, which makes that value the program.
func checkStrayValue(values adapter.Values, program string) error {
	for _, option := range adapter.AllOptions() {
		mayLackValue := option.Implied != "" && values[option.Name] == option.Implied
		if mayLackValue && slices.Contains(option.Choices, program) {
			return fmt.Errorf("write --%s=%s, with the sign", option.Name, program)
		}
	}
	return nil
}
