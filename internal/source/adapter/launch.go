package adapter

import (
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

	Libomp string // the runtime to move programs to from GCC's, if the user chose one
	NoSwap bool   // ignore that

	KokkosFence string // "auto", "always" or "never"; empty means the first
	URCalls     bool   // record SYCL's calls of the Unified Runtime

	Note func(text string) // tells the user, and stores the text in the trace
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
