//go:build !unix || aix || solaris

package otf2

func lock(string) (unlock func()) { return func() {} }
