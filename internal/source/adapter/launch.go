package adapter

import (
	"debug/elf"
	"slices"
	"strings"
)

// Launch is a command that is about to be recorded.
type Launch struct {
	Program string   // the path of its executable
	Args    []string // its arguments, after its name
	Env     []string // its environment; of equal names, the last counts
	Probes  string   // the folder that holds the libraries

	Only, Exclude []string // streams, and their groups as "stream.group"

	Options Values // of every adapter

	Note func(text string) // tells the user, and stores the text in the trace

	// These are for Explain. Ran has the programs that were sampled, and Program may then be any of them.
	// Libraries, which those loaded, are given with no Program, once no program has shown a reason.
	Ran, Libraries []string

	preloaded []string // the paths of weft's own libraries
}

// ClearedEnvironment is why a program that another one starts may go untraced.
const ClearedEnvironment = "a script cleared the environment or set LD_PRELOAD or a tool's variables in it"

// WasSampled tells Explain that the trace is of use as a profile. It should then speak only of
// a program that was evidently meant to raise events.
func (l *Launch) WasSampled() bool { return len(l.Ran) > 0 }

// Check refuses options and filters that no adapter could follow.
func (l *Launch) Check() error {
	for _, groups := range AllGroups() {
		if err := groups.check(l.Only, l.Exclude); err != nil {
			return err
		}
	}
	return l.Options.Check()
}

// Links reports whether the program names a library whose name starts with prefix.
func (l *Launch) Links(prefix string) bool {
	program, err := elf.Open(l.Program)
	if err != nil {
		return false
	}
	defer program.Close()
	libraries, _ := program.ImportedLibraries() // a static program has none
	return slices.ContainsFunc(libraries, func(name string) bool { return strings.HasPrefix(name, prefix) })
}

// Getenv returns a variable of the command's environment.
func (l *Launch) Getenv(name string) string {
	for _, entry := range slices.Backward(l.Env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Setenv sets a variable of the command's environment.
func (l *Launch) Setenv(name, value string) { l.Env = append(l.Env, name+"="+value) }

// Without returns the entries of a colon-separated list of files, less those
// with the given base name. A recording that encloses this one leaves such entries.
func (l *Launch) Without(variable, base string) []string {
	return slices.DeleteFunc(strings.Split(l.Getenv(variable), ":"), func(entry string) bool {
		return entry == "" || strings.HasSuffix(entry, "/"+base)
	})
}
