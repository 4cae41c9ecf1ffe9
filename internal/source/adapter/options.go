package adapter

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Option is a flag of the commands that record, which belongs to one runtime.
type Option struct {
	Name string // with no dashes before it

	// Usage is the flag's help. The word in back quotes names the value, and the shell completes
	// by it: `FILE` takes a path, and `a|b` one of those words.
	Usage string

	// DoctorUsage is its help in `weft doctor`, which takes only the options that have one.
	DoctorUsage string

	// Switch makes it on or off, with no value.
	Switch bool

	// Choices, if there are any, are all the values that it takes. The first is the default.
	Choices []string

	// Implied, if it is set, is the value of a flag that is given with none.
	Implied string

	// IsFile says that the value names a regular file, which the adapter reads.
	IsFile bool
}

// Default returns the value of an option that is not given.
func (o *Option) Default() string {
	if len(o.Choices) == 0 {
		return ""
	}
	return o.Choices[0]
}

func (o *Option) check(value string) error {
	if value == "" {
		return nil
	}
	if _, err := strconv.ParseBool(value); o.Switch && err != nil {
		return fmt.Errorf("--%s takes true or false, not %q", o.Name, value)
	}
	if len(o.Choices) > 0 && !slices.Contains(o.Choices, value) {
		return fmt.Errorf("--%s takes %s, not %q", o.Name, Enumerate(o.Choices, "or"), value)
	}
	return nil
}

// Values are what the user gave for options, by their names. An empty value stands for the default.
type Values map[string]string

// Of returns an option's value.
func (v Values) Of(o *Option) string { return cmp.Or(v[o.Name], o.Default()) }

// IsOn reports whether a switch is.
func (v Values) IsOn(o *Option) bool {
	on, _ := strconv.ParseBool(v[o.Name]) // one that is not given is off
	return on
}

func (v Values) areDefaults() bool {
	return !slices.ContainsFunc(AllOptions(), func(o *Option) bool {
		if o.Switch {
			return v.IsOn(o)
		}
		return v.Of(o) != o.Default()
	})
}

// Check refuses an option that no adapter has, and a value that its option does not take.
func (v Values) Check() error {
	for _, name := range slices.Sorted(maps.Keys(v)) {
		option := registered.option(name)
		if option == nil {
			return fmt.Errorf("no runtime has the option %q; `weft record --help` lists them", name)
		}
		if err := option.check(v[name]); err != nil {
			return err
		}
	}
	return nil
}

// Enumerate lists words as a sentence does: "a, b and c".
func Enumerate(words []string, conjunction string) string {
	last := len(words) - 1
	if last <= 0 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}
