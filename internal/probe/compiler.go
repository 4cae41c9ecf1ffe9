package probe

// Compiler returns the command that builds the probes, with the user's arguments.
func Compiler() []string { return compiler() }
