package traits

// Code is how a runtime's own code is known in a sampled stack. In these patterns, * stands for any text.
type Code struct {
	// Modules are its libraries, without their folders. Functions are for where it is linked into the program.
	// Only a runtime that has teams or passes messages need give them.
	Modules, Functions []string
	// Forks are the functions that the program calls to open a Region, and that return when it ends.
	Forks []string
	// Waits are the functions in which it spins.
	Waits []string
}

// All yields the traits of every stream that has declared some, in any order.
func All(yield func(*Runtime) bool) {
	for _, r := range declared {
		if !yield(r) {
			return
		}
	}
}
