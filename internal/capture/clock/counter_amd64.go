package clock

// kernelName is what Linux calls the counter when it keeps time by it.
const kernelName = "tsc"

func counter() uint64
