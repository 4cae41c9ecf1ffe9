//go:build !unix

package excerpt

const withoutWaiting = 0
