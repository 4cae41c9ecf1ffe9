// Package dispatcher holds libxptifw.so, which answers the calls of C and C++
// runtimes that are instrumented with XPTI. It takes the place of Intel's library
// of that name, and needs nothing else of weft's.
package dispatcher

import (
	"embed"

	"github.com/weft/weft/internal/probe"
)

//go:embed native
var files embed.FS

// Name is the library's file name, and its SONAME. Subscribers are linked against
// that: under any other they would load Intel's library as well, and hear nothing.
const Name = "libxptifw.so"

// Native builds the library.
var Native = probe.Part{
	Files: files, Folder: "dispatcher",
	Libraries: []probe.Library{{
		Name: Name, Sources: []string{"dispatcher/native/*.c", "runtime/recorder.c"},
		Flags: []string{"-Wl,-soname," + Name + ",-Bsymbolic"},
	}},
}
