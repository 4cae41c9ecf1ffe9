//go:build !linux

package doctor

func privilege(string) string { return "" }
