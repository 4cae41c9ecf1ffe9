// Package goplace names places in Go code.
package goplace

import (
	"net/url"
	"path"
	"runtime"
	"strings"

	"github.com/weft/weft/payload"
)

// Of returns the function, file and line of an address such as [runtime.Callers] gives. The file is
// under its package's import path, so that the payload's ID does not depend on where the program was built.
func Of(returnAddress uintptr) payload.Payload {
	frame, _ := runtime.CallersFrames([]uintptr{returnAddress}).Next()
	folder, function := path.Split(frame.Function)
	pkg, _, _ := strings.Cut(function, ".")
	pkg, _ = url.PathUnescape(pkg) // the linker escapes dots, and does it properly
	return payload.Payload{Name: function, File: folder + pkg + "/" + path.Base(frame.File), Line: frame.Line}
}

// Caller returns such an address. With skip 0, it is in the function that called Caller.
func Caller(skip int) uintptr {
	var addresses [1]uintptr
	runtime.Callers(skip+2, addresses[:])
	return addresses[0]
}
