package clock

// kernelName is what Linux calls the counter when it keeps time by it.
const kernelName = "arch_sys_counter"

func counter() uint64
