//go:build !linux

package image

// EvictSoon does nothing: only Linux records commands.
func EvictSoon() {}
