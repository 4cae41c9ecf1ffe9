package payload

// Frame is one call in a stack, and with its callers the whole of that stack.
// Stacks share frames, which are never changed, so one may be kept. Equal stacks need not be
// the same pointer, so compare their places.
type Frame struct {
	// Place has the function's name and its module's, and the file and line that it had reached, if those are known.
	// A function with no name is called after its module and offset.
	Place *Interned
	// Caller is nil in the outermost frame.
	Caller *Frame
	// Inlined says that the compiler put the function's code into its caller's.
	Inlined bool
}
