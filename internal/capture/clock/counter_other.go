//go:build !amd64 && !arm64

package clock

const kernelName = ""

func counter() uint64 { return uint64(Monotonic()) }
